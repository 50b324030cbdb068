#include "plugin/ui/windows/histogram-stats.h"

#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define CELLS "gc-cells"

/* Float values and luma are known to the width of the finest bin. */
#define CLIP_MARGIN (1.0 / GC_HISTOGRAM_MAX_BINS)

enum {
  MEAN,
  DEVIATION,
  MEDIAN,
  MINIMUM,
  MAXIMUM,
  COUNT,
  PERCENTILE,
  PIXELS,
  BLACK,
  WHITE,
  BELOW,
  ABOVE,
  NOT_A_NUMBER,
  N_ROWS
};
enum { N_COLUMNS = 3, N_TABLES = 2 };

static const struct {
  const char *label, *tooltip;
} rows[N_ROWS] = {
    [MEAN] = {N_("Mean:"), NULL},
    [DEVIATION] = {N_("Std dev:"), NULL},
    [MEDIAN] = {N_("Median:"), NULL},
    [MINIMUM] = {N_("Minimum:"), NULL},
    [MAXIMUM] = {N_("Maximum:"), NULL},
    [COUNT] = {N_("Count:"), N_("The pixels in the range")},
    [PERCENTILE] = {N_("Percentile:"), N_("The range's share of all pixels")},
    [PIXELS] = {N_("Pixels:"), N_("Partly selected or transparent pixels count in part")},
    [BLACK] = {N_("Clipped low:"), N_("The pixels at the start of the plot")},
    [WHITE] = {N_("Clipped high:"), N_("The pixels at the end of the plot")},
    [BELOW] = {N_("Below:"), NULL},
    [ABOVE] = {N_("Above:"), NULL},
    [NOT_A_NUMBER] = {N_("Not a number:"), NULL},
};

typedef struct {
  GtkWidget *heads[N_TABLES][N_COLUMNS], *values[N_ROWS][N_COLUMNS];
} Cells;

const char *gc_histogram_channel_label(int channel) {
  static const char *const labels[GC_N_PLOTS] = {NC_("channel", "Value"), NC_("channel", "Red"),
                                                 NC_("channel", "Green"), NC_("channel", "Blue"),
                                                 NC_("channel", "Alpha"), NC_("channel", "Luma"),
                                                 NC_("channel", "RGB")};

  return g_dpgettext2(GETTEXT_PACKAGE, "channel", labels[channel]);
}

static GtkWidget *add_cell(GtkWidget *table, int row, int column, gboolean bold) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 1.0, NULL);

  gimp_label_set_attributes(GTK_LABEL(label), PANGO_ATTR_WEIGHT,
                            bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL, -1);
  /* Columns of a fixed width keep still while a range is dragged. */
  if (column > 0)
    gtk_label_set_width_chars(GTK_LABEL(label), 9);
  gc_table_attach(table, label, column, row, 1, GC_GROW_NONE);
  return label;
}

static GtkWidget *table_new(Cells *cells, GtkWidget **heads, int from, int to) {
  GtkWidget *table = gc_table_new(2, 4);

  for (int c = 0; c < N_COLUMNS; c++)
    heads[c] = add_cell(table, 0, 1 + c, TRUE);
  for (int row = from; row < to; row++) {
    GtkWidget *label = add_cell(table, 1 + row - from, 0, TRUE);

    gtk_label_set_text(GTK_LABEL(label), _(rows[row].label));
    if (rows[row].tooltip)
      gimp_help_set_help_data(label, _(rows[row].tooltip), NULL);
    for (int c = 0; c < N_COLUMNS; c++)
      cells->values[row][c] = add_cell(table, 1 + row - from, 1 + c, FALSE);
  }
  return table;
}

GtkWidget *gc_histogram_stats_new(void) {
  GtkWidget *box = gc_hbox_new(12);
  Cells *cells = g_new(Cells, 1);

  g_object_set_data_full(G_OBJECT(box), CELLS, cells, g_free);
  gc_box_fill(box, table_new(cells, cells->heads[0], MEAN, PERCENTILE));
  gc_box_fill(box, table_new(cells, cells->heads[1], PERCENTILE, N_ROWS));
  return box;
}

static void compute(double *values, const GcChannelHistogram *channel, int bins, int first,
                    int last) {
  /* A bin holds its lower edge, and only the last holds its upper edge. */
  double high = last == bins - 1
                    ? channel->high
                    : nextafter(gc_histogram_value_at(channel, (last + 1.0) / bins), -INFINITY);
  GcStats range = first == 0 && last == bins - 1
                      ? channel->stats
                      : gc_histogram_range_stats(
                            channel, gc_histogram_value_at(channel, (double)first / bins), high);

  values[MEAN] = range.mean;
  values[DEVIATION] = range.deviation;
  values[MEDIAN] = range.median;
  values[MINIMUM] = range.min;
  values[MAXIMUM] = range.max;
  values[COUNT] = range.weight;
  values[PERCENTILE] = range.weight > 0 ? 100 * range.weight / channel->stats.weight : 0;
  values[PIXELS] = channel->stats.weight;
  values[BLACK] =
      gc_histogram_range_stats(channel, channel->low, gc_histogram_value_at(channel, CLIP_MARGIN))
          .weight;
  values[WHITE] = gc_histogram_range_stats(channel, gc_histogram_value_at(channel, 1 - CLIP_MARGIN),
                                           channel->high)
                      .weight;
  values[BELOW] = (double)channel->below;
  values[ABOVE] = (double)channel->above;
  values[NOT_A_NUMBER] = (double)channel->nan;
}

static char *format_value(int row, double value) {
  return g_strdup_printf("%.*f",
                         row <= MAXIMUM      ? (fabs(value) < 10 ? 4 : 2)
                         : row == PERCENTILE ? 1
                                             : 0,
                         value);
}

void gc_histogram_stats_show(GtkWidget *stats, const GcHistogram *histogram, const GcPlot *plot,
                             int first, int last) {
  const Cells *cells = g_object_get_data(G_OBJECT(stats), CELLS);
  int n, channel = gc_plot_channels(plot, &n);

  for (int c = 0; c < N_COLUMNS; c++) {
    double values[N_ROWS] = {0};

    if (c < n)
      compute(values, &histogram->channels[channel + c], histogram->bins, first, last);
    for (int table = 0; table < N_TABLES; table++)
      gtk_label_set_text(GTK_LABEL(cells->heads[table][c]),
                         c < n ? gc_histogram_channel_label(channel + c) : "");
    for (int row = 0; row < N_ROWS; row++) {
      g_autofree char *text = format_value(row, values[row]);

      gtk_label_set_text(GTK_LABEL(cells->values[row][c]), c < n ? text : "");
    }
  }
}
