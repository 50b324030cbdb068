#include "plot/plot.h"

#include <math.h>

enum { RED = 1, GREEN = 2, BLUE = 4 };

/* Indexed by a set of RED, GREEN and BLUE. The inks show on dark and light backgrounds. */
static const GcInk mixtures[] = {
    [RED] = {0.89, 0.22, 0.21},        [GREEN] = {0.24, 0.69, 0.27},
    [BLUE] = {0.24, 0.45, 0.95},       [RED | GREEN] = {0.87, 0.76, 0.16},
    [RED | BLUE] = {0.80, 0.33, 0.82}, [GREEN | BLUE] = {0.20, 0.74, 0.80},
};

GcChannel gc_plot_channels(const GcPlot *plot, int *n) {
  *n = plot->channel == GC_PLOT_RGB ? 3 : 1;
  return plot->channel == GC_PLOT_RGB ? GC_CHANNEL_RED : (GcChannel)plot->channel;
}

const char *gc_plot_name(int channel) {
  return channel == GC_PLOT_RGB ? "rgb" : gc_channel_names[channel];
}

/* RED, GREEN or BLUE, or 0 for a channel without a colour. */
static int primary(int channel) {
  return channel >= GC_CHANNEL_RED && channel <= GC_CHANNEL_BLUE ? 1 << (channel - GC_CHANNEL_RED)
                                                                 : 0;
}

static void set_ink(cairo_t *cr, int colours, GcInk plain) {
  GcInk ink = colours == 0 || colours == (RED | GREEN | BLUE) ? plain : mixtures[colours];

  cairo_set_source_rgb(cr, ink.red, ink.green, ink.blue);
}

void gc_plot_set_ink(cairo_t *cr, int channel, GcInk plain) {
  set_ink(cr, primary(channel), plain);
}

static double tallest(const double *counts, int from, int to) {
  double most = 0;

  for (int bin = from; bin < to; bin++)
    most = MAX(most, counts[bin]);
  return most;
}

double gc_plot_peak(const GcHistogram *histogram, const GcPlot *plot) {
  int n;
  const GcChannelHistogram *channels = &histogram->channels[gc_plot_channels(plot, &n)];
  double most = 0;

  for (int c = 0; c < n; c++)
    most = fmax(most, tallest(channels[c].counts, 0, histogram->bins));
  return most;
}

/* Outlines the area that lies under all of the @members, a bit for each of the plot's channels. */
static void outline(cairo_t *cr, cairo_rectangle_t box, const GcHistogram *histogram,
                    const GcPlot *plot, int members, double top) {
  int n, columns = CLAMP((int)box.width, 1, histogram->bins);
  const GcChannelHistogram *channels = &histogram->channels[gc_plot_channels(plot, &n)];
  double bottom = box.y + box.height;

  cairo_move_to(cr, box.x, bottom);
  for (int column = 0; column < columns; column++) {
    int from = (int)((gint64)column * histogram->bins / columns);
    int to = (int)((gint64)(column + 1) * histogram->bins / columns);
    double count = top;

    for (int c = 0; c < n; c++)
      if (members & (1 << c))
        count = fmin(count, tallest(channels[c].counts, from, to));

    /* Rounding up keeps a bin of one pixel visible. */
    double height =
        ceil(box.height * (plot->logarithmic ? log1p(count) / log1p(top) : count / top));

    cairo_line_to(cr, box.x + round(box.width * column / columns), bottom - height);
    cairo_line_to(cr, box.x + round(box.width * (column + 1) / columns), bottom - height);
  }
  cairo_line_to(cr, box.x + box.width, bottom);
}

void gc_plot_draw_bars(cairo_t *cr, cairo_rectangle_t box, const GcHistogram *histogram,
                       const GcPlot *plot, GcInk ink) {
  /* Each overlap is painted over its channels. Blending modes would turn an SVG into a bitmap. */
  static const int layers[] = {
      RED, GREEN, BLUE, RED | GREEN, RED | BLUE, GREEN | BLUE, RED | GREEN | BLUE};
  gboolean overlaid = plot->channel == GC_PLOT_RGB;
  size_t n_layers = overlaid ? G_N_ELEMENTS(layers) : 1;
  double top = gc_plot_peak(histogram, plot);

  cairo_set_source_rgba(cr, ink.red, ink.green, ink.blue, 0.2);
  for (int i = 1; i < GC_PLOT_DIVISIONS; i++)
    cairo_rectangle(cr, box.x + round(box.width * i / GC_PLOT_DIVISIONS), box.y, 1, box.height);
  cairo_fill(cr);

  for (size_t i = 0; top > 0 && i < n_layers; i++) {
    set_ink(cr, overlaid ? layers[i] : primary(plot->channel), ink);
    outline(cr, box, histogram, plot, layers[i], top);
    cairo_fill(cr);
  }
}

void gc_plot_draw_ramp(cairo_t *cr, cairo_rectangle_t box, const GcPlot *plot) {
  int colours = primary(plot->channel) ? primary(plot->channel) : RED | GREEN | BLUE;
  cairo_pattern_t *ramp = cairo_pattern_create_linear(box.x, 0, box.x + box.width, 0);

  cairo_pattern_add_color_stop_rgb(ramp, 0, 0, 0, 0);
  cairo_pattern_add_color_stop_rgb(ramp, 1, !!(colours & RED), !!(colours & GREEN),
                                   !!(colours & BLUE));
  cairo_set_source(cr, ramp);
  cairo_rectangle(cr, box.x, box.y, box.width, box.height);
  cairo_fill(cr);
  cairo_pattern_destroy(ramp);
}
