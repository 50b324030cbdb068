#include "plugin/ui/preview/canvas.h"

#include <gdk/gdkkeysyms.h>
#include <glib/gi18n-lib.h>
#include <math.h>

enum { MIN_WIDTH = 420, MIN_HEIGHT = 360, GRIP = 9, TAG_MARGIN = 6, BAR_HEIGHT = 4 };
enum { X = GTK_ORIENTATION_HORIZONTAL, Y = GTK_ORIENTATION_VERTICAL };

/* One pixel for a tile is as far as a GcViewport goes. */
enum { MIN_ZOOM = -7 };
G_STATIC_ASSERT(1 << -MIN_ZOOM == GC_TILE);

typedef enum { IDLE, PANNING, DIVIDING } Drag;

typedef struct {
  GdkPixbuf *pixbuf; /* NULL while there is none */
  GcViewport view;
} Picture;

struct GcCanvas {
  GtkWidget *area;
  GcListener listener;
  GtkAdjustment *adjustments[2];
  int size[2], window[2]; /* the sizes of the layer and of the widget */
  int zoom;
  Picture pictures[2];
  gboolean split, updating;
  double divider; /* as a fraction of the visible width */
  double progress;
  Drag drag;
  double grabbed[2]; /* the pointer's position plus the scroll, in screen pixels */
};

static void canvas_free(gpointer data) {
  GcCanvas *canvas = data;

  for (int i = 0; i < 2; i++) {
    g_signal_handlers_disconnect_by_data(canvas->adjustments[i], canvas);
    g_object_unref(canvas->adjustments[i]);
    g_clear_object(&canvas->pictures[i].pixbuf);
  }
  g_free(canvas);
}

static double scale_of(const GcCanvas *canvas) {
  return ldexp(1, canvas->zoom);
}

/* The screen pixels that the layer covers, and how many of them are visible. */
static int extent(const GcCanvas *canvas, int axis) {
  return (int)ceil(canvas->size[axis] * scale_of(canvas));
}

static int visible(const GcCanvas *canvas, int axis) {
  return MIN(extent(canvas, axis), canvas->window[axis]);
}

static int margin(const GcCanvas *canvas, int axis) {
  return (canvas->window[axis] - visible(canvas, axis)) / 2;
}

/* In whole screen pixels, so that frames are never resampled. */
static int scrolled(const GcCanvas *canvas, int axis) {
  int distance = (int)ceil(gtk_adjustment_get_value(canvas->adjustments[axis]) * scale_of(canvas));

  return CLAMP(distance, 0, extent(canvas, axis) - visible(canvas, axis));
}

static int divider_x(const GcCanvas *canvas) {
  return margin(canvas, X) + (int)lround(canvas->divider * visible(canvas, X));
}

static void view_changed(GcCanvas *canvas) {
  if (canvas->updating)
    return;
  gtk_widget_queue_draw(canvas->area);
  gc_notify(canvas->listener);
}

static void scroll_to(const GcCanvas *canvas, int axis, double value) {
  GtkAdjustment *adjustment = canvas->adjustments[axis];
  double last = canvas->size[axis] - gtk_adjustment_get_page_size(adjustment);

  gtk_adjustment_set_value(adjustment, CLAMP(value, 0, last));
}

/* Brings the layer's point @at to the widget's point @to, under the present size and zoom. */
static void arrange(GcCanvas *canvas, const double at[2], const double to[2]) {
  canvas->updating = TRUE;
  for (int axis = X; axis <= Y; axis++) {
    double page = fmin(canvas->window[axis] / scale_of(canvas), canvas->size[axis]);

    gtk_adjustment_configure(canvas->adjustments[axis], 0, 0, canvas->size[axis], page / 10,
                             page * 0.9, page);
    scroll_to(canvas, axis, at[axis] - to[axis] / scale_of(canvas));
  }
  canvas->updating = FALSE;
  view_changed(canvas);
}

static double layer_point(const GcCanvas *canvas, int axis, double position) {
  return gtk_adjustment_get_value(canvas->adjustments[axis]) +
         (position - margin(canvas, axis)) / scale_of(canvas);
}

static void zoom_about(GcCanvas *canvas, int zoom, double x, double y) {
  double at[] = {layer_point(canvas, X, x), layer_point(canvas, Y, y)};

  canvas->zoom = CLAMP(zoom, gc_canvas_get_min_zoom(canvas), GC_MAX_ZOOM);
  arrange(canvas, at, (double[]){x, y});
}

static void allocated(GcCanvas *canvas, const GtkAllocation *allocation) {
  double at[] = {layer_point(canvas, X, canvas->window[X] / 2.0),
                 layer_point(canvas, Y, canvas->window[Y] / 2.0)};

  canvas->window[X] = allocation->width;
  canvas->window[Y] = allocation->height;
  arrange(canvas, at, (double[]){canvas->window[X] / 2.0, canvas->window[Y] / 2.0});
}

/* A picture of an earlier view is drawn where it belongs, until the new one comes. */
static void draw_picture(const GcCanvas *canvas, cairo_t *cr, const Picture *picture) {
  if (!picture->pixbuf)
    return;

  double scale = scale_of(canvas);
  cairo_pattern_t *checks = gc_checks_new(cr);

  cairo_save(cr);
  cairo_set_source(cr, checks);
  cairo_pattern_destroy(checks);
  cairo_translate(cr, margin(canvas, X) - scrolled(canvas, X) + picture->view.area.x * scale,
                  margin(canvas, Y) - scrolled(canvas, Y) + picture->view.area.y * scale);
  cairo_scale(cr, scale * picture->view.shrink, scale * picture->view.shrink);
  cairo_rectangle(cr, 0, 0, gdk_pixbuf_get_width(picture->pixbuf),
                  gdk_pixbuf_get_height(picture->pixbuf));
  cairo_fill_preserve(cr);
  gdk_cairo_set_source_pixbuf(cr, picture->pixbuf, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
  cairo_fill(cr);
  cairo_restore(cr);
}

static void draw_tag(const GcCanvas *canvas, cairo_t *cr, GcSide side) {
  g_autoptr(PangoLayout) layout =
      gtk_widget_create_pango_layout(canvas->area, side == GC_BEFORE ? _("Before") : _("After"));
  int width, height;

  pango_layout_get_pixel_size(layout, &width, &height);
  int x = divider_x(canvas) + (side == GC_BEFORE ? -width - 2 * TAG_MARGIN : 2 * TAG_MARGIN);
  cairo_set_source_rgba(cr, 0, 0, 0, 0.6);
  cairo_rectangle(cr, x - TAG_MARGIN, TAG_MARGIN, width + 2 * TAG_MARGIN, height + 4);
  cairo_fill(cr);
  cairo_set_source_rgb(cr, 1, 1, 1);
  cairo_move_to(cr, x, TAG_MARGIN + 2);
  pango_cairo_show_layout(cr, layout);
  cairo_new_path(cr);
}

static void draw_divider(const GcCanvas *canvas, cairo_t *cr) {
  double x = divider_x(canvas) + 0.5, y = canvas->window[Y] / 2.0;

  draw_tag(canvas, cr, GC_BEFORE);
  draw_tag(canvas, cr, GC_AFTER);
  cairo_move_to(cr, x, 0);
  cairo_line_to(cr, x, canvas->window[Y]);
  for (int sign = -1; sign <= 1; sign += 2) {
    cairo_move_to(cr, x + sign * 4, y - 5);
    cairo_line_to(cr, x + sign * (GRIP + 1), y);
    cairo_line_to(cr, x + sign * 4, y + 5);
    cairo_close_path(cr);
  }
  cairo_set_source_rgba(cr, 0, 0, 0, 0.6);
  cairo_set_line_width(cr, 3);
  cairo_stroke_preserve(cr);
  cairo_set_source_rgb(cr, 1, 1, 1);
  cairo_set_line_width(cr, 1);
  cairo_stroke_preserve(cr);
  cairo_fill(cr);
}

static void draw_progress(const GcCanvas *canvas, cairo_t *cr) {
  cairo_set_source_rgb(cr, 0.15, 0.15, 0.15);
  cairo_rectangle(cr, 0, canvas->window[Y], canvas->window[X], -BAR_HEIGHT);
  cairo_fill(cr);
  cairo_set_source_rgb(cr, 0.35, 0.65, 1);
  cairo_rectangle(cr, 0, canvas->window[Y], canvas->window[X] * fmax(canvas->progress, 0.02),
                  -BAR_HEIGHT);
  cairo_fill(cr);
}

static void draw(G_GNUC_UNUSED GtkWidget *area, cairo_t *cr, gpointer data) {
  const GcCanvas *canvas = data;

  draw_picture(canvas, cr, &canvas->pictures[GC_BEFORE]);
  cairo_save(cr);
  cairo_rectangle(cr, canvas->split ? divider_x(canvas) : 0, 0, canvas->window[X],
                  canvas->window[Y]);
  cairo_clip(cr);
  draw_picture(canvas, cr, &canvas->pictures[GC_AFTER]);
  cairo_restore(cr);
  if (canvas->split)
    draw_divider(canvas, cr);
  if (canvas->progress >= 0)
    draw_progress(canvas, cr);
}

static Drag drag_at(const GcCanvas *canvas, double x) {
  if (canvas->split && fabs(x - divider_x(canvas)) <= GRIP)
    return DIVIDING;
  return extent(canvas, X) > canvas->window[X] || extent(canvas, Y) > canvas->window[Y] ? PANNING
                                                                                        : IDLE;
}

static void show_cursor(const GcCanvas *canvas, Drag drag) {
  static const GdkCursorType types[] = {
      [IDLE] = GDK_LEFT_PTR, [PANNING] = GDK_FLEUR, [DIVIDING] = GDK_SB_H_DOUBLE_ARROW};
  GdkCursor *cursor = gdk_cursor_new_for_display(gtk_widget_get_display(canvas->area), types[drag]);

  gdk_window_set_cursor(gtk_widget_get_window(canvas->area), cursor);
#if GC_GIMP3
  g_object_unref(cursor);
#else
  gdk_cursor_unref(cursor);
#endif
}

static gboolean pressed(GcCanvas *canvas, const GdkEventButton *event) {
  gtk_widget_grab_focus(canvas->area);
  if (event->type == GDK_2BUTTON_PRESS) {
    canvas->drag = IDLE;
    zoom_about(canvas, canvas->zoom == 0 ? MIN_ZOOM : 0, event->x, event->y);
    return TRUE;
  }
  canvas->drag = event->button == 1 ? drag_at(canvas, event->x) : PANNING;
  canvas->grabbed[X] = event->x + scrolled(canvas, X);
  canvas->grabbed[Y] = event->y + scrolled(canvas, Y);
  return TRUE;
}

static gboolean released(GcCanvas *canvas) {
  canvas->drag = IDLE;
  return TRUE;
}

static gboolean moved(GcCanvas *canvas, const GdkEventMotion *event) {
  if (canvas->drag == DIVIDING) {
    canvas->divider = CLAMP((event->x - margin(canvas, X)) / visible(canvas, X), 0, 1);
    gtk_widget_queue_draw(canvas->area);
  } else if (canvas->drag == PANNING) {
    scroll_to(canvas, X, (canvas->grabbed[X] - event->x) / scale_of(canvas));
    scroll_to(canvas, Y, (canvas->grabbed[Y] - event->y) / scale_of(canvas));
  } else {
    show_cursor(canvas, drag_at(canvas, event->x));
  }
  return TRUE;
}

static void step(const GcCanvas *canvas, int axis, int steps) {
  GtkAdjustment *adjustment = canvas->adjustments[axis];

  scroll_to(canvas, axis,
            gtk_adjustment_get_value(adjustment) +
                steps * gtk_adjustment_get_step_increment(adjustment));
}

/* The wheel and the keys do what they do on GIMP's canvas. */
static gboolean on_scroll(GcCanvas *canvas, const GdkEventScroll *event) {
  gboolean back = event->direction == GDK_SCROLL_UP || event->direction == GDK_SCROLL_LEFT;
  gboolean sideways = event->direction == GDK_SCROLL_LEFT || event->direction == GDK_SCROLL_RIGHT;

  if (event->state & GDK_CONTROL_MASK)
    zoom_about(canvas, canvas->zoom + (back ? 1 : -1), event->x, event->y);
  else
    step(canvas, sideways || event->state & GDK_SHIFT_MASK ? X : Y, back ? -1 : 1);
  return TRUE;
}

static gboolean on_key(GcCanvas *canvas, const GdkEventKey *event) {
  guint key = event->keyval, character = gdk_keyval_to_unicode(key);

  if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    step(canvas, X, key == GDK_KEY_Left ? -1 : 1);
  else if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    step(canvas, Y, key == GDK_KEY_Up ? -1 : 1);
  else if (character == '+' || character == '-')
    gc_canvas_set_zoom(canvas, canvas->zoom + (character == '+' ? 1 : -1));
  else if (character == '1')
    gc_canvas_set_zoom(canvas, 0);
  else
    return FALSE;
  return TRUE;
}

GcCanvas *gc_canvas_new(GcListener listener) {
  GcCanvas *canvas = g_new(GcCanvas, 1);

  *canvas = (GcCanvas){.area = gtk_drawing_area_new(),
                       .listener = listener,
                       .window = {1, 1},
                       .divider = 0.5,
                       .progress = -1};
  for (int axis = X; axis <= Y; axis++) {
    canvas->adjustments[axis] =
        g_object_ref_sink(GTK_ADJUSTMENT(gtk_adjustment_new(0, 0, 0, 0, 0, 0)));
    g_signal_connect_swapped(canvas->adjustments[axis], "value-changed", G_CALLBACK(view_changed),
                             canvas);
  }
  gtk_widget_set_size_request(canvas->area, MIN_WIDTH, MIN_HEIGHT);
  gtk_widget_set_can_focus(canvas->area, TRUE);
  gtk_widget_add_events(canvas->area, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                          GDK_POINTER_MOTION_MASK | GDK_SCROLL_MASK);
  g_signal_connect_swapped(canvas->area, "size-allocate", G_CALLBACK(allocated), canvas);
  gc_widget_on_draw(canvas->area, draw, canvas);
  g_signal_connect_swapped(canvas->area, "button-press-event", G_CALLBACK(pressed), canvas);
  g_signal_connect_swapped(canvas->area, "button-release-event", G_CALLBACK(released), canvas);
  g_signal_connect_swapped(canvas->area, "motion-notify-event", G_CALLBACK(moved), canvas);
  g_signal_connect_swapped(canvas->area, "scroll-event", G_CALLBACK(on_scroll), canvas);
  g_signal_connect_swapped(canvas->area, "key-press-event", G_CALLBACK(on_key), canvas);
  g_object_set_data_full(G_OBJECT(canvas->area), "gc-canvas", canvas, canvas_free);
  return canvas;
}

GtkWidget *gc_canvas_get_widget(const GcCanvas *canvas) {
  return canvas->area;
}

GtkAdjustment *gc_canvas_get_adjustment(const GcCanvas *canvas, GtkOrientation axis) {
  return canvas->adjustments[axis];
}

GcViewport gc_canvas_get_view(const GcCanvas *canvas) {
  double scale = scale_of(canvas);
  int start[2], end[2];

  for (int axis = X; axis <= Y; axis++) {
    start[axis] = (int)floor(scrolled(canvas, axis) / scale);
    end[axis] = (int)fmin(ceil((scrolled(canvas, axis) + visible(canvas, axis)) / scale),
                          canvas->size[axis]);
  }
  return (GcViewport){{start[X], start[Y], end[X] - start[X], end[Y] - start[Y]},
                      1 << MAX(-canvas->zoom, 0)};
}

void gc_canvas_set_size(GcCanvas *canvas, int width, int height) {
  if (width == canvas->size[X] && height == canvas->size[Y])
    return;
  canvas->size[X] = width;
  canvas->size[Y] = height;
  gc_canvas_set_frame(canvas, GC_AFTER, NULL, NULL);
  gc_canvas_centre_on(canvas, (GcRect){0, 0, width, height});
}

void gc_canvas_centre_on(GcCanvas *canvas, GcRect rect) {
  arrange(canvas, (double[]){rect.x + rect.w / 2.0, rect.y + rect.h / 2.0},
          (double[]){canvas->window[X] / 2.0, canvas->window[Y] / 2.0});
}

int gc_canvas_get_zoom(const GcCanvas *canvas) {
  return canvas->zoom;
}

void gc_canvas_set_zoom(GcCanvas *canvas, int zoom) {
  zoom_about(canvas, zoom, canvas->window[X] / 2.0, canvas->window[Y] / 2.0);
}

int gc_canvas_get_min_zoom(const GcCanvas *canvas) {
  int zoom = 0;

  while (zoom > MIN_ZOOM && (ldexp(canvas->size[X], zoom) > canvas->window[X] ||
                             ldexp(canvas->size[Y], zoom) > canvas->window[Y]))
    zoom--;
  return zoom;
}

void gc_canvas_set_frame(GcCanvas *canvas, GcSide side, const GcFrame *frame,
                         GimpColorTransform *transform) {
  Picture *picture = &canvas->pictures[side];

  g_clear_object(&picture->pixbuf);
  gtk_widget_queue_draw(canvas->area);
  if (!frame)
    return;
  picture->pixbuf = gc_frame_to_pixbuf(frame, transform);
  picture->view = frame->view;
}

void gc_canvas_set_split(GcCanvas *canvas, gboolean split) {
  canvas->split = split;
  gtk_widget_queue_draw(canvas->area);
}

void gc_canvas_set_progress(GcCanvas *canvas, double progress) {
  if (progress != canvas->progress)
    gtk_widget_queue_draw(canvas->area);
  canvas->progress = progress;
}
