/* The GPU Status window: what will do the work, the settings that choose it, and the self-test. */
#pragma once

#include <glib.h>

/* Returns TRUE after OK, which stores the settings. */
gboolean gc_status_window_run(void);
