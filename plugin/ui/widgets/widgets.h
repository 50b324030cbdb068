/* Small widgets that the windows share. */
#pragma once

#include "engine/base/text.h"
#include "plugin/common/procedure.h"
#include "plugin/ui/widgets/dialog.h"

/* Buttons with one of GIMP's icons, or with a mnemonic. A click calls @clicked with @data. */
GtkWidget *gc_icon_button_new(const char *icon, const char *tooltip, GCallback clicked,
                              gpointer data);
GtkWidget *gc_text_button_new(const char *label, const char *tooltip, GCallback clicked,
                              gpointer data);

/* Pack @child at its own size (add) or in all the spare space (fill), and return @child. */
GtkWidget *gc_box_add(GtkWidget *box, GtkWidget *child);
GtkWidget *gc_box_fill(GtkWidget *box, GtkWidget *child);

/* Gives @container a border, and returns it. */
GtkWidget *gc_pad(GtkWidget *container, int border);

/* Puts @text, which may have a mnemonic, and @child in the first two columns. Returns the label. */
GtkWidget *gc_table_add_row(GtkWidget *table, int row, const char *text, GtkWidget *child,
                            GcGrowth growth);

/* Sets a GimpIntComboBox to *@value, and keeps *@value up to date. */
void gc_int_combo_bind(GtkWidget *combo, int *value);

/* A heading that names the drawables which a window works on, and says if there is a selection. */
GtkWidget *gc_subject_new(void);
void gc_subject_set(GtkWidget *subject, GcDrawables drawables);

/* Puts @child, which can scroll, in a frame with scroll bars as needed. */
GtkWidget *gc_scroller_new(GtkWidget *child, int height);

/* Once its window has opened, @widget gives up height to a notice, so that the window need not grow
 * and move its buttons. Returns @widget. */
GtkWidget *gc_widget_let_shrink(GtkWidget *widget);

/* Puts @child under a bold @title. */
GtkWidget *gc_frame_new(const char *title, GtkWidget *child);

GtkWidget *gc_progress_bar_new(const char *text);

/* A text view that follows the lines which are added to it. */
GtkWidget *gc_log_new(void);
void gc_log_append(GtkWidget *log, const char *line);
void gc_log_clear(GtkWidget *log);

/* A warning icon and a wrapped text. A NULL text hides the notice. */
GtkWidget *gc_notice_new(void);
void gc_notice_set(GtkWidget *notice, const char *text);

/* A text view for kernels and recipes. */
GtkWidget *gc_code_view_new(void);
char *gc_code_view_get_text(GtkWidget *view);

/* Highlights the word at @where. NULL clears the highlight. */
void gc_code_view_mark(GtkWidget *view, const GcPosition *where);

/* Shows @text, which is not markup, over the window of @parent and waits for it to be dismissed. */
void gc_ui_show_error(GtkWidget *parent, const char *title, const char *text);

/* Asks @question over the window of @parent. TRUE if the user chose @action. */
gboolean gc_confirm(GtkWidget *parent, const char *question, const char *action);
