#pragma once

#include <glib.h>

/* As g_try_malloc(), for megabytes that are filled at once. Faults on small pages would take
 * several times as long as the filling. */
void *gc_try_malloc_large(size_t bytes);
