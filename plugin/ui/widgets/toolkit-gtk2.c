#include "plugin/ui/widgets/toolkit.h"

GtkWidget *gc_hbox_new(int spacing) {
  return gtk_hbox_new(FALSE, spacing);
}

GtkWidget *gc_vbox_new(int spacing) {
  return gtk_vbox_new(FALSE, spacing);
}

GtkWidget *gc_centred_new(GtkWidget *child) {
  return g_object_new(GTK_TYPE_ALIGNMENT, "xscale", 0.0, "yscale", 0.0, "child", child, NULL);
}

GtkWidget *gc_table_new(int row_spacing, int column_spacing) {
  return g_object_new(GTK_TYPE_TABLE, "row-spacing", row_spacing, "column-spacing", column_spacing,
                      NULL);
}

void gc_table_attach(GtkWidget *table, GtkWidget *child, int column, int row, int columns,
                     GcGrowth growth) {
  gtk_table_attach(GTK_TABLE(table), child, column, column + columns, row, row + 1,
                   GTK_FILL | (growth & GC_GROW_X ? GTK_EXPAND : 0),
                   GTK_FILL | (growth & GC_GROW_Y ? GTK_EXPAND : 0), 0, 0);
}

void gc_table_set_tab_order(GtkWidget *table, GList *children) {
  gtk_container_set_focus_chain(GTK_CONTAINER(table), children);
}

GtkWidget *gc_wrapped_label_new(const char *text, int width) {
  return g_object_new(GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode",
                      PANGO_WRAP_WORD_CHAR, "xalign", 0.0, "width-request", width, NULL);
}

int gc_widget_height_at(GtkWidget *widget, G_GNUC_UNUSED int width) {
  GtkRequisition size;

  gtk_widget_size_request(widget, &size);
  return size.height;
}

int gc_widget_min_width(GtkWidget *widget) {
  GtkRequisition size;

  gtk_widget_size_request(widget, &size);
  return size.width;
}

GtkWidget *gc_slider_new(GtkAdjustment *adjustment) {
  return g_object_new(GTK_TYPE_HSCALE, "adjustment", adjustment, "draw-value", FALSE, NULL);
}

GtkWidget *gc_scrollbar_new(GtkOrientation axis, GtkAdjustment *adjustment) {
  return axis == GTK_ORIENTATION_HORIZONTAL ? gtk_hscrollbar_new(adjustment)
                                            : gtk_vscrollbar_new(adjustment);
}

#define DRAW "gc-draw"

static gboolean expose(GtkWidget *widget, G_GNUC_UNUSED GdkEvent *event, gpointer data) {
  GcDraw draw = g_object_get_data(G_OBJECT(widget), DRAW);
  cairo_t *cr = gdk_cairo_create(gtk_widget_get_window(widget));

  draw(widget, cr, data);
  cairo_destroy(cr);
  return FALSE;
}

void gc_widget_on_draw(GtkWidget *widget, GcDraw draw, gpointer data) {
  g_object_set_data(G_OBJECT(widget), DRAW, draw);
  g_signal_connect_after(widget, "expose-event", G_CALLBACK(expose), data);
}

static void to_rgb(const GdkColor *colour, double rgb[3]) {
  rgb[0] = colour->red / 65535.0;
  rgb[1] = colour->green / 65535.0;
  rgb[2] = colour->blue / 65535.0;
}

void gc_widget_get_field_colours(GtkWidget *widget, double text[3], double background[3]) {
  const GtkStyle *style = gtk_widget_get_style(widget);

  to_rgb(&style->text[GTK_STATE_NORMAL], text);
  to_rgb(&style->base[GTK_STATE_NORMAL], background);
}

void gc_widget_use_monospace(GtkWidget *widget) {
  PangoFontDescription *font = pango_font_description_from_string("Monospace");

  gtk_widget_modify_font(widget, font);
  pango_font_description_free(font);
}

void gc_entry_mark_mistake(GtkWidget *entry, gboolean is_mistake) {
  GdkColor background, foreground;

  gdk_color_parse(GC_MISTAKE_BACKGROUND, &background);
  gdk_color_parse(GC_MISTAKE_FOREGROUND, &foreground);
  gtk_widget_modify_base(entry, GTK_STATE_NORMAL, is_mistake ? &background : NULL);
  gtk_widget_modify_text(entry, GTK_STATE_NORMAL, is_mistake ? &foreground : NULL);
}

static guint16 mix_toward(guint16 from, guint16 to) {
  return (guint16)((from + 3 * to) / 4);
}

static void raise_contrast(GtkWidget *entry) {
  const GtkStyle *style = gtk_widget_get_style(entry);
  const GdkColor *text = &style->text[GTK_STATE_NORMAL];
  const GdkColor *base = &style->base[GTK_STATE_INSENSITIVE];

  gtk_widget_modify_text(entry, GTK_STATE_INSENSITIVE,
                         &(GdkColor){0, mix_toward(base->red, text->red),
                                     mix_toward(base->green, text->green),
                                     mix_toward(base->blue, text->blue)});
}

void gc_entry_keep_legible(GtkWidget *entry) {
  g_signal_connect_after(entry, "realize", G_CALLBACK(raise_contrast), NULL);
}

static void position_menu(G_GNUC_UNUSED GtkMenu *menu, int *x, int *y, gboolean *push_in,
                          gpointer button) {
  GtkAllocation box;

  gtk_widget_get_allocation(button, &box);
  gdk_window_get_root_coords(gtk_widget_get_window(button), box.x, box.y + box.height, x, y);
  *push_in = TRUE;
}

void gc_menu_pop_up_below(GtkWidget *menu, GtkWidget *button) {
  gtk_menu_popup(GTK_MENU(menu), NULL, NULL, position_menu, button, 0,
                 gtk_get_current_event_time());
}

GdkRectangle gc_widget_get_monitor(GtkWidget *widget) {
  GdkScreen *screen = gtk_widget_get_screen(widget);
  GdkRectangle monitor;

  gdk_screen_get_monitor_geometry(
      screen, gdk_screen_get_monitor_at_window(screen, gtk_widget_get_window(widget)), &monitor);
  return monitor;
}

cairo_pattern_t *gc_checks_new(cairo_t *cr) {
  guchar light, dark;
  GimpRGB shades[2];

  gimp_checks_get_shades(gimp_check_type(), &light, &dark);
  gimp_rgba_set_uchar(&shades[0], light, light, light, 255);
  gimp_rgba_set_uchar(&shades[1], dark, dark, dark, 255);
  return gimp_cairo_checkerboard_create(cr, 4 << gimp_check_size(), &shades[0], &shades[1]);
}
