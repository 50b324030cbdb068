#include "plugin/ui/editors/kernel-files.h"

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/engine.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

static GtkFileChooser *chooser_new(GtkWidget *parent, const char *title,
                                   GtkFileChooserAction action, const char *verb) {
  GtkWidget *dialog =
      gtk_file_chooser_dialog_new(title, GTK_WINDOW(gtk_widget_get_toplevel(parent)), action,
                                  _("_Cancel"), GTK_RESPONSE_CANCEL, verb, GTK_RESPONSE_OK, NULL);

  gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_OK);
  gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(dialog), g_get_home_dir());
  return GTK_FILE_CHOOSER(dialog);
}

static char *run_chooser(GtkFileChooser *chooser) {
  char *path = NULL;

  if (gtk_dialog_run(GTK_DIALOG(chooser)) == GTK_RESPONSE_OK)
    path = gtk_file_chooser_get_filename(chooser);
  gtk_widget_destroy(GTK_WIDGET(chooser));
  return path;
}

char *gc_file_choose(GtkWidget *parent, const char *title, const char *previous) {
  GtkFileChooser *chooser = chooser_new(parent, title, GTK_FILE_CHOOSER_ACTION_OPEN, _("_Open"));

  if (previous && g_path_is_absolute(previous))
    gtk_file_chooser_set_filename(chooser, previous);
  return run_chooser(chooser);
}

/* Some extensions promise another format, in which our text would mean something else. */
static gboolean check_extension(const char *path, const char *text, const GcKernel *kernel,
                                GError **error) {
  g_autofree char *folder = g_dir_make_tmp(PACKAGE "-XXXXXX", error);

  if (!folder)
    return FALSE;

  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *trial = g_build_filename(folder, name, NULL);
  gboolean written = g_file_set_contents(trial, text, -1, error);
  g_autoptr(GcKernel) read_back = written ? gc_kernel_load(trial, NULL) : NULL;

  g_unlink(trial);
  g_rmdir(folder);
  if (read_back && read_back->width == kernel->width && read_back->height == kernel->height)
    return TRUE;
  if (!written)
    return FALSE;
  return gc_fail(error, GC_ERROR_INPUT,
                 _("Kernels are saved as plain text, and this extension stands for "
                   "another format. Choose a name that ends in \".txt\"."));
}

void gc_kernel_file_save(GtkWidget *parent, const GcKernel *kernel) {
  GtkFileChooser *chooser =
      chooser_new(parent, _("Save Kernel"), GTK_FILE_CHOOSER_ACTION_SAVE, _("_Save"));
  g_autofree char *rows = gc_kernel_to_text(kernel, TRUE);
  g_autofree char *text = g_strconcat(rows, "\n", NULL);
  g_autoptr(GError) error = NULL;

  gtk_file_chooser_set_current_name(chooser, "kernel.txt");
  gtk_file_chooser_set_do_overwrite_confirmation(chooser, TRUE);
  g_autofree char *path = run_chooser(chooser);
  if (path &&
      !(check_extension(path, text, kernel, &error) && gc_file_replace(path, text, -1, &error)))
    gc_ui_show_error(parent, _("The kernel was not saved"), error->message);
}
