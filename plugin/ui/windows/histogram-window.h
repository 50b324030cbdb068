#pragma once

#include "plugin/common/histogram-state.h"
#include "plugin/common/libgimp.h"

/* Shows the window until it is closed, saves @state, and returns the histogram that it showed last.
 * If the drawable cannot be measured, it fails without a window. */
GcHistogram *gc_histogram_window_run(GcObject item, GcHistogramState *state, GError **error);
