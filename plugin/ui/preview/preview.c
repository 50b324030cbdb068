#include "plugin/ui/preview/preview.h"

#include "plugin/ui/preview/navigator.h"
#include "plugin/ui/preview/preview-runner.h"
#include "plugin/ui/widgets/device.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum { PROGRESS_MS = 100 };

struct GcPreview {
  GcObject item;
  GcPreviewClient client;
  GError *layer_error;
  GcRunner *runner;
  GcCanvas *canvas;
  GcRecipe *recipe;
  gboolean live;
  gboolean has_shown_outline;
  GimpColorTransform *transform; /* to the monitor; NULL if none is needed */
  guint ticker;
  GtkWidget *box, *enabled, *split, *zoom_out, *zoom_label, *zoom_in, *device, *notice;
};

static void update_transform(GcPreview *preview) {
  g_clear_object(&preview->transform);
  preview->transform = gc_monitor_transform_new(preview->box, preview->item);
}

static void fit_layer(const GcPreview *preview) {
  const GcSource *source = gc_runner_get_source(preview->runner);

  gc_canvas_set_size(preview->canvas, source->width, source->height);
}

/* A filter that takes the selection for its second picture is judged along the outline. */
static void show_outline(GcPreview *preview) {
  const GcRect selection = gc_runner_get_source(preview->runner)->selection;

  preview->has_shown_outline = TRUE;
  for (int zoom = gc_canvas_get_zoom(preview->canvas);
       zoom > gc_canvas_get_min_zoom(preview->canvas);) {
    const GcRect seen = gc_canvas_get_view(preview->canvas).area;

    if (seen.w >= selection.w && seen.h >= selection.h)
      break;
    gc_canvas_set_zoom(preview->canvas, --zoom);
  }
}

static void show_before(const GcFrame *frame, gpointer data) {
  GcPreview *preview = data;

  gc_canvas_set_frame(preview->canvas, GC_BEFORE, frame, preview->transform);
  fit_layer(preview);
  if (!preview->has_shown_outline && gc_recipe_reads_selection(preview->recipe))
    show_outline(preview);
}

static void show_after(const GcFrame *frame, const GError *error, const char *fallback,
                       gpointer data) {
  GcPreview *preview = data;
  GcRect selection = gc_runner_get_source(preview->runner)->selection;
  const char *warning = selection.w > 0 && selection.h > 0
                            ? NULL
                            : _("The selection misses this layer, so nothing will change.");

  gc_canvas_set_frame(preview->canvas, GC_AFTER, frame, preview->transform);
  gc_canvas_set_progress(preview->canvas, -1);
  gc_notice_set(preview->notice, error ? error->message : warning);
  if (fallback)
    gc_ui_device_label_set_fallback(preview->device, fallback);
}

static void pass_chosen(const GcRecipe *recipe, gpointer data) {
  const GcPreview *preview = data;

  preview->client.chosen(recipe, preview->client.data);
}

static void layer_lost(const GError *error, gpointer data) {
  GcPreview *preview = data;

  preview->layer_error = g_error_copy(error);
  preview->client.lost(preview->client.data);
}

static void view_changed(gpointer data) {
  GcPreview *preview = data;
  int zoom = gc_canvas_get_zoom(preview->canvas);
  g_autofree char *percent = g_strdup_printf(_("%.3g%%"), ldexp(100, zoom));

  gtk_label_set_text(GTK_LABEL(preview->zoom_label), percent);
  gtk_widget_set_sensitive(preview->zoom_out, zoom > gc_canvas_get_min_zoom(preview->canvas));
  gtk_widget_set_sensitive(preview->zoom_in, zoom < GC_MAX_ZOOM);
  if (preview->runner)
    gc_runner_set_view(preview->runner, gc_canvas_get_view(preview->canvas));
}

static gboolean tick(gpointer data) {
  GcPreview *preview = data;

  gc_canvas_set_progress(preview->canvas, gc_runner_get_progress(preview->runner));
  return G_SOURCE_CONTINUE;
}

static gboolean is_filtering(const GcPreview *preview) {
  return preview->recipe && gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(preview->enabled));
}

static void update_split(const GcPreview *preview) {
  gc_canvas_set_split(preview->canvas,
                      is_filtering(preview) &&
                          gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(preview->split)));
}

/* A new size keeps the same part of the picture in the middle. */
static void follow_size(const GcPreview *preview, int old_width) {
  const double growth = (double)gc_runner_get_source(preview->runner)->width / old_width;
  const GcRect area = gc_canvas_get_view(preview->canvas).area;

  if (growth == 1)
    return;
  fit_layer(preview);
  if (area.w > 0)
    gc_canvas_centre_on(preview->canvas, (GcRect){(int)(area.x * growth), (int)(area.y * growth),
                                                  (int)(area.w * growth), (int)(area.h * growth)});
}

static void update_filtering(const GcPreview *preview) {
  const int width = gc_runner_get_source(preview->runner)->width;

  gc_runner_set_recipe(preview->runner, is_filtering(preview) ? preview->recipe : NULL,
                       preview->live);
  follow_size(preview, width);
  update_split(preview);
  if (!is_filtering(preview)) {
    gc_canvas_set_frame(preview->canvas, GC_AFTER, NULL, NULL);
    gc_notice_set(preview->notice, NULL);
  }
}

static void zoom_out(const GcPreview *preview) {
  gc_canvas_set_zoom(preview->canvas, gc_canvas_get_zoom(preview->canvas) - 1);
}

static void zoom_in(const GcPreview *preview) {
  gc_canvas_set_zoom(preview->canvas, gc_canvas_get_zoom(preview->canvas) + 1);
}

static void zoom_to_fit(const GcPreview *preview) {
  gc_canvas_set_zoom(preview->canvas, gc_canvas_get_min_zoom(preview->canvas));
}

static void zoom_to_pixels(const GcPreview *preview) {
  gc_canvas_set_zoom(preview->canvas, 0);
}

static GtkWidget *scrollbar_new(const GcCanvas *canvas, GtkOrientation axis) {
  return gc_scrollbar_new(axis, gc_canvas_get_adjustment(canvas, axis));
}

static GtkWidget *picture_new(const GcPreview *preview) {
  GtkWidget *table = gc_table_new(0, 0);
  GcCanvas *canvas = preview->canvas;

  gc_table_attach(table,
                  g_object_new(GTK_TYPE_FRAME, "shadow-type", GTK_SHADOW_IN, "child",
                               gc_canvas_get_widget(canvas), NULL),
                  0, 0, 1, GC_GROW_X | GC_GROW_Y);
  gc_table_attach(table, scrollbar_new(canvas, GTK_ORIENTATION_VERTICAL), 1, 0, 1, GC_GROW_NONE);
  gc_table_attach(table, scrollbar_new(canvas, GTK_ORIENTATION_HORIZONTAL), 0, 1, 1, GC_GROW_NONE);
  gc_table_attach(table, gc_navigator_new(preview->item, canvas), 1, 1, 1, GC_GROW_NONE);
  return table;
}

static GtkWidget *switch_new(const char *label, GCallback toggled, GcPreview *preview) {
  GtkWidget *toggle = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", label, "use-underline", TRUE,
                                   "active", TRUE, NULL);

  g_signal_connect_swapped(toggle, "toggled", toggled, preview);
  return toggle;
}

static GtkWidget *controls_new(GcPreview *preview) {
  GtkWidget *bar = gc_hbox_new(0), *switches = gc_box_fill(bar, gc_hbox_new(6));

  preview->enabled =
      gc_box_add(switches, switch_new(_("_Preview"), G_CALLBACK(update_filtering), preview));
  preview->split =
      gc_box_add(switches, switch_new(_("Split vie_w"), G_CALLBACK(update_split), preview));
  gtk_widget_set_tooltip_text(preview->split, _("Compare before and after. Drag the divider."));
  g_object_bind_property(preview->enabled, "active", preview->split, "sensitive", 0);
  preview->zoom_out = gc_box_add(
      bar, gc_icon_button_new(GIMP_ICON_ZOOM_OUT, _("Zoom out"), G_CALLBACK(zoom_out), preview));
  preview->zoom_label = gc_box_add(bar, g_object_new(GTK_TYPE_LABEL, "width-chars", 5, NULL));
  preview->zoom_in = gc_box_add(
      bar, gc_icon_button_new(GIMP_ICON_ZOOM_IN, _("Zoom in"), G_CALLBACK(zoom_in), preview));
  gc_box_add(bar, gc_icon_button_new(GIMP_ICON_ZOOM_FIT_BEST, _("Show the whole layer"),
                                     G_CALLBACK(zoom_to_fit), preview));
  gc_box_add(bar, gc_icon_button_new(GIMP_ICON_ZOOM_ORIGINAL, _("Show pixels at their own size"),
                                     G_CALLBACK(zoom_to_pixels), preview));
  return bar;
}

GcPreview *gc_preview_new(GcObject item, gboolean makes_image, GcPreviewClient client,
                          GError **error) {
  g_autofree GcPreview *preview = g_new(GcPreview, 1);

  *preview = (GcPreview){.item = item, .client = client};
  preview->runner = gc_runner_new(
      item, makes_image,
      (GcRunnerClient){show_before, show_after, pass_chosen, layer_lost, preview}, error);
  if (!preview->runner)
    return NULL;
  preview->canvas = gc_canvas_new((GcListener){view_changed, preview});
  preview->box = g_object_ref_sink(gc_vbox_new(4));
  gc_box_fill(preview->box, picture_new(preview));
  gc_box_add(preview->box, controls_new(preview));
  preview->device = gc_box_add(preview->box, gc_ui_device_label_new());
  preview->notice = gc_box_add(preview->box, gc_notice_new());
  /* The monitor is unknown until the widget is realized. */
  g_signal_connect_swapped(preview->box, "realize", G_CALLBACK(update_transform), preview);

  GcRect selection = gc_runner_get_source(preview->runner)->selection;
  fit_layer(preview);
  if (selection.w > 0 && selection.h > 0)
    gc_canvas_centre_on(preview->canvas, selection);
  preview->ticker = g_timeout_add(PROGRESS_MS, tick, preview);
  return g_steal_pointer(&preview);
}

void gc_preview_free(GcPreview *preview) {
  g_source_remove(preview->ticker);
  g_clear_pointer(&preview->runner, gc_runner_free);
  gtk_widget_destroy(preview->box);
  g_object_unref(preview->box);
  g_clear_pointer(&preview->recipe, g_ptr_array_unref);
  g_clear_object(&preview->transform);
  g_clear_error(&preview->layer_error);
  g_free(preview);
}

GtkWidget *gc_preview_get_widget(const GcPreview *preview) {
  return preview->box;
}

void gc_preview_set_recipe(GcPreview *preview, const GcRecipe *recipe, gboolean live) {
  preview->live = live;
  g_clear_pointer(&preview->recipe, g_ptr_array_unref);
  preview->recipe = recipe ? gc_recipe_copy(recipe) : NULL;
  update_filtering(preview);
}

void gc_preview_refresh(GcPreview *preview) {
  gc_runner_refresh(preview->runner);
  if (preview->layer_error)
    return;
  update_transform(preview);
  fit_layer(preview);
}

const GError *gc_preview_get_error(const GcPreview *preview) {
  return preview->layer_error;
}
