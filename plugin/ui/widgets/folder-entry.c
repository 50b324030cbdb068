#include "plugin/ui/widgets/folder-entry.h"

#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

#define TITLE "gc-folder-title"

char *gc_folder_entry_get_path(GtkWidget *entry) {
  const char *text = gtk_entry_get_text(GTK_ENTRY(entry));

  if (*text != '/' && *text != '~' && !g_str_has_prefix(text, "file:"))
    return NULL;

  g_autoptr(GFile) file = g_file_parse_name(text);

  return g_file_get_path(file);
}

static void browse(GtkWidget *entry) {
  GtkWidget *dialog = gtk_file_chooser_dialog_new(
      g_object_get_data(G_OBJECT(entry), TITLE), GTK_WINDOW(gtk_widget_get_toplevel(entry)),
      GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("_Cancel"), GTK_RESPONSE_CANCEL, _("_OK"),
      GTK_RESPONSE_OK, NULL);
  GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
  g_autofree char *path = gc_folder_entry_get_path(entry);

  gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_OK);
  gtk_file_chooser_set_current_folder(
      chooser, path && g_file_test(path, G_FILE_TEST_IS_DIR) ? path : g_get_home_dir());

  g_autoptr(GFile) chosen = gtk_dialog_run(GTK_DIALOG(dialog)) == GTK_RESPONSE_OK
                                ? gtk_file_chooser_get_file(chooser)
                                : NULL;
  g_autofree char *name = chosen ? g_file_get_parse_name(chosen) : NULL;

  gtk_widget_destroy(dialog);
  if (name)
    gtk_entry_set_text(GTK_ENTRY(entry), name);
}

GtkWidget *gc_folder_row_new(GtkWidget *entry, const char *title) {
  GtkWidget *row = gc_hbox_new(4);

  g_object_set_data_full(G_OBJECT(entry), TITLE, g_strdup(title), g_free);
  gc_box_fill(row, entry);
  gc_box_add(row, gc_icon_button_new(GIMP_ICON_DOCUMENT_OPEN, title, G_CALLBACK(browse), entry));
  return row;
}
