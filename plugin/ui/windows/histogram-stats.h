/* The numbers under the histogram: a range's statistics and the clipped pixels. */
#pragma once

#include "plot/plot.h"
#include "plugin/ui/widgets/toolkit.h"

GtkWidget *gc_histogram_stats_new(void);

/* Shows a column for each of @plot's channels, for the bins from @first to @last. */
void gc_histogram_stats_show(GtkWidget *stats, const GcHistogram *histogram, const GcPlot *plot,
                             int first, int last);

/* The translated name of a GcChannel or of GC_PLOT_RGB. */
const char *gc_histogram_channel_label(int channel);
