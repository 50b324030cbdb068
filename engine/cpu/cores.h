#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* How many cores this process may use. */
int gc_cpu_count_threads(void);

G_END_DECLS
