/* The table through which the procedures open windows. */
#include "plugin/common/windows.h"

#include "plugin/ui/windows/batch-window.h"
#include "plugin/ui/windows/filter-dialog.h"
#include "plugin/ui/windows/histogram-chooser.h"
#include "plugin/ui/windows/histogram-window.h"
#include "plugin/ui/windows/select-window.h"
#include "plugin/ui/windows/status-window.h"

static gboolean choose_histogram_file(GcHistogramState *state) {
  return gc_histogram_choose_file(NULL, state);
}

const GcWindows gc_windows = {gc_filter_dialog_run, gc_histogram_window_run, choose_histogram_file,
                              gc_select_window_run, gc_status_window_run,    gc_batch_window_run};
