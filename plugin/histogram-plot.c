#include "histogram-plot.h"

#include <math.h>

enum { RED = 1, GREEN = 2, BLUE = 4, QUARTERS = 4 };

/* By a set of RED, GREEN and BLUE. They stand out from both a dark and a light ground. */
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

static double tallest(const double *counts, int from, int to) {
  double most = 0;

  for (int bin = from; bin < to; bin++)
    most = MAX(most, counts[bin]);
  return most;
}

static double peak(const GcHistogram *histogram, const GcPlot *plot) {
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
  /* Each overlap is painted over its parts. Blending modes would turn an SVG into a bitmap. */
  static const int layers[] = {
      RED, GREEN, BLUE, RED | GREEN, RED | BLUE, GREEN | BLUE, RED | GREEN | BLUE};
  gboolean overlaid = plot->channel == GC_PLOT_RGB;
  size_t n_layers = overlaid ? G_N_ELEMENTS(layers) : 1;
  double top = peak(histogram, plot);

  cairo_set_source_rgba(cr, ink.red, ink.green, ink.blue, 0.2);
  for (int i = 1; i < QUARTERS; i++)
    cairo_rectangle(cr, box.x + round(box.width * i / QUARTERS), box.y, 1, box.height);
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

/* The layout of a figure. A panel is a title, a plot, its axis and lines of statistics. */
enum {
  MARGIN = 24,
  LABELS = 96, /* left of a plot, for the counts */
  LINE = 22,
  RAMP = 10,
  SMALL_WIDTH = 512,
  SMALL_HEIGHT = 128,
  LARGE_WIDTH = 2 * SMALL_WIDTH + LABELS + MARGIN,
  LARGE_HEIGHT = 320,
};

static const GcInk figure_ink = {0.2, 0.2, 0.2};

static int panel_height(int plot_height, int channels) {
  return LINE + plot_height + RAMP + (1 + 2 * channels) * LINE + MARGIN;
}

/* @align is 0 for text that starts at @x, and 1 for text that ends there. */
static void draw_text(cairo_t *cr, double x, double y, double align, const char *text) {
  cairo_text_extents_t extents;

  cairo_text_extents(cr, text, &extents);
  cairo_move_to(cr, round(x - align * extents.x_advance), y);
  cairo_show_text(cr, text);
}

static void draw_number(cairo_t *cr, double x, double y, double align, const char *format,
                        double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  draw_text(cr, x, y, align, g_ascii_formatd(text, sizeof text, format, number));
}

static void append_field(GString *text, const char *name, const char *format, double number) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf(text, "%s %s   ", name,
                         g_ascii_formatd(buffer, sizeof buffer, format, number));
}

static void draw_statistics(cairo_t *cr, double x, double y, const GcChannelHistogram *channel) {
  g_autoptr(GString) text = g_string_new(NULL);

  append_field(text, "mean", "%.4f", channel->stats.mean);
  append_field(text, "deviation", "%.4f", channel->stats.deviation);
  append_field(text, "median", "%.4f", channel->stats.median);
  draw_text(cr, x, y, 0, text->str);
  g_string_truncate(text, 0);
  append_field(text, "weight", "%.0f", channel->stats.weight);
  append_field(text, "below", "%.0f", (double)channel->below);
  append_field(text, "above", "%.0f", (double)channel->above);
  append_field(text, "nan", "%.0f", (double)channel->nan);
  draw_text(cr, x, y + LINE, 0, text->str);
}

static void draw_axes(cairo_t *cr, cairo_rectangle_t box, const GcPlot *plot, double top) {
  const char *format = top < 100 ? "%.3g" : "%.0f";

  gc_plot_draw_ramp(cr, (cairo_rectangle_t){box.x, box.y + box.height, box.width, RAMP}, plot);
  set_ink(cr, 0, figure_ink);
  cairo_rectangle(cr, box.x - 0.5, box.y - 0.5, box.width + 1, box.height + RAMP + 1);
  cairo_stroke(cr);
  for (int i = 0; i <= QUARTERS; i++) {
    double at = (double)i / QUARTERS, align = i % QUARTERS ? 0.5 : at;

    draw_number(cr, box.x + box.width * at, box.y + box.height + RAMP + 17, align, "%g", at);
  }
  for (int i = 0; i <= 2; i++) {
    double at = i / 2.0, count = plot->logarithmic ? expm1(at * log1p(top)) : at * top;

    draw_number(cr, box.x - 6, box.y + box.height * (1 - at) + 10 * at, 1, format, count);
  }
}

static void draw_panel(cairo_t *cr, cairo_rectangle_t box, const GcHistogram *histogram,
                       const GcPlot *plot) {
  int n, first = gc_plot_channels(plot, &n);
  g_autofree char *scale =
      g_strdup_printf("%d bins, %s", histogram->bins, plot->logarithmic ? "logarithmic" : "linear");

  gc_plot_draw_bars(cr, box, histogram, plot, figure_ink);
  draw_axes(cr, box, plot, peak(histogram, plot));
  draw_text(cr, box.x, box.y - 7, 0, gc_plot_name(plot->channel));
  draw_text(cr, box.x + box.width, box.y - 7, 1, scale);
  for (int c = 0; c < n; c++) {
    double y = box.y + box.height + RAMP + (2 + 2 * c) * LINE;

    set_ink(cr, primary(first + c), figure_ink);
    draw_text(cr, box.x - 6, y, 1, gc_channel_names[first + c]);
    set_ink(cr, 0, figure_ink);
    draw_statistics(cr, box.x + 6, y, &histogram->channels[first + c]);
  }
}

void gc_figure_size(const GcPlot *plot, int *width, int *height) {
  int n = 3;

  if (plot)
    gc_plot_channels(plot, &n);
  *width = LABELS + LARGE_WIDTH + MARGIN;
  *height = MARGIN + panel_height(LARGE_HEIGHT, n) + (plot ? 0 : 3 * panel_height(SMALL_HEIGHT, 1));
}

void gc_figure_draw(cairo_t *cr, const GcHistogram *histogram, const GcPlot *plot) {
  static const GcChannel sheet[3][2] = {{GC_CHANNEL_RED, GC_CHANNEL_VALUE},
                                        {GC_CHANNEL_GREEN, GC_CHANNEL_LUMA},
                                        {GC_CHANNEL_BLUE, GC_CHANNEL_ALPHA}};
  cairo_rectangle_t box = {LABELS, MARGIN + LINE, LARGE_WIDTH, LARGE_HEIGHT};

  cairo_set_source_rgb(cr, 1, 1, 1);
  cairo_paint(cr);
  cairo_set_line_width(cr, 1);
  /* Cairo's built-in font: which system font is found depends on the locale, and a server may have
   * none. */
  cairo_select_font_face(cr, "@cairo:", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cr, 15);

  draw_panel(cr, box, histogram, plot ? plot : &(GcPlot){.channel = GC_PLOT_RGB});
  if (plot)
    return;
  box.y += panel_height(LARGE_HEIGHT, 3);
  box.width = SMALL_WIDTH;
  box.height = SMALL_HEIGHT;
  for (int row = 0; row < 3; row++) {
    for (int column = 0; column < 2; column++) {
      box.x = LABELS + column * (LARGE_WIDTH - SMALL_WIDTH);
      draw_panel(cr, box, histogram, &(GcPlot){.channel = sheet[row][column]});
    }
    box.y += panel_height(SMALL_HEIGHT, 1);
  }
}
