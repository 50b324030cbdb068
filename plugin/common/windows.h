/* What an interactive call needs of the windows. The procedures link no GTK themselves. */
#pragma once

#include "plugin/common/histogram-state.h"
#include "plugin/common/procedure.h"
#include "plugin/common/selector.h"

struct GcBatch;

/* The headers in ui/ describe these. */
struct GcWindows {
  GcRecipe *(*filter_dialog)(const GcProcedure *procedure, GcDrawables drawables, GError **error);
  GcHistogram *(*histogram_window)(GcObject item, GcHistogramState *state, GError **error);
  gboolean (*choose_histogram_file)(GcHistogramState *state);
  gboolean (*select_window)(GcSelector *selector, GError **error);
  gboolean (*status_window)(void);
  void (*batch_window)(const GcProcedure *procedure, const struct GcBatch *routes);
};

extern const GcWindows gc_windows;
