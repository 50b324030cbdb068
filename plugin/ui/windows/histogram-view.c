#include "plugin/ui/windows/histogram-view.h"

#include <math.h>

enum { MIN_WIDTH = 512, MIN_HEIGHT = 200, RAMP_HEIGHT = 12, NO_DRAG = -1 };

typedef struct {
  const GcHistogram *histogram;
  const GcPlot *plot;
  GtkAdjustment *first, *last;
  int anchor; /* the x where the drag began */
} View;

static GtkAllocation size_of(GtkWidget *widget) {
  GtkAllocation size;

  gtk_widget_get_allocation(widget, &size);
  return size;
}

static void draw_range(cairo_t *cr, cairo_rectangle_t box, const View *view, const double ink[3]) {
  double first = gtk_adjustment_get_value(view->first);
  double end = gtk_adjustment_get_value(view->last) + 1;
  double left = floor(box.width * first / view->histogram->bins);
  double right = ceil(box.width * end / view->histogram->bins);

  if (first == 0 && end == view->histogram->bins)
    return;
  cairo_save(cr);
  cairo_rectangle(cr, left, 0, right - left, box.height);
  cairo_clip(cr);
  cairo_set_source_rgb(cr, ink[0], ink[1], ink[2]);
  cairo_paint_with_alpha(cr, 0.25);
  cairo_rectangle(cr, left, 0, 1, box.height);
  cairo_rectangle(cr, right - 1, 0, 1, box.height);
  cairo_fill(cr);
  cairo_restore(cr);
}

static void draw(GtkWidget *widget, cairo_t *cr, gpointer data) {
  const View *view = data;
  GtkAllocation size = size_of(widget);
  cairo_rectangle_t box = {0, 0, size.width, size.height - RAMP_HEIGHT};
  double text[3], base[3];

  gc_widget_get_field_colours(widget, text, base);
  cairo_set_source_rgb(cr, base[0], base[1], base[2]);
  cairo_paint(cr);
  draw_range(cr, box, view, text);
  gc_plot_draw_bars(cr, box, view->histogram, view->plot, (GcInk){text[0], text[1], text[2]});
  gc_plot_draw_ramp(cr, (cairo_rectangle_t){0, box.height + 2, box.width, RAMP_HEIGHT - 2},
                    view->plot);
}

/* The first bin under the column of pixels at @x, or the last bin if @last. */
static int bin_at(GtkWidget *widget, const View *view, double x, gboolean last) {
  double per_pixel = (double)view->histogram->bins / size_of(widget).width;
  double bin = last ? ceil((floor(x) + 1) * per_pixel) - 1 : floor(floor(x) * per_pixel);

  return (int)CLAMP(bin, 0, view->histogram->bins - 1);
}

static void select_bins(const View *view, int first, int last) {
  gtk_adjustment_set_value(view->first, first);
  gtk_adjustment_set_value(view->last, last);
}

static void drag_to(GtkWidget *widget, const View *view, double x) {
  select_bins(view, bin_at(widget, view, fmin(x, view->anchor), FALSE),
              bin_at(widget, view, fmax(x, view->anchor), TRUE));
}

static gboolean press(GtkWidget *widget, const GdkEventButton *event, View *view) {
  if (event->button != 1)
    return FALSE;
  view->anchor = event->type == GDK_BUTTON_PRESS ? (int)event->x : NO_DRAG;
  if (view->anchor == NO_DRAG)
    select_bins(view, 0, view->histogram->bins - 1);
  else
    drag_to(widget, view, event->x);
  return TRUE;
}

static gboolean move(GtkWidget *widget, const GdkEventMotion *event, const View *view) {
  if (view->anchor != NO_DRAG && (event->state & GDK_BUTTON1_MASK))
    drag_to(widget, view, event->x);
  return TRUE;
}

GtkWidget *gc_histogram_view_new(const GcHistogram *histogram, const GcPlot *plot,
                                 GtkAdjustment *first, GtkAdjustment *last) {
  GtkWidget *area = gtk_drawing_area_new();
  View *view = g_new(View, 1);

  *view = (View){histogram, plot, first, last, NO_DRAG};
  g_object_set_data_full(G_OBJECT(area), "gc-view", view, g_free);
  gtk_widget_set_size_request(area, MIN_WIDTH, MIN_HEIGHT);
  gtk_widget_add_events(area, GDK_BUTTON_PRESS_MASK | GDK_BUTTON1_MOTION_MASK);
  gc_widget_on_draw(area, draw, view);
  g_signal_connect(area, "button-press-event", G_CALLBACK(press), view);
  g_signal_connect(area, "motion-notify-event", G_CALLBACK(move), view);
  return area;
}
