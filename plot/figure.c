#include "plot/figure.h"

#include <math.h>

/* A panel is a title, a plot, its axis and lines of statistics. */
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

  append_field(text, "mean", "%.5g", channel->stats.mean);
  append_field(text, "deviation", "%.5g", channel->stats.deviation);
  append_field(text, "median", "%.5g", channel->stats.median);
  append_field(text, "min", "%.5g", channel->stats.min);
  draw_text(cr, x, y, 0, text->str);
  g_string_truncate(text, 0);
  append_field(text, "max", "%.5g", channel->stats.max);
  append_field(text, "weight", "%.0f", channel->stats.weight);
  append_field(text, "below", "%.0f", (double)channel->below);
  append_field(text, "above", "%.0f", (double)channel->above);
  append_field(text, "nan", "%.0f", (double)channel->nan);
  draw_text(cr, x, y + LINE, 0, text->str);
}

static void draw_axes(cairo_t *cr, cairo_rectangle_t box, const GcPlot *plot,
                      const GcChannelHistogram *channel, double top) {
  const char *format = top < 100 ? "%.3g" : "%.0f";

  gc_plot_draw_ramp(cr, (cairo_rectangle_t){box.x, box.y + box.height, box.width, RAMP}, plot);
  gc_plot_set_ink(cr, GC_CHANNEL_VALUE, figure_ink);
  cairo_rectangle(cr, box.x - 0.5, box.y - 0.5, box.width + 1, box.height + RAMP + 1);
  cairo_stroke(cr);
  for (int i = 0; i <= GC_PLOT_DIVISIONS; i++) {
    double at = (double)i / GC_PLOT_DIVISIONS, align = i % GC_PLOT_DIVISIONS ? 0.5 : at;

    draw_number(cr, box.x + box.width * at, box.y + box.height + RAMP + 17, align, "%g",
                gc_histogram_value_at(channel, at));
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
  draw_axes(cr, box, plot, &histogram->channels[first], gc_plot_peak(histogram, plot));
  draw_text(cr, box.x, box.y - 7, 0, gc_plot_name(plot->channel));
  draw_text(cr, box.x + box.width, box.y - 7, 1, scale);
  for (int c = 0; c < n; c++) {
    double y = box.y + box.height + RAMP + (2 + 2 * c) * LINE;

    gc_plot_set_ink(cr, first + c, figure_ink);
    draw_text(cr, box.x - 6, y, 1, gc_channel_names[first + c]);
    gc_plot_set_ink(cr, GC_CHANNEL_VALUE, figure_ink);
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
