#include "plugin/ui/preview/object-canvas.h"

#include <math.h>

enum { WIDTH = 760, HEIGHT = 520, DOT_RADIUS = 7, LEAST_DRAG = 6 };

struct GcObjectCanvas {
  GtkWidget *area;
  GArray *marks;
  GcListener listener;
  GdkPixbuf *picture;    /* NULL until it has been read */
  cairo_surface_t *veil; /* over all that is not the object; may be NULL */
  gboolean is_pressed;
  GcMark pressed, dragged; /* where the button went down, and the mark that letting go makes */
};

static void canvas_free(gpointer data) {
  GcObjectCanvas *canvas = data;

  g_clear_object(&canvas->picture);
  cairo_surface_destroy(canvas->veil);
  g_free(canvas);
}

/* Where the picture lies in the widget. */
static cairo_rectangle_t find_place(const GcObjectCanvas *canvas) {
  const double width = gdk_pixbuf_get_width(canvas->picture);
  const double height = gdk_pixbuf_get_height(canvas->picture);
  GtkAllocation room;

  gtk_widget_get_allocation(canvas->area, &room);

  const double scale = MIN(room.width / width, room.height / height);

  return (cairo_rectangle_t){floor((room.width - width * scale) / 2),
                             floor((room.height - height * scale) / 2), width * scale,
                             height * scale};
}

const GcMark *gc_marks_find_box(const GArray *marks) {
  for (guint i = marks->len; i-- > 0;)
    if (g_array_index(marks, GcMark, i).kind == GC_MARK_BOX)
      return &g_array_index(marks, GcMark, i);
  return NULL;
}

static void draw_picture(const GcObjectCanvas *canvas, cairo_t *cr, cairo_rectangle_t place) {
  const double scale = place.width / gdk_pixbuf_get_width(canvas->picture);
  cairo_pattern_t *checks = gc_checks_new(cr);

  cairo_save(cr);
  cairo_rectangle(cr, place.x, place.y, place.width, place.height);
  cairo_clip(cr);
  cairo_set_source(cr, checks);
  cairo_pattern_destroy(checks);
  cairo_paint(cr);
  cairo_translate(cr, place.x, place.y);
  cairo_scale(cr, scale, scale);
  gdk_cairo_set_source_pixbuf(cr, canvas->picture, 0, 0);
  cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_PAD);
  cairo_paint(cr);
  cairo_set_source_rgba(cr, 0.1, 0.15, 0.55, 0.7);
  if (canvas->veil)
    cairo_mask_surface(cr, canvas->veil, 0, 0);
  cairo_restore(cr);
}

/* A plus or a minus tells the dots apart for those who cannot tell their colours. */
static void draw_mark(cairo_t *cr, cairo_rectangle_t place, const GcMark *mark) {
  const double x = place.x + mark->x * place.width, y = place.y + mark->y * place.height;
  const gboolean is_on = mark->kind == GC_MARK_ON;

  cairo_new_path(cr);
  if (mark->kind == GC_MARK_BOX) {
    cairo_rectangle(cr, x, y, mark->w * place.width, mark->h * place.height);
    cairo_set_source_rgba(cr, 0, 0, 0, 0.6);
    cairo_set_line_width(cr, 3.5);
    cairo_stroke_preserve(cr);
  } else {
    cairo_arc(cr, x, y, DOT_RADIUS, 0, 2 * G_PI);
    cairo_set_source_rgb(cr, is_on ? 0.1 : 0.8, is_on ? 0.6 : 0.1, 0.15);
    cairo_fill_preserve(cr);
    cairo_move_to(cr, x - 4, y);
    cairo_rel_line_to(cr, 8, 0);
    cairo_move_to(cr, x, y - 4);
    cairo_rel_line_to(cr, 0, is_on ? 8 : 0);
  }
  cairo_set_source_rgb(cr, 1, 1, 1);
  cairo_set_line_width(cr, 1.5);
  cairo_stroke(cr);
}

static void draw(G_GNUC_UNUSED GtkWidget *area, cairo_t *cr, gpointer data) {
  const GcObjectCanvas *canvas = data;
  const gboolean is_boxing = canvas->is_pressed && canvas->dragged.kind == GC_MARK_BOX;
  const GcMark *box = is_boxing ? &canvas->dragged : gc_marks_find_box(canvas->marks);

  if (!canvas->picture)
    return;

  const cairo_rectangle_t place = find_place(canvas);

  draw_picture(canvas, cr, place);
  if (box)
    draw_mark(cr, place, box);
  for (guint i = 0; i < canvas->marks->len; i++)
    if (g_array_index(canvas->marks, GcMark, i).kind != GC_MARK_BOX)
      draw_mark(cr, place, &g_array_index(canvas->marks, GcMark, i));
}

/* A box may start beside the picture. */
static gboolean pressed(GcObjectCanvas *canvas, const GdkEventButton *event) {
  if (!canvas->picture || event->type != GDK_BUTTON_PRESS)
    return TRUE;

  const cairo_rectangle_t place = find_place(canvas);
  const gboolean takes_away = event->button != 1 || event->state & GDK_CONTROL_MASK;

  canvas->is_pressed = TRUE;
  canvas->dragged = canvas->pressed = (GcMark){.kind = takes_away ? GC_MARK_AWAY : GC_MARK_ON,
                                               .x = (event->x - place.x) / place.width,
                                               .y = (event->y - place.y) / place.height};
  return TRUE;
}

static gboolean moved(GcObjectCanvas *canvas, const GdkEventMotion *event) {
  if (!canvas->is_pressed || canvas->pressed.kind != GC_MARK_ON)
    return TRUE;

  const cairo_rectangle_t place = find_place(canvas);
  const double x0 = CLAMP(canvas->pressed.x, 0, 1), y0 = CLAMP(canvas->pressed.y, 0, 1);
  const double x1 = CLAMP((event->x - place.x) / place.width, 0, 1);
  const double y1 = CLAMP((event->y - place.y) / place.height, 0, 1);
  const GcMark box = {GC_MARK_BOX, MIN(x0, x1), MIN(y0, y1), fabs(x1 - x0), fabs(y1 - y0)};

  canvas->dragged =
      MIN(box.w * place.width, box.h * place.height) >= LEAST_DRAG ? box : canvas->pressed;
  gtk_widget_queue_draw(canvas->area);
  return TRUE;
}

static gboolean released(GcObjectCanvas *canvas) {
  const GcMark mark = canvas->dragged;
  const gboolean counts =
      canvas->is_pressed && mark.x >= 0 && mark.x <= 1 && mark.y >= 0 && mark.y <= 1;

  canvas->is_pressed = FALSE;
  gtk_widget_queue_draw(canvas->area);
  if (counts) {
    g_array_append_val(canvas->marks, mark);
    gc_notify(canvas->listener);
  }
  return TRUE;
}

GcObjectCanvas *gc_object_canvas_new(GArray *marks, GcListener listener) {
  GcObjectCanvas *canvas = g_new(GcObjectCanvas, 1);

  *canvas = (GcObjectCanvas){gtk_drawing_area_new(), marks, .listener = listener};
  gtk_widget_set_size_request(canvas->area, WIDTH, HEIGHT);
  gtk_widget_add_events(canvas->area,
                        GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK | GDK_BUTTON_MOTION_MASK);
  gc_widget_on_draw(canvas->area, draw, canvas);
  g_signal_connect_swapped(canvas->area, "button-press-event", G_CALLBACK(pressed), canvas);
  g_signal_connect_swapped(canvas->area, "motion-notify-event", G_CALLBACK(moved), canvas);
  g_signal_connect_swapped(canvas->area, "button-release-event", G_CALLBACK(released), canvas);
  g_object_set_data_full(G_OBJECT(canvas->area), "gc-object-canvas", canvas, canvas_free);
  return canvas;
}

GtkWidget *gc_object_canvas_get_widget(const GcObjectCanvas *canvas) {
  return canvas->area;
}

void gc_object_canvas_set_picture(GcObjectCanvas *canvas, const GcFrame *frame, GcObject item) {
  g_autoptr(GObject) transform = (GObject *)gc_monitor_transform_new(canvas->area, item);

  g_clear_object(&canvas->picture);
  canvas->picture = gc_frame_to_pixbuf(frame, (GimpColorTransform *)transform);
  gtk_widget_queue_draw(canvas->area);
}

void gc_object_canvas_set_mask(GcObjectCanvas *canvas, const guint8 *levels) {
  g_clear_pointer(&canvas->veil, cairo_surface_destroy);
  gtk_widget_queue_draw(canvas->area);
  if (!levels)
    return;

  const int width = gdk_pixbuf_get_width(canvas->picture);
  const int height = gdk_pixbuf_get_height(canvas->picture);

  canvas->veil = cairo_image_surface_create(CAIRO_FORMAT_A8, width, height);

  guint8 *row = cairo_image_surface_get_data(canvas->veil);

  for (int y = 0; y < height; y++, row += cairo_image_surface_get_stride(canvas->veil))
    for (int x = 0; x < width; x++)
      row[x] = G_MAXUINT8 - *levels++;
  cairo_surface_mark_dirty(canvas->veil);
}
