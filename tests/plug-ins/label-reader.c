/* A GTK module that lets tests read the screen. It keeps the file $LABEL_READER/PROGRAM filled with
 * the texts of the labels that the program shows, each ended by a NUL. */
#include <gtk/gtk.h>

void gtk_module_init(void);

static char *text_of_view(GtkTextView *view) {
  char *text = NULL;

  g_object_get(gtk_text_view_get_buffer(view), "text", &text, NULL);
  return text;
}

static void collect(GtkWidget *widget, gpointer texts) {
  g_autofree char *copy = NULL;
  const char *text = NULL;

  if (!gtk_widget_get_mapped(widget))
    return;
  if (GTK_IS_LABEL(widget))
    text = gtk_label_get_text(GTK_LABEL(widget));
  else if (GTK_IS_PROGRESS_BAR(widget))
    text = gtk_progress_bar_get_text(GTK_PROGRESS_BAR(widget));
  else if (GTK_IS_ENTRY(widget))
    text = gtk_entry_get_text(GTK_ENTRY(widget));
  else if (GTK_IS_TEXT_VIEW(widget))
    copy = text_of_view(GTK_TEXT_VIEW(widget));
  else if (GTK_IS_CONTAINER(widget))
    gtk_container_forall(GTK_CONTAINER(widget), collect, texts);
  if (copy)
    text = copy;
  if (text && *text)
    g_string_append_len(texts, text, (gssize)strlen(text) + 1);
}

static gboolean write_texts(G_GNUC_UNUSED gpointer data) {
  g_autofree char *path = g_build_filename(g_getenv("LABEL_READER"), g_get_prgname(), NULL);
  g_autoptr(GList) windows = gtk_window_list_toplevels();
  g_autoptr(GString) texts = g_string_new(NULL);

  g_list_foreach(windows, (GFunc)collect, texts);
  g_file_set_contents_full(path, texts->str, (gssize)texts->len, G_FILE_SET_CONTENTS_CONSISTENT,
                           0600, NULL);
  return G_SOURCE_CONTINUE;
}

void gtk_module_init(void) {
  g_timeout_add_full(G_PRIORITY_LOW, 100, write_texts, NULL, NULL);
}
