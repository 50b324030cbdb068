/* Asks where to export a histogram. */
#pragma once

#include "plugin/common/histogram-state.h"
#include "plugin/ui/widgets/toolkit.h"

/* A menu of the numbers of bins, which keeps state->bins up to date. */
GtkWidget *gc_histogram_bins_combo_new(GcHistogramState *state);

/* Sets state->path to a name that can be exported to, or returns FALSE on Cancel. Without a
 * @parent window to offer state->bins, the chooser asks for the bins too. */
gboolean gc_histogram_choose_file(GtkWidget *parent, GcHistogramState *state);
