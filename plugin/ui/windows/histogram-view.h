/* A histogram's plot as a widget, in which a range of bins can be dragged. */
#pragma once

#include "plot/plot.h"
#include "plugin/ui/widgets/toolkit.h"

/* @first and @last hold the range, in bins. The view reads @histogram and @plot whenever it is
 * drawn, so they must outlive it; queue a redraw after changing them. */
GtkWidget *gc_histogram_view_new(const GcHistogram *histogram, const GcPlot *plot,
                                 GtkAdjustment *first, GtkAdjustment *last);
