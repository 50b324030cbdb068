/* What GTK 2 and GTK 3 do differently, so that each window is written once. */
#pragma once

#include "plugin/common/libgimp.h"

#include <libgimp/gimpui.h>

GtkWidget *gc_hbox_new(int spacing);
GtkWidget *gc_vbox_new(int spacing);

/* A container that holds @child at its own size, in its middle. */
GtkWidget *gc_centred_new(GtkWidget *child);

GtkWidget *gc_table_new(int row_spacing, int column_spacing);

/* Which ways a cell takes the table's spare space. */
typedef enum { GC_GROW_NONE = 0, GC_GROW_X = 1, GC_GROW_Y = 2 } GcGrowth;

void gc_table_attach(GtkWidget *table, GtkWidget *child, int column, int row, int columns,
                     GcGrowth growth);

/* Sets the Tab order, which GTK cannot tell for children that are not yet laid out. */
void gc_table_set_tab_order(GtkWidget *table, GList *children);

GtkWidget *gc_wrapped_label_new(const char *text, int width); /* in pixels */
int gc_widget_height_at(GtkWidget *widget, int width);
int gc_widget_min_width(GtkWidget *widget);

GtkWidget *gc_slider_new(GtkAdjustment *adjustment);
GtkWidget *gc_scrollbar_new(GtkOrientation axis, GtkAdjustment *adjustment);

/* Calls @draw after the widget has drawn itself. The widget must own or fill a GdkWindow. */
typedef void (*GcDraw)(GtkWidget *widget, cairo_t *cr, gpointer data);
void gc_widget_on_draw(GtkWidget *widget, GcDraw draw, gpointer data);

/* The theme's colours for a field of text. */
void gc_widget_get_field_colours(GtkWidget *widget, double text[3], double background[3]);

void gc_widget_use_monospace(GtkWidget *widget);

/* The colours of something mistyped, which suit both dark and light themes. */
#define GC_MISTAKE_BACKGROUND "#c01c28"
#define GC_MISTAKE_FOREGROUND "#ffffff"
void gc_entry_mark_mistake(GtkWidget *entry, gboolean is_mistake);

/* GIMP's dark themes leave a greyed entry's text too faint to read. */
void gc_entry_keep_legible(GtkWidget *entry);

void gc_menu_pop_up_below(GtkWidget *menu, GtkWidget *button);

GdkRectangle gc_widget_get_monitor(GtkWidget *widget);

/* The checks that GIMP shows behind transparent pixels. */
cairo_pattern_t *gc_checks_new(cairo_t *cr);
