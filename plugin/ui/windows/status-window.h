/* The GPU Status window: what will do the work, the settings that choose it, and the self-test. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Returns TRUE after OK, which stores the settings. */
gboolean gc_status_window_run(void);

G_END_DECLS
