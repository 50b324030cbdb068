#include "plugin/ui/preview/navigator.h"

#include <glib/gi18n-lib.h>

enum { SIDE = 220 };

typedef struct {
  GcObject item;
  GcCanvas *canvas;
  GtkWidget *popup; /* NULL unless the button is down */
  GdkRectangle rect;
  double scale_x, scale_y;
  double pointer_x, pointer_y; /* on the screen */
} Navigator;

static double layer_side(const Navigator *navigator, GtkOrientation axis) {
  return gtk_adjustment_get_upper(gc_canvas_get_adjustment(navigator->canvas, axis));
}

static void draw_view(G_GNUC_UNUSED GtkWidget *image, cairo_t *cr, gpointer data) {
  const Navigator *navigator = data;
  GcRect area = gc_canvas_get_view(navigator->canvas).area;

  cairo_rectangle(cr, (int)(area.x * navigator->scale_x) + 0.5,
                  (int)(area.y * navigator->scale_y) + 0.5, (int)(area.w * navigator->scale_x),
                  (int)(area.h * navigator->scale_y));
  cairo_set_line_width(cr, 3);
  cairo_stroke_preserve(cr);
  cairo_set_source_rgb(cr, 1, 1, 1);
  cairo_set_line_width(cr, 1);
  cairo_stroke(cr);
}

/* Puts the visible area under the pointer, so that nothing jumps, unless the screen ends there. */
static void move_popup(Navigator *navigator, GtkWidget *button, const GdkEventButton *event) {
  GdkRectangle monitor = gc_widget_get_monitor(button), *rect = &navigator->rect;
  GcRect area = gc_canvas_get_view(navigator->canvas).area;
  int x = (int)(event->x_root - (area.x + area.w / 2.0) * navigator->scale_x);
  int y = (int)(event->y_root - (area.y + area.h / 2.0) * navigator->scale_y);

  rect->x = CLAMP(x, monitor.x, monitor.x + monitor.width - rect->width);
  rect->y = CLAMP(y, monitor.y, monitor.y + monitor.height - rect->height);
  gtk_window_set_screen(GTK_WINDOW(navigator->popup), gtk_widget_get_screen(button));
  gtk_window_move(GTK_WINDOW(navigator->popup), rect->x, rect->y);
}

static gboolean pressed(GtkWidget *button, const GdkEventButton *event, Navigator *navigator) {
  if (navigator->popup || !gimp_item_is_valid(navigator->item))
    return TRUE;

  g_autoptr(GdkPixbuf) thumbnail =
      gimp_drawable_get_thumbnail(navigator->item, SIDE, SIDE, GIMP_PIXBUF_SMALL_CHECKS);
  if (!thumbnail)
    return TRUE;

  GtkWidget *image = gtk_image_new_from_pixbuf(thumbnail);
  navigator->rect.width = gdk_pixbuf_get_width(thumbnail);
  navigator->rect.height = gdk_pixbuf_get_height(thumbnail);
  navigator->scale_x = navigator->rect.width / layer_side(navigator, GTK_ORIENTATION_HORIZONTAL);
  navigator->scale_y = navigator->rect.height / layer_side(navigator, GTK_ORIENTATION_VERTICAL);
  navigator->popup = g_object_new(GTK_TYPE_WINDOW, "type", GTK_WINDOW_POPUP, "child", image, NULL);
  gc_widget_on_draw(image, draw_view, navigator);
  navigator->pointer_x = event->x_root;
  navigator->pointer_y = event->y_root;
  move_popup(navigator, button, event);
  gtk_widget_show_all(navigator->popup);
  return TRUE;
}

/* The press has grabbed the pointer for the button, so that is where these events go. */
static gboolean moved(Navigator *navigator, const GdkEvent *event) {
  double x, y;

  if (!navigator->popup || !gdk_event_get_root_coords(event, &x, &y) ||
      (x == navigator->pointer_x && y == navigator->pointer_y))
    return FALSE;
  navigator->pointer_x = x;
  navigator->pointer_y = y;
  gc_canvas_centre_on(navigator->canvas,
                      (GcRect){(int)((x - navigator->rect.x) / navigator->scale_x),
                               (int)((y - navigator->rect.y) / navigator->scale_y), 0, 0});
  gtk_widget_queue_draw(navigator->popup);
  return TRUE;
}

static void close_popup(Navigator *navigator) {
  g_clear_pointer(&navigator->popup, gtk_widget_destroy);
}

/* GTK thins out the motion over a widget with a tooltip, so the last move may show only here. */
static gboolean released(Navigator *navigator, const GdkEvent *event) {
  moved(navigator, event);
  close_popup(navigator);
  return TRUE;
}

GtkWidget *gc_navigator_new(GcObject item, GcCanvas *canvas) {
  Navigator *navigator = g_new(Navigator, 1);
  GtkWidget *button = g_object_new(
      GTK_TYPE_EVENT_BOX, "child",
      gtk_image_new_from_icon_name(GIMP_ICON_DIALOG_NAVIGATION, GTK_ICON_SIZE_MENU), "tooltip-text",
      _("Hold down to move about the whole layer"), "events", GDK_BUTTON_MOTION_MASK, NULL);

  *navigator = (Navigator){.item = item, .canvas = canvas};
  g_signal_connect(button, "button-press-event", G_CALLBACK(pressed), navigator);
  g_signal_connect_swapped(button, "motion-notify-event", G_CALLBACK(moved), navigator);
  g_signal_connect_swapped(button, "button-release-event", G_CALLBACK(released), navigator);
  g_signal_connect_swapped(button, "unmap", G_CALLBACK(close_popup), navigator);
  g_object_set_data_full(G_OBJECT(button), "gc-navigator", navigator, g_free);
  return button;
}
