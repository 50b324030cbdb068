/* The model sees the layer once. Each click then makes a mask for a small copy of it. That work
 * runs on the main thread, which handles events whenever the engine reports its progress. */
#include "plugin/ui/windows/select-window.h"

#include "engine/base/error.h"
#include "plugin/common/procedure.h"
#include "plugin/ui/preview/object-canvas.h"
#include "plugin/ui/widgets/device.h"
#include "plugin/ui/widgets/widgets.h"
#include "plugin/ui/windows/model-dialog.h"

#include <gdk/gdkkeysyms.h>
#include <glib/gi18n-lib.h>

enum { SMALL_SIDE = 1400, N_READINGS = 3, HINT_WIDTH = 740 };

typedef struct {
  GcSelector *selector;
  GArray *marks;
  int reading, mode, response;
  gboolean is_due, has_mask;
  gboolean has_rough_box; /* the first mark is the selection's */
  GcRenderer *whole;      /* holds what the model has seen */
  GcSource small;
  guint8 *small_pixels;
  GcObjectCanvas *canvas;
  GtkWidget *window, *undo, *next, *counter, *bar, *device, *notice;
} Window;

static gboolean is_closing(const Window *self) {
  return self->response && self->response != GTK_RESPONSE_OK;
}

/* GIMP would kill a plug-in that went on to read a layer which the user has removed meanwhile. */
static gboolean report(double fraction, gpointer data) {
  const Window *self = data;

  gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->bar), fraction);
  while (gtk_events_pending())
    gtk_main_iteration();
  return !is_closing(self) && gc_drawable_exists(self->selector->drawable);
}

static char *describe_marks(const GArray *marks, GcMarkKind kind, const GcSource *source) {
  const GcMark *box = gc_marks_find_box(marks);
  GString *text = g_string_new(NULL);

  for (guint i = 0; i < marks->len; i++) {
    const GcMark *mark = &g_array_index(marks, GcMark, i);
    const double numbers[] = {mark->x * source->width, mark->y * source->height,
                              mark->w * source->width, mark->h * source->height};

    if (mark->kind != kind || (kind == GC_MARK_BOX && mark != box))
      continue;
    g_string_append(text, text->len ? ";" : "");
    for (int n = 0; n < (kind == GC_MARK_BOX ? 4 : 2); n++)
      gc_text_append_number(g_string_append_c(text, ' '), numbers[n]);
  }
  return g_string_free(text, FALSE);
}

/* Gives the selector's recipe the marks, in the pixels of @source. */
static gboolean set_marks(const Window *self, const GcSource *source, GError **error) {
  static const char *const names[] = {"points", "not-points", "box"};
  const char reading[] = {(char)('1' + self->reading), '\0'};

  for (GcMarkKind kind = GC_MARK_ON; kind <= GC_MARK_BOX; kind++) {
    g_autofree char *text = describe_marks(self->marks, kind, source);

    if (!gc_select_set(self->selector->recipe, names[kind], text, error))
      return FALSE;
  }
  return gc_select_set(self->selector->recipe, "reading", reading, error);
}

static gboolean show_picture(Window *self, GError **error) {
  GcSource *layer = gc_drawable_source(self->selector->drawable);
  g_autofree char *text =
      g_strdup_printf("resize width=%d height=%d space=perceptual", SMALL_SIDE, SMALL_SIDE);
  g_autoptr(GcRecipe) shrinking = gc_recipe_parse(text, error);
  GcRect all = {0, 0, layer->width, layer->height};
  GcMemorySink sink;

  gc_recipe_result_size(shrinking, &all.w, &all.h, NULL);
  self->small_pixels = g_malloc_n((gsize)all.w * (gsize)all.h, gc_pixel_bytes(&layer->format));
  gc_memory_sink_init(&sink, &layer->format, all, self->small_pixels);
  if (!gc_engine_apply(self->selector->engine, shrinking, layer, all, &sink.sink,
                       &(GcProgress){report, self}, error))
    return FALSE;
  gc_memory_source_init(&self->small, &layer->format, all.w, all.h, self->small_pixels);

  g_autoptr(GcFrame) frame = gc_render_before(&self->small, (GcViewport){all, 1}, NULL, error);

  if (frame)
    gc_object_canvas_set_picture(self->canvas, frame, self->selector->item);
  return frame != NULL;
}

/* The model starts on the layer while the user looks for the object. It needs no true click. */
static gboolean look_at_layer(Window *self, GError **error) {
  const GcSelector *selector = self->selector;

  if (!gc_select_set(selector->recipe, "points", "0 0", error))
    return FALSE;
  self->whole = gc_renderer_new(selector->engine, selector->recipe,
                                gc_drawable_source(selector->drawable), error);
  return self->whole && gc_renderer_measure(self->whole, &(GcProgress){report, self}, error);
}

static gboolean names_object(const GArray *marks) {
  for (guint i = 0; i < marks->len; i++)
    if (g_array_index(marks, GcMark, i).kind != GC_MARK_AWAY)
      return TRUE;
  return FALSE;
}

static guint8 *make_mask(const Window *self, GcSource *small, GError **error) {
  g_autoptr(GcRenderer) renderer =
      set_marks(self, small, error)
          ? gc_renderer_new(self->selector->engine, self->selector->recipe, small, error)
          : NULL;

  if (!renderer)
    return NULL;
  gc_renderer_measure_like(renderer, self->whole);
  return gc_select_render(renderer, NULL, error);
}

static void update(Window *self) {
  g_autoptr(GError) error = NULL;
  g_autofree guint8 *levels =
      names_object(self->marks) ? make_mask(self, &self->small, &error) : NULL;
  g_autofree char *counter = g_strdup_printf(_("Reading %d of %d"), self->reading + 1, N_READINGS);
  const char *fallback = gc_engine_fallback_reason(self->selector->engine);

  self->is_due = FALSE;
  self->selector->mode = (GcSelectMode)self->mode;
  self->has_mask = levels && gc_selector_check(self->selector, &error);
  gc_object_canvas_set_mask(self->canvas, levels);
  gc_notice_set(self->notice, error ? error->message : NULL);
  gtk_label_set_text(GTK_LABEL(self->counter), counter);
  gtk_widget_set_sensitive(self->undo, self->marks->len > 0);
  gtk_widget_set_sensitive(self->next, levels != NULL);
  gtk_dialog_set_response_sensitive(GTK_DIALOG(self->window), GTK_RESPONSE_OK, self->has_mask);
  if (fallback)
    gc_ui_device_label_set_fallback(self->device, fallback);
}

static gboolean is_click_beside(const GcMark *mark, const GcMark *box) {
  return mark->kind == GC_MARK_ON && (mark->x < box->x || mark->x > box->x + box->w ||
                                      mark->y < box->y || mark->y > box->y + box->h);
}

/* A first click beside the selection shows that it was only left over. */
static void marks_changed(gpointer data) {
  Window *self = data;
  const GcMark *marks = &g_array_index(self->marks, GcMark, 0);

  if (self->has_rough_box && self->marks->len == 2 && is_click_beside(&marks[1], &marks[0]))
    g_array_remove_index(self->marks, 0);
  self->has_rough_box = FALSE;
  self->reading = 0;
  self->is_due = TRUE;
}

static void undo(Window *self) {
  g_array_set_size(self->marks, MAX(self->marks->len, 1) - 1);
  marks_changed(self);
}

static void next_reading(Window *self) {
  self->reading = (self->reading + 1) % N_READINGS;
  self->is_due = TRUE;
}

static void mode_changed(Window *self, GtkComboBox *combo) {
  self->mode = gtk_combo_box_get_active(combo);
  self->is_due = TRUE;
}

static gboolean on_key(Window *self, const GdkEventKey *event) {
  const gboolean undoes = event->keyval == GDK_KEY_BackSpace ||
                          (event->keyval == GDK_KEY_z && event->state & GDK_CONTROL_MASK);

  if (undoes)
    undo(self);
  return undoes;
}

static void responded(Window *self, int response) {
  self->response = response;
}

static GtkWidget *controls_new(Window *self) {
  GtkWidget *bar = gc_hbox_new(6), *modes = gtk_combo_box_text_new();

  self->undo =
      gc_box_add(bar, gc_text_button_new(_("_Undo Click"), _("Take back the last click or box"),
                                         G_CALLBACK(undo), self));
  self->next = gc_box_add(
      bar, gc_text_button_new(
               _("_Next Reading"),
               _("The model has three guesses at what you mean, such as a part or the whole"),
               G_CALLBACK(next_reading), self));
  self->counter = gc_box_add(bar, gtk_label_new(NULL));
  gc_box_fill(bar, gc_hbox_new(0));
  for (const GcChoice *mode = gc_select_modes; mode->name; mode++)
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(modes), _(mode->label));
  gtk_combo_box_set_active(GTK_COMBO_BOX(modes), self->mode);
  g_signal_connect_swapped(modes, "changed", G_CALLBACK(mode_changed), self);
  gc_box_add(bar, g_object_new(GTK_TYPE_LABEL, "label", _("OK _will:"), "use-underline", TRUE,
                               "mnemonic-widget", modes, NULL));
  gc_box_add(bar, modes);
  return bar;
}

static void build(Window *self) {
  const GcProcedure *procedure = &gc_select_object_procedure;
  const char *hint = _("Click on the object, or drag a box round it. Further clicks add to it. "
                       "Right-click, or Ctrl-click, on what does not belong.");
  g_autofree char *help = g_markup_printf_escaped(
      "%s\n\n%s", hint,
      _("OK fits the outline to the picture's own edges, at its full size. A selection that was "
        "there when the window opened serves as a box; Undo Click takes that away."));
  GtkWidget *box = gc_pad(gc_vbox_new(6), 12);

  self->window = gc_ui_dialog_new(procedure->name, _(procedure->label), help);
  gimp_dialog_add_buttons(GIMP_DIALOG(self->window), _("_Cancel"), GTK_RESPONSE_CANCEL, _("_OK"),
                          GTK_RESPONSE_OK, NULL);
  gtk_dialog_set_response_sensitive(GTK_DIALOG(self->window), GTK_RESPONSE_OK, FALSE);
  gc_box_fill(gtk_dialog_get_content_area(GTK_DIALOG(self->window)), box);
  gc_box_add(box, gc_wrapped_label_new(hint, HINT_WIDTH));
  self->canvas = gc_object_canvas_new(self->marks, (GcListener){marks_changed, self});
  gc_box_fill(box, gc_object_canvas_get_widget(self->canvas));
  self->bar = gc_box_add(box, gc_progress_bar_new(_("Looking at the picture")));
  gc_box_add(box, controls_new(self));
  self->device = gc_box_add(box, gc_ui_device_label_new());
  self->notice = gc_box_add(box, gc_notice_new());
  g_signal_connect_swapped(self->window, "response", G_CALLBACK(responded), self);
  g_signal_connect_swapped(self->window, "key-press-event", G_CALLBACK(on_key), self);
  g_signal_connect(self->window, "delete-event", G_CALLBACK(gtk_true), NULL);
  gtk_widget_show_all(box);
  gtk_widget_show(self->window);
}

static void mark_rough_box(Window *self) {
  const GcSource *layer = gc_drawable_source(self->selector->drawable);
  const GcRect box = gc_selector_rough_box(self->selector);
  const double width = layer->width, height = layer->height;
  const GcMark mark = {GC_MARK_BOX, box.x / width, box.y / height, box.w / width, box.h / height};

  self->has_rough_box = box.w > 0;
  if (self->has_rough_box)
    g_array_append_val(self->marks, mark);
}

static gboolean run(Window *self, GError **error) {
  if (!show_picture(self, error) || !look_at_layer(self, error))
    return FALSE;
  /* The bar keeps its room, so that the picture does not move under the pointer. */
  gtk_widget_set_child_visible(self->bar, FALSE);
  while (!is_closing(self) && (self->is_due || !self->response || !self->has_mask)) {
    if (self->is_due && !gtk_events_pending())
      update(self);
    else
      gtk_main_iteration();
    if (!self->is_due && !self->has_mask && !is_closing(self))
      self->response = 0;
  }
  return is_closing(self) ? gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"))
                          : set_marks(self, gc_drawable_source(self->selector->drawable), error);
}

gboolean gc_select_window_run(GcSelector *selector, GError **error) {
  g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(GcMark));
  Window self = {selector, marks, .is_due = TRUE};

  gc_ui_init();
  if (!gc_model_dialog_run(&gc_sam_model))
    return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
  if (!gc_selector_check(selector, error))
    return FALSE;
  mark_rough_box(&self);
  build(&self);

  const gboolean accepted = run(&self, error);

  gtk_widget_destroy(self.window);
  gdk_display_flush(gdk_display_get_default());
  gc_renderer_free(self.whole);
  g_free(self.small_pixels);
  return accepted;
}
