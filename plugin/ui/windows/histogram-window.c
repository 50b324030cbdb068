#include "plugin/ui/windows/histogram-window.h"

#include "engine/base/pixel.h"
#include "plot/export.h"
#include "plugin/common/drawable.h"
#include "plugin/common/host.h"
#include "plugin/ui/widgets/device.h"
#include "plugin/ui/widgets/widgets.h"
#include "plugin/ui/windows/histogram-chooser.h"
#include "plugin/ui/windows/histogram-stats.h"
#include "plugin/ui/windows/histogram-view.h"

#include <glib/gi18n-lib.h>

enum { RESPONSE_RESET = 1, RESPONSE_REFRESH, RESPONSE_EXPORT };

typedef struct {
  GcObject item;
  GcHistogramState *state;
  /* The layer is measured once, in the most bins. Fewer bins are exact sums of those. */
  GcHistogram *measured;
  GcHistogram shown; /* its counts lie in @merged, and the rest is borrowed from @measured */
  double *merged;
  GcBinning binning;
  GtkAdjustment *first, *last;
  GtkWidget *dialog, *subject, *channel, *bins, *scale, *view, *stats;
  GtkWidget *span, *zoom, *ends[2];
} Window;

static void merge_bins(Window *window) {
  size_t bins = window->state->bins, group = GC_HISTOGRAM_MAX_BINS / bins;

  g_free(window->merged);
  window->merged = g_malloc0_n(GC_N_CHANNELS * bins, sizeof(double));
  window->shown = *window->measured;
  window->shown.bins = window->state->bins;
  for (size_t c = 0; c < GC_N_CHANNELS; c++) {
    double *counts = window->merged + c * bins;

    for (size_t bin = 0; bin < GC_HISTOGRAM_MAX_BINS; bin++)
      counts[bin / group] += window->measured->channels[c].counts[bin];
    window->shown.channels[c].counts = counts;
  }
}

static void show_ends(Window *window) {
  const GcChannelHistogram *channel =
      &window->shown.channels[gc_plot_channels(&window->state->plot, &(int){0})];
  const double bins[] = {gtk_adjustment_get_value(window->first),
                         gtk_adjustment_get_value(window->last) + 1};

  for (int i = 0; i < 2; i++) {
    g_autofree char *text =
        g_strdup_printf("(%.6g)", gc_histogram_value_at(channel, bins[i] / window->shown.bins));

    gtk_label_set_text(GTK_LABEL(window->ends[i]), text);
  }
  gtk_widget_set_sensitive(window->zoom, bins[1] - bins[0] < window->shown.bins &&
                                             window->state->plot.channel != GC_CHANNEL_ALPHA);
}

static void show(Window *window) {
  show_ends(window);
  gc_histogram_stats_show(window->stats, &window->shown, &window->state->plot,
                          (int)gtk_adjustment_get_value(window->first),
                          (int)gtk_adjustment_get_value(window->last));
  gtk_widget_queue_draw(window->view);
}

/* One end of the range pushes the other along. */
static void range_changed(GtkAdjustment *moved, Window *window) {
  if (gtk_adjustment_get_value(window->first) > gtk_adjustment_get_value(window->last))
    gtk_adjustment_set_value(moved == window->first ? window->last : window->first,
                             gtk_adjustment_get_value(moved));
  show(window);
}

/* The range keeps covering the same values. */
static void bins_changed(Window *window) {
  gint64 from = window->shown.bins, to = window->state->bins;
  gint64 first = (gint64)gtk_adjustment_get_value(window->first) * to / from;
  gint64 last = (((gint64)gtk_adjustment_get_value(window->last) + 1) * to - 1) / from;
  double top = (double)to - 1, page = MAX(1, (double)to / 16);

  merge_bins(window);
  gtk_adjustment_configure(window->first, (double)first, 0, top, 1, page, 0);
  gtk_adjustment_configure(window->last, (double)last, 0, top, 1, page, 0);
  g_signal_emit_by_name(window->first, "value-changed");
  g_signal_emit_by_name(window->last, "value-changed");
}

static void show_subject(Window *window) {
  gc_subject_set(window->subject, (GcDrawables){&window->item, 1});
}

static void refresh(Window *window) {
  g_autoptr(GError) error = NULL;
  GcHistogram *histogram = gc_host_bin(window->item, &window->binning, &error);

  if (!histogram) {
    gc_ui_show_error(window->dialog, _("Could Not Refresh the Histogram"), error->message);
    return;
  }
  gc_histogram_free(window->measured);
  window->measured = histogram;
  merge_bins(window);
  show_subject(window);
  show(window);
}

static void select_all(Window *window) {
  gtk_adjustment_set_value(window->first, 0);
  gtk_adjustment_set_value(window->last, window->shown.bins - 1);
}

static void span_changed(Window *window) {
  int span = gtk_combo_box_get_active(GTK_COMBO_BOX(window->span));

  /* No span is selected while the plot is zoomed. */
  if (span < 0)
    return;
  window->binning.span = (GcBinSpan)span;
  refresh(window);
  select_all(window);
}

static double to_stored_value(const Window *window, double value, const GcFormat *format) {
  if (window->binning.span != GC_SPAN_USUAL)
    return value;
  return (format->linear ? gc_decode(&format->space, (float)value) : value) *
         gc_type_white(format->type);
}

static void zoom(Window *window) {
  const GcChannelHistogram *channel = &window->shown.channels[GC_CHANNEL_VALUE];
  const double low =
      gc_histogram_value_at(channel, gtk_adjustment_get_value(window->first) / window->shown.bins);
  const double high = gc_histogram_value_at(channel, (gtk_adjustment_get_value(window->last) + 1) /
                                                         window->shown.bins);
  g_autoptr(GError) error = NULL;
  g_autoptr(GcDrawable) drawable = gc_drawable_open(window->item, FALSE, &error);

  if (!drawable) {
    gc_ui_show_error(window->dialog, _("Could Not Refresh the Histogram"), error->message);
    return;
  }
  window->binning.low = to_stored_value(window, low, &gc_drawable_source(drawable)->format);
  window->binning.high = to_stored_value(window, high, &gc_drawable_source(drawable)->format);
  window->binning.span = GC_SPAN_GIVEN;
  g_clear_pointer(&drawable, gc_drawable_close);
  gtk_combo_box_set_active(GTK_COMBO_BOX(window->span), -1);
  refresh(window);
  select_all(window);
}

static void export(Window *window) {
  GcHistogramState *state = window->state;

  while (gc_histogram_choose_file(window->dialog, state)) {
    g_autoptr(GError) error = NULL;

    if (gc_histogram_export(&window->shown, &state->plot, state->path, &error))
      return;
    gc_ui_show_error(window->dialog, _("Could Not Export the Histogram"), error->message);
  }
}

static void reset(Window *window) {
  gimp_int_combo_box_set_active(GIMP_INT_COMBO_BOX(window->channel), GC_CHANNEL_VALUE);
  gimp_int_combo_box_set_active(GIMP_INT_COMBO_BOX(window->bins), GC_HISTOGRAM_DEFAULT_BINS);
  gimp_int_radio_group_set_active(GTK_RADIO_BUTTON(window->scale), FALSE);
  gtk_combo_box_set_active(GTK_COMBO_BOX(window->span), GC_SPAN_USUAL);
  select_all(window);
}

static void pack_labelled(GtkWidget *box, const char *text, GtkWidget *child) {
  GtkWidget *label = gtk_label_new_with_mnemonic(text);

  gtk_label_set_mnemonic_widget(GTK_LABEL(label), child);
  gc_box_add(box, label);
  gc_box_add(box, child);
}

static GtkWidget *channel_combo_new(Window *window) {
  static const char *const icons[GC_N_PLOTS] = {GIMP_ICON_CHANNEL_GRAY,  GIMP_ICON_CHANNEL_RED,
                                                GIMP_ICON_CHANNEL_GREEN, GIMP_ICON_CHANNEL_BLUE,
                                                GIMP_ICON_CHANNEL_ALPHA, GIMP_ICON_CHANNEL_GRAY,
                                                GIMP_ICON_CHANNEL};
  GimpIntComboBox *combo = g_object_new(GIMP_TYPE_INT_COMBO_BOX, NULL);
  int *channel = &window->state->plot.channel;

  if (window->measured->grey && *channel != GC_CHANNEL_ALPHA)
    *channel = GC_CHANNEL_VALUE;
  for (int i = 0; i < GC_N_PLOTS; i++)
    if (!window->measured->grey || i == GC_CHANNEL_VALUE || i == GC_CHANNEL_ALPHA)
      gimp_int_combo_box_append(combo, GIMP_INT_STORE_VALUE, i, GIMP_INT_STORE_LABEL,
                                gc_histogram_channel_label(i), GIMP_INT_STORE_ICON_NAME, icons[i],
                                -1);
  gc_int_combo_bind(GTK_WIDGET(combo), channel);
  g_signal_connect_swapped(combo, "changed", G_CALLBACK(show), window);
  return GTK_WIDGET(combo);
}

static GtkWidget *scale_buttons_new(Window *window) {
  GtkWidget *box = gc_hbox_new(0);
  gboolean *logarithmic = &window->state->plot.logarithmic;

  for (int i = FALSE; i <= TRUE; i++) {
    GtkWidget *button = gtk_radio_button_new_from_widget(GTK_RADIO_BUTTON(window->scale));
    const char *icon = i ? GIMP_ICON_HISTOGRAM_LOGARITHMIC : GIMP_ICON_HISTOGRAM_LINEAR;

    g_object_set(button, "draw-indicator", FALSE, "relief", GTK_RELIEF_NONE, "active",
                 i == *logarithmic, NULL);
    gtk_container_add(GTK_CONTAINER(button),
                      gtk_image_new_from_icon_name(icon, GTK_ICON_SIZE_MENU));
    gimp_help_set_help_data(button, i ? _("Logarithmic histogram") : _("Linear histogram"), NULL);
    g_object_set_data(G_OBJECT(button), "gimp-item-data", GINT_TO_POINTER(i));
    gc_box_add(box, button);
    window->scale = button;
  }
  g_signal_connect(window->scale, "toggled", G_CALLBACK(gimp_toggle_button_update), logarithmic);
  g_signal_connect_swapped(window->scale, "toggled", G_CALLBACK(show), window);
  return box;
}

static GtkWidget *choices_new(Window *window) {
  GtkWidget *box = gc_hbox_new(6);

  window->channel = channel_combo_new(window);
  window->bins = gc_histogram_bins_combo_new(window->state);
  g_signal_connect_swapped(window->bins, "changed", G_CALLBACK(bins_changed), window);
  pack_labelled(box, _("Cha_nnel:"), window->channel);
  pack_labelled(box, _("B_ins:"), window->bins);
  gtk_box_pack_end(GTK_BOX(box), scale_buttons_new(window), FALSE, FALSE, 0);
  return box;
}

static GtkWidget *spin_new(Window *window, GtkAdjustment **end, int bin, const char *tooltip) {
  *end = GTK_ADJUSTMENT(
      gtk_adjustment_new(bin, 0, window->shown.bins - 1, 1, MAX(1, window->shown.bins / 16.0), 0));

  GtkWidget *spin = gimp_spin_button_new(*end, 1, 0);

  g_object_set(spin, "numeric", TRUE, "snap-to-ticks", TRUE, "width-chars", 6, NULL);
  gimp_help_set_help_data(spin, tooltip, NULL);
  g_signal_connect(*end, "value-changed", G_CALLBACK(range_changed), window);
  return spin;
}

static GtkWidget *range_new(Window *window) {
  GtkWidget *box = gc_hbox_new(6);

  pack_labelled(box, _("_From:"),
                spin_new(window, &window->first, 0, _("The first bin of the range")));
  window->ends[0] = gc_box_add(box, gtk_label_new(NULL));
  gc_box_fill(box, gtk_label_new(NULL));
  pack_labelled(
      box, _("_To:"),
      spin_new(window, &window->last, window->shown.bins - 1, _("The last bin of the range")));
  window->ends[1] = gc_box_add(box, gtk_label_new(NULL));
  return box;
}

static GtkWidget *span_new(Window *window) {
  const char *const labels[] = {[GC_SPAN_USUAL] = _("From 0 to 1"),
                                [GC_SPAN_TYPE] = _("Stored numbers: all levels"),
                                [GC_SPAN_DATA] = _("Stored numbers: lowest to highest")};
  GtkWidget *box = gc_hbox_new(6);

  /* GIMP 3's GimpIntComboBox cannot be left without a choice, as zooming needs. */
  window->span = gtk_combo_box_text_new();
  for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(window->span), labels[i]);
  gtk_combo_box_set_active(GTK_COMBO_BOX(window->span), GC_SPAN_USUAL);
  g_signal_connect_swapped(window->span, "changed", G_CALLBACK(span_changed), window);
  window->zoom = gc_text_button_new(
      _("_Zoom In"), _("Spread the chosen range over the whole plot, in stored numbers"),
      G_CALLBACK(zoom), window);
  pack_labelled(box, _("_Values:"), window->span);
  gtk_box_pack_end(GTK_BOX(box), window->zoom, FALSE, FALSE, 0);
  return box;
}

static void build(Window *window) {
  g_autofree char *help = g_markup_escape_text(
      _("The histogram shows how many pixels of the layer, or of its selected part, have each "
        "value. The scale runs from 0 (black) to 1 (white), unless Values asks for the numbers as "
        "they are stored.\n\n"
        "Drag across the plot to get the statistics of a range. Double-click to return to all "
        "values.\n\n"
        "Refresh measures the layer again after you have changed it or the selection.\n\n"
        "Export writes the numbers of all channels to CSV or JSON, or the plot to PNG or SVG."),
      -1);

  window->dialog = gc_ui_dialog_new("histogram", _("Histogram"), help);
  gtk_dialog_add_buttons(GTK_DIALOG(window->dialog), _("_Reset"), RESPONSE_RESET, _("Refre_sh"),
                         RESPONSE_REFRESH, _("_Export..."), RESPONSE_EXPORT, _("_Close"),
                         GTK_RESPONSE_CLOSE, NULL);

  GtkWidget *box = gc_pad(gc_vbox_new(6), 12);
  GtkWidget *range = range_new(window), *span = span_new(window);

  window->subject = gc_subject_new();
  window->view =
      gc_histogram_view_new(&window->shown, &window->state->plot, window->first, window->last);
  window->stats = gc_histogram_stats_new();
  gc_box_add(box, window->subject);
  gc_box_add(box, choices_new(window));
  gc_box_fill(
      box, g_object_new(GTK_TYPE_FRAME, "shadow-type", GTK_SHADOW_IN, "child", window->view, NULL));
  gc_box_add(box, range);
  gc_box_add(box, span);
  gc_box_add(box, window->stats);
  gc_box_add(box, gc_ui_device_label_new());
  gc_box_fill(gtk_dialog_get_content_area(GTK_DIALOG(window->dialog)), box);
  show_subject(window);
  show(window);
  gtk_widget_show_all(window->dialog);
}

/* Leaves the measured histogram with the bins that were shown. */
static GcHistogram *finish(Window *window) {
  window->measured->bins = window->shown.bins;
  for (int c = 0; c < GC_N_CHANNELS; c++)
    memcpy(window->measured->channels[c].counts, window->shown.channels[c].counts,
           window->shown.bins * sizeof(double));
  g_free(window->merged);
  return window->measured;
}

GcHistogram *gc_histogram_window_run(GcObject item, GcHistogramState *state, GError **error) {
  Window window = {.item = item, .state = state, .binning.bins = GC_HISTOGRAM_MAX_BINS};
  int response;

  window.measured = gc_host_histogram(item, GC_HISTOGRAM_MAX_BINS, error);
  if (!window.measured)
    return NULL;
  merge_bins(&window);
  build(&window);
  while ((response = gimp_dialog_run(GIMP_DIALOG(window.dialog))) > 0) {
    if (response == RESPONSE_RESET)
      reset(&window);
    else if (response == RESPONSE_REFRESH)
      refresh(&window);
    else
      export(&window);
  }
  gtk_widget_destroy(window.dialog);
  gc_histogram_state_save(state);
  return finish(&window);
}
