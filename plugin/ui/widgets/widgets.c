#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

#define MISTAKE "mistake"
#define NOTICE_LABEL "gc-notice-label"

enum { NOTICE_WIDTH = 340, MIN_HEIGHT = 50 };

static GtkWidget *set_up_button(GtkWidget *button, const char *tooltip, GCallback clicked,
                                gpointer data) {
  gtk_widget_set_tooltip_text(button, tooltip);
  g_signal_connect_swapped(button, "clicked", clicked, data);
  return button;
}

GtkWidget *gc_icon_button_new(const char *icon, const char *tooltip, GCallback clicked,
                              gpointer data) {
  GtkWidget *image = gtk_image_new_from_icon_name(icon, GTK_ICON_SIZE_MENU);
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "relief", GTK_RELIEF_NONE, "focus-on-click",
                                   FALSE, "child", image, NULL);

  atk_object_set_name(gtk_widget_get_accessible(button), tooltip);
  return set_up_button(button, tooltip, clicked, data);
}

GtkWidget *gc_text_button_new(const char *label, const char *tooltip, GCallback clicked,
                              gpointer data) {
  return set_up_button(gtk_button_new_with_mnemonic(label), tooltip, clicked, data);
}

GtkWidget *gc_box_add(GtkWidget *box, GtkWidget *child) {
  gtk_box_pack_start(GTK_BOX(box), child, FALSE, FALSE, 0);
  return child;
}

GtkWidget *gc_box_fill(GtkWidget *box, GtkWidget *child) {
  gtk_box_pack_start(GTK_BOX(box), child, TRUE, TRUE, 0);
  return child;
}

GtkWidget *gc_pad(GtkWidget *container, int border) {
  gtk_container_set_border_width(GTK_CONTAINER(container), border);
  return container;
}

GtkWidget *gc_table_add_row(GtkWidget *table, int row, const char *text, GtkWidget *child,
                            GcGrowth growth) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "use-underline", TRUE, "xalign",
                                  0.0, "mnemonic-widget", child, NULL);

  gc_table_attach(table, label, 0, row, 1, GC_GROW_NONE);
  gc_table_attach(table, child, 1, row, 1, growth);
  return label;
}

void gc_int_combo_bind(GtkWidget *combo, int *value) {
  gimp_int_combo_box_set_active(GIMP_INT_COMBO_BOX(combo), *value);
  g_signal_connect(combo, "changed", G_CALLBACK(gimp_int_combo_box_get_active), value);
}

GtkWidget *gc_subject_new(void) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize",
                                  PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 30, NULL);

  gimp_label_set_attributes(GTK_LABEL(label), PANGO_ATTR_WEIGHT, PANGO_WEIGHT_BOLD, -1);
  return label;
}

void gc_subject_set(GtkWidget *subject, GcDrawables drawables) {
  g_autoptr(GString) names = g_string_new(NULL);
  gboolean whole = TRUE;

  for (int i = 0; i < drawables.count; i++) {
    if (!gimp_item_is_valid(drawables.items[i]))
      continue;

    g_autofree char *name = gimp_item_get_name(drawables.items[i]);

    g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    whole = gimp_selection_is_empty(gimp_item_get_image(drawables.items[i]));
  }

  g_autofree char *text =
      whole ? g_strdup(names->str) : g_strdup_printf(_("%s (selection)"), names->str);

  gtk_label_set_text(GTK_LABEL(subject), text);
}

GtkWidget *gc_scroller_new(GtkWidget *child, int height) {
  return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hadjustment", NULL, "vadjustment", NULL,
                      "hscrollbar-policy", GTK_POLICY_AUTOMATIC, "vscrollbar-policy",
                      GTK_POLICY_AUTOMATIC, "shadow-type", GTK_SHADOW_IN, "height-request", height,
                      "child", child, NULL);
}

static void ask_for_less_height(GtkWidget *widget) {
  g_object_set(widget, "height-request", MIN_HEIGHT, NULL);
}

GtkWidget *gc_widget_let_shrink(GtkWidget *widget) {
  g_signal_connect(widget, "map", G_CALLBACK(ask_for_less_height), NULL);
  return widget;
}

GtkWidget *gc_frame_new(const char *title, GtkWidget *child) {
  GtkWidget *frame = gimp_frame_new(title);

  gtk_container_add(GTK_CONTAINER(frame), child);
  return frame;
}

GtkWidget *gc_progress_bar_new(const char *text) {
  GtkWidget *bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "text", text, NULL);

#if GC_GIMP3
  gtk_progress_bar_set_show_text(GTK_PROGRESS_BAR(bar), TRUE);
#endif
  return bar;
}

GtkWidget *gc_log_new(void) {
  return g_object_new(GTK_TYPE_TEXT_VIEW, "editable", FALSE, "cursor-visible", FALSE, "wrap-mode",
                      GTK_WRAP_WORD_CHAR, "left-margin", 4, NULL);
}

void gc_log_append(GtkWidget *log, const char *line) {
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(log));
  g_autofree char *valid = g_utf8_make_valid(line, -1);
  GtkTextIter end;

  gtk_text_buffer_get_end_iter(buffer, &end);
  if (!gtk_text_iter_is_start(&end))
    gtk_text_buffer_insert(buffer, &end, "\n", -1);
  gtk_text_buffer_insert(buffer, &end, valid, -1);
  gtk_text_buffer_place_cursor(buffer, &end);
  gtk_text_view_scroll_mark_onscreen(GTK_TEXT_VIEW(log), gtk_text_buffer_get_insert(buffer));
}

void gc_log_clear(GtkWidget *log) {
  gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(log)), "", -1);
}

GtkWidget *gc_notice_new(void) {
  GtkWidget *notice = gc_hbox_new(6);
  GtkWidget *label = gc_wrapped_label_new(NULL, NOTICE_WIDTH);

  gc_box_add(notice, gtk_image_new_from_icon_name(GIMP_ICON_DIALOG_WARNING, GTK_ICON_SIZE_BUTTON));
  gc_box_fill(notice, label);
  g_object_set_data(G_OBJECT(notice), NOTICE_LABEL, label);
  gtk_widget_show_all(notice);
  gtk_widget_hide(notice);
  gtk_widget_set_no_show_all(notice, TRUE);
  return notice;
}

void gc_notice_set(GtkWidget *notice, const char *text) {
  gtk_label_set_text(g_object_get_data(G_OBJECT(notice), NOTICE_LABEL), text ? text : "");
  gtk_widget_set_visible(notice, text != NULL);
}

GtkWidget *gc_code_view_new(void) {
  GtkWidget *view = g_object_new(GTK_TYPE_TEXT_VIEW, "accepts-tab", FALSE, "left-margin", 4,
                                 "right-margin", 4, NULL);

  gc_widget_use_monospace(view);
  gtk_text_buffer_create_tag(gtk_text_view_get_buffer(GTK_TEXT_VIEW(view)), MISTAKE, "background",
                             GC_MISTAKE_BACKGROUND, "foreground", GC_MISTAKE_FOREGROUND, NULL);
  return view;
}

char *gc_code_view_get_text(GtkWidget *view) {
  char *text;

  g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(view)), "text", &text, NULL);
  return text;
}

static gboolean ends_word(gunichar c, G_GNUC_UNUSED gpointer data) {
  return g_unichar_isspace(c) || c == ',' || c == ';';
}

void gc_code_view_mark(GtkWidget *view, const GcPosition *where) {
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds(buffer, &start, &end);
  gtk_text_buffer_remove_tag_by_name(buffer, MISTAKE, &start, &end);
  if (!where || where->line < 1)
    return;
  gtk_text_iter_set_line(&start, where->line - 1);
  gtk_text_iter_forward_chars(&start, where->column - 1);
  /* Where something is missing, there is nothing to colour but what comes before. */
  if (gtk_text_iter_ends_line(&start))
    gtk_text_iter_backward_char(&start);
  end = start;
  gtk_text_iter_forward_find_char(&end, ends_word, NULL, NULL);
  gtk_text_buffer_apply_tag_by_name(buffer, MISTAKE, &start, &end);
}

void gc_ui_show_error(GtkWidget *parent, const char *title, const char *text) {
  GtkWidget *dialog =
      gtk_message_dialog_new(GTK_WINDOW(gtk_widget_get_toplevel(parent)), GTK_DIALOG_MODAL,
                             GTK_MESSAGE_ERROR, GTK_BUTTONS_OK, "%s", title);

  gtk_window_set_title(GTK_WINDOW(dialog), title);
  gtk_message_dialog_format_secondary_text(GTK_MESSAGE_DIALOG(dialog), "%s", text);
  gtk_dialog_run(GTK_DIALOG(dialog));
  gtk_widget_destroy(dialog);
}

gboolean gc_confirm(GtkWidget *parent, const char *question, const char *action) {
  GtkWidget *dialog =
      gtk_message_dialog_new(GTK_WINDOW(gtk_widget_get_toplevel(parent)), GTK_DIALOG_MODAL,
                             GTK_MESSAGE_QUESTION, GTK_BUTTONS_CANCEL, "%s", question);
  g_autofree char *title = gc_text_plain_label(action);

  gtk_window_set_title(GTK_WINDOW(dialog), title);
  gtk_dialog_add_button(GTK_DIALOG(dialog), action, GTK_RESPONSE_OK);
  gboolean agreed = gtk_dialog_run(GTK_DIALOG(dialog)) == GTK_RESPONSE_OK;
  gtk_widget_destroy(dialog);
  return agreed;
}
