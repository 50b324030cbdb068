/* Draws histograms with Cairo, for the window and for the PNG and SVG exports. */
#pragma once

#include "engine/histogram.h"

#include <cairo.h>

G_BEGIN_DECLS

/* Red, green and blue overlaid. It follows the values of GcChannel. */
enum { GC_PLOT_RGB = GC_N_CHANNELS, GC_N_PLOTS };

typedef struct {
  int channel; /* a GcChannel, or GC_PLOT_RGB */
  gboolean logarithmic;
} GcPlot;

typedef struct {
  double red, green, blue;
} GcInk;

/* The channels that @plot shows are @n in a row, from the one returned. */
GcChannel gc_plot_channels(const GcPlot *plot, int *n);

/* "value", "red" and so on, or "rgb". */
const char *gc_plot_name(int channel);

/* Draws the grid and the bars in @box. @ink is for whatever has no colour of its own. Where several
 * bins share a unit of width, the tallest is drawn, so that no spike is lost. */
void gc_plot_draw_bars(cairo_t *cr, cairo_rectangle_t box, const GcHistogram *histogram,
                       const GcPlot *plot, GcInk ink);

/* Fills @box with the ramp from black to the channel's colour. */
void gc_plot_draw_ramp(cairo_t *cr, cairo_rectangle_t box, const GcPlot *plot);

/* A figure is @plot with its axes and statistics, or every plot if that is NULL. */
void gc_figure_size(const GcPlot *plot, int *width, int *height);
void gc_figure_draw(cairo_t *cr, const GcHistogram *histogram, const GcPlot *plot);

G_END_DECLS
