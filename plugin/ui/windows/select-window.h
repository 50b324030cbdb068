/* Select Object's window. */
#pragma once

#include "plugin/common/selector.h"

/* Sets the recipe and the mode of @selector. Closing the window is a GC_ERROR_CANCELLED. */
gboolean gc_select_window_run(GcSelector *selector, GError **error);
