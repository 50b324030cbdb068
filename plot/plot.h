/* Draws histograms with Cairo, for the window and for the PNG and SVG exports. */
#pragma once

#include "engine/base/histogram.h"

#include <cairo.h>

G_BEGIN_DECLS

/* GC_PLOT_RGB overlays red, green and blue. */
enum { GC_PLOT_RGB = GC_N_CHANNELS, GC_N_PLOTS };

/* Of the grid and the x axis. */
enum { GC_PLOT_DIVISIONS = 4 };

typedef struct {
  int channel; /* a GcChannel, or GC_PLOT_RGB */
  gboolean logarithmic;
} GcPlot;

typedef struct {
  double red, green, blue;
} GcInk;

/* Returns the first of the @n consecutive channels that @plot shows. */
GcChannel gc_plot_channels(const GcPlot *plot, int *n);

/* "value", "red" and so on, or "rgb". */
const char *gc_plot_name(int channel);

/* The count of the tallest bar. */
double gc_plot_peak(const GcHistogram *histogram, const GcPlot *plot);

/* Makes cairo draw in @channel's colour, or in @plain if it has none. */
void gc_plot_set_ink(cairo_t *cr, int channel, GcInk plain);

/* Draws the grid and the bars in @box. @ink is for whatever has no colour of its own. Where several
 * bins share a unit of width, the tallest is drawn, so that no spike is lost. */
void gc_plot_draw_bars(cairo_t *cr, cairo_rectangle_t box, const GcHistogram *histogram,
                       const GcPlot *plot, GcInk ink);

/* Fills @box with the ramp from black to the channel's colour. */
void gc_plot_draw_ramp(cairo_t *cr, cairo_rectangle_t box, const GcPlot *plot);

G_END_DECLS
