/* A GTK module that lets tests read the screen. It keeps the file $LABEL_READER/PROGRAM filled with
 * the widgets that the program shows. Each is ended by a NUL, and has these fields between tabs:
 * its window's number, its type, its x, y, width and height in that window, whether it is
 * sensitive, its tooltip, and its text. */
#include <gdk/gdkx.h>
#include <glib/gstdio.h>
#include <gtk/gtk.h>
#include <unistd.h>

void gtk_module_init(void);

typedef struct {
  GString *out;
  GtkWidget *window;
} Listing;

/* GIMP's sliders draw their own labels. */
static char *text_of(GtkWidget *widget) {
  char *text = NULL;

  if (GTK_IS_LABEL(widget))
    return g_strdup(gtk_label_get_text(GTK_LABEL(widget)));
  if (GTK_IS_PROGRESS_BAR(widget))
    return g_strdup(gtk_progress_bar_get_text(GTK_PROGRESS_BAR(widget)));
  if (g_str_equal(G_OBJECT_TYPE_NAME(widget), "GimpSpinScale"))
    g_object_get(widget, "label", &text, NULL);
  else if (GTK_IS_ENTRY(widget))
    g_object_get(widget, "text", &text, NULL);
  else if (GTK_IS_TEXT_VIEW(widget))
    g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(widget)), "text", &text, NULL);
  return text;
}

static void list_widget(GtkWidget *widget, gpointer data) {
  const Listing *listing = data;
  GtkAllocation box;
  int x = 0, y = 0;

  if (!gtk_widget_get_mapped(widget))
    return;
  g_autofree char *text = text_of(widget);
  g_autofree char *tooltip = gtk_widget_get_tooltip_text(widget);

  gtk_widget_get_allocation(widget, &box);
  gtk_widget_translate_coordinates(widget, listing->window, 0, 0, &x, &y);
  g_string_append_printf(listing->out, "%lu\t%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s",
                         GDK_WINDOW_XID(gtk_widget_get_window(listing->window)),
                         G_OBJECT_TYPE_NAME(widget), x, y, box.width, box.height,
                         gtk_widget_is_sensitive(widget),
                         tooltip ? g_strdelimit(tooltip, "\t", ' ') : "", text ? text : "");
  g_string_append_c(listing->out, '\0');
  if (GTK_IS_CONTAINER(widget))
    gtk_container_forall(GTK_CONTAINER(widget), list_widget, data);
}

static void list_window(gpointer window, gpointer out) {
  list_widget(window, &(Listing){.out = out, .window = window});
}

static gboolean write_widgets(G_GNUC_UNUSED gpointer data) {
  g_autofree char *path = g_build_filename(g_getenv("LABEL_READER"), g_get_prgname(), NULL);
  g_autofree char *draft = g_strdup_printf("%s/.%d", g_getenv("LABEL_READER"), getpid());
  g_autoptr(GList) windows = gtk_window_list_toplevels();
  g_autoptr(GString) out = g_string_new(NULL);

  g_list_foreach(windows, list_window, out);
  /* GLib's own way to replace a file whole would wait for the disk. */
  if (g_file_set_contents_full(draft, out->str, (gssize)out->len, G_FILE_SET_CONTENTS_NONE, 0600,
                               NULL))
    g_rename(draft, path);
  return G_SOURCE_CONTINUE;
}

void gtk_module_init(void) {
  g_timeout_add_full(G_PRIORITY_LOW, 40, write_widgets, NULL, NULL);
}
