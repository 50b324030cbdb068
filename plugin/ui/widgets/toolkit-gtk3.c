#include "plugin/ui/widgets/toolkit.h"

#define MISTAKE "gc-mistake"

GtkWidget *gc_hbox_new(int spacing) {
  return gtk_box_new(GTK_ORIENTATION_HORIZONTAL, spacing);
}

GtkWidget *gc_vbox_new(int spacing) {
  return gtk_box_new(GTK_ORIENTATION_VERTICAL, spacing);
}

GtkWidget *gc_centred_new(GtkWidget *child) {
  return g_object_new(GTK_TYPE_BOX, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, "child",
                      child, NULL);
}

/* A grid would pass its cells' expand flags on to its parents. */
GtkWidget *gc_table_new(int row_spacing, int column_spacing) {
  return g_object_new(GTK_TYPE_GRID, "row-spacing", row_spacing, "column-spacing", column_spacing,
                      "hexpand", FALSE, "vexpand", FALSE, NULL);
}

void gc_table_attach(GtkWidget *table, GtkWidget *child, int column, int row, int columns,
                     GcGrowth growth) {
  gtk_widget_set_hexpand(child, (growth & GC_GROW_X) != 0);
  gtk_widget_set_vexpand(child, (growth & GC_GROW_Y) != 0);
  gtk_grid_attach(GTK_GRID(table), child, column, row, columns, 1);
}

void gc_table_set_tab_order(GtkWidget *table, GList *children) {
  /* GTK 3 has no replacement. */
  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  gtk_container_set_focus_chain(GTK_CONTAINER(table), children);
  G_GNUC_END_IGNORE_DEPRECATIONS
}

/* Without a limit in characters, a label asks for its whole text's width. */
GtkWidget *gc_wrapped_label_new(const char *text, int width) {
  return g_object_new(GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode",
                      PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "width-request", width,
                      "max-width-chars", 1, NULL);
}

int gc_widget_height_at(GtkWidget *widget, int width) {
  int height;

  gtk_widget_get_preferred_height_for_width(widget, width, NULL, &height);
  return height;
}

int gc_widget_min_width(GtkWidget *widget) {
  int width;

  gtk_widget_get_preferred_width(widget, &width, NULL);
  return width;
}

GtkWidget *gc_slider_new(GtkAdjustment *adjustment) {
  return g_object_new(GTK_TYPE_SCALE, "adjustment", adjustment, "draw-value", FALSE, NULL);
}

static gboolean lay_out(GtkWidget *widget, G_GNUC_UNUSED GdkFrameClock *clock,
                        G_GNUC_UNUSED gpointer data) {
  gtk_widget_queue_resize(widget);
  return G_SOURCE_REMOVE;
}

static void lay_out_soon(GtkWidget *widget) {
  gtk_widget_add_tick_callback(widget, lay_out, NULL, NULL);
}

/* A scroll bar misses a change that is made while its window is being laid out. */
GtkWidget *gc_scrollbar_new(GtkOrientation axis, GtkAdjustment *adjustment) {
  GtkWidget *bar = gtk_scrollbar_new(axis, adjustment);

  g_signal_connect_object(adjustment, "changed", G_CALLBACK(lay_out_soon), bar, G_CONNECT_SWAPPED);
  return bar;
}

#define DRAW "gc-draw"

static gboolean drawn(GtkWidget *widget, cairo_t *cr, gpointer data) {
  GcDraw draw = g_object_get_data(G_OBJECT(widget), DRAW);

  draw(widget, cr, data);
  return FALSE;
}

void gc_widget_on_draw(GtkWidget *widget, GcDraw draw, gpointer data) {
  g_object_set_data(G_OBJECT(widget), DRAW, draw);
  g_signal_connect_after(widget, "draw", G_CALLBACK(drawn), data);
}

/* A theme need not name a field's background, so choose one that contrasts with the text. */
void gc_widget_get_field_colours(GtkWidget *widget, double text[3], double background[3]) {
  GtkStyleContext *style = gtk_widget_get_style_context(widget);
  GdkRGBA colour;

  gtk_style_context_get_color(style, gtk_style_context_get_state(style), &colour);
  text[0] = colour.red;
  text[1] = colour.green;
  text[2] = colour.blue;
  background[0] = background[1] = background[2] = colour.green > 0.5 ? 0.12 : 1;
}

/* GIMP's themes come at the user's priority. */
static void add_style(GtkWidget *widget, const char *css) {
  g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();

  gtk_css_provider_load_from_data(provider, css, -1, NULL);
  gtk_style_context_add_provider(gtk_widget_get_style_context(widget), GTK_STYLE_PROVIDER(provider),
                                 GTK_STYLE_PROVIDER_PRIORITY_USER + 1);
}

void gc_widget_use_monospace(GtkWidget *widget) {
  add_style(widget, "* { font-family: monospace; }");
}

void gc_entry_mark_mistake(GtkWidget *entry, gboolean is_mistake) {
  GtkStyleContext *style = gtk_widget_get_style_context(entry);

  if (is_mistake == gtk_style_context_has_class(style, MISTAKE))
    return;
  if (is_mistake) {
    add_style(entry, "." MISTAKE " { background: " GC_MISTAKE_BACKGROUND
                     "; color: " GC_MISTAKE_FOREGROUND "; }");
    gtk_style_context_add_class(style, MISTAKE);
  } else {
    gtk_style_context_remove_class(style, MISTAKE);
  }
}

static void raise_contrast(GtkWidget *entry) {
  double text[3], background[3];

  gc_widget_get_field_colours(gtk_widget_get_toplevel(entry), text, background);

  g_autofree char *colour = gdk_rgba_to_string(&(GdkRGBA){text[0], text[1], text[2], 0.75});
  g_autofree char *css = g_strdup_printf("*:disabled { color: %s; }", colour);

  add_style(entry, css);
}

void gc_entry_keep_legible(GtkWidget *entry) {
  g_signal_connect_after(entry, "realize", G_CALLBACK(raise_contrast), NULL);
}

/* GTK wants the event that opens a menu, and a button's mnemonic acts from a timer. */
void gc_menu_pop_up_below(GtkWidget *menu, GtkWidget *button) {
  GdkEvent *event = gtk_get_current_event();

  if (!event) {
    event = gdk_event_new(GDK_KEY_PRESS);
    event->any.window = g_object_ref(gtk_widget_get_window(button));
    gdk_event_set_device(
        event, gdk_seat_get_keyboard(gdk_display_get_default_seat(gtk_widget_get_display(button))));
  }
  gtk_menu_popup_at_widget(GTK_MENU(menu), button, GDK_GRAVITY_SOUTH_WEST, GDK_GRAVITY_NORTH_WEST,
                           event);
  gdk_event_free(event);
}

GdkRectangle gc_widget_get_monitor(GtkWidget *widget) {
  GdkRectangle monitor;

  gdk_monitor_get_geometry(gdk_display_get_monitor_at_window(gtk_widget_get_display(widget),
                                                             gtk_widget_get_window(widget)),
                           &monitor);
  return monitor;
}

cairo_pattern_t *gc_checks_new(cairo_t *cr) {
  GeglColor *light = gegl_color_duplicate((GeglColor *)gimp_check_custom_color1());
  GeglColor *dark = gegl_color_duplicate((GeglColor *)gimp_check_custom_color2());

  gimp_checks_get_colors(gimp_check_type(), &light, &dark);

  cairo_pattern_t *checks = gimp_cairo_checkerboard_create(cr, 4 << gimp_check_size(), light, dark);

  g_object_unref(light);
  g_object_unref(dark);
  return checks;
}
