#include "plugin/ui/windows/histogram-chooser.h"

#include "plot/export.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

GtkWidget *gc_histogram_bins_combo_new(GcHistogramState *state) {
  GtkWidget *combo = g_object_new(GIMP_TYPE_INT_COMBO_BOX, NULL);

  for (int bins = GC_HISTOGRAM_MIN_BINS; bins <= GC_HISTOGRAM_MAX_BINS; bins *= 2) {
    g_autofree char *label = g_strdup_printf("%d", bins);

    gimp_int_combo_box_append(GIMP_INT_COMBO_BOX(combo), GIMP_INT_STORE_VALUE, bins,
                              GIMP_INT_STORE_LABEL, label, -1);
  }
  gc_int_combo_bind(combo, &state->bins);
  gimp_help_set_help_data(combo, _("How many equal intervals the values are counted in"), NULL);
  return combo;
}

/* Gives the typed name the extension that was picked. */
static void set_extension(GtkComboBox *combo, GtkFileChooser *chooser) {
  int type = gtk_combo_box_get_active(combo) - 1;

  if (type < 0)
    return;

  g_autofree char *path = gtk_file_chooser_get_filename(chooser);
  g_autofree char *stem = path ? g_filename_display_basename(path) : g_strdup(_("histogram"));

  if (gc_histogram_export_check(stem, NULL))
    *strrchr(stem, '.') = '\0';

  g_autofree char *name = g_strconcat(stem, ".", gc_histogram_extensions[type], NULL);

  gtk_file_chooser_set_current_name(chooser, name);
}

static GtkWidget *options_new(GtkFileChooser *chooser, GcHistogramState *state,
                              gboolean with_bins) {
  GtkWidget *table = gc_table_new(6, 6);
  GtkWidget *types = gtk_combo_box_text_new();

  gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(types), _("By extension"));
  for (const char *const *extension = gc_histogram_extensions; *extension; extension++) {
    g_autofree char *label = g_ascii_strup(*extension, -1);

    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(types), label);
  }
  gtk_combo_box_set_active(GTK_COMBO_BOX(types), 0);
  gimp_help_set_help_data(types, _("CSV and JSON hold the numbers; PNG and SVG are plots"), NULL);
  g_signal_connect(types, "changed", G_CALLBACK(set_extension), chooser);
  gc_table_add_row(table, 0, _("File _type:"), types, GC_GROW_NONE);
  if (with_bins)
    gc_table_add_row(table, 1, _("B_ins:"), gc_histogram_bins_combo_new(state), GC_GROW_NONE);
  gtk_widget_show_all(table);
  return table;
}

static void suggest(GtkFileChooser *chooser, const char *last_path) {
  g_autofree char *folder = last_path ? g_path_get_dirname(last_path) : g_strdup(g_get_home_dir());
  g_autofree char *name = last_path ? g_filename_display_basename(last_path)
                                    : g_strconcat(_("histogram"), ".csv", NULL);

  if (g_file_test(folder, G_FILE_TEST_IS_DIR))
    gtk_file_chooser_set_current_folder(chooser, folder);
  gtk_file_chooser_set_current_name(chooser, name);
}

/* A file chooser accepts a name by activating the default widget. A focused combo box would
 * receive the activation, and open instead. */
static void keep_default(G_GNUC_UNUSED GtkWindow *dialog, GtkWidget *focus) {
  if (focus && gtk_widget_get_ancestor(focus, GTK_TYPE_COMBO_BOX))
    gtk_widget_set_receives_default(focus, FALSE);
}

gboolean gc_histogram_choose_file(GtkWidget *parent, GcHistogramState *state) {
  gc_ui_init();

  GtkWidget *dialog = gtk_file_chooser_dialog_new(
      _("Export Histogram"), GTK_WINDOW(parent), GTK_FILE_CHOOSER_ACTION_SAVE, _("_Cancel"),
      GTK_RESPONSE_CANCEL, _("_Export"), GTK_RESPONSE_OK, NULL);
  GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
  gboolean chosen = FALSE;

  if (!parent)
    gimp_window_set_transient(GTK_WINDOW(dialog));
  gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_OK);
  g_signal_connect(dialog, "set-focus", G_CALLBACK(keep_default), NULL);
  gtk_file_chooser_set_do_overwrite_confirmation(chooser, TRUE);
  gtk_file_chooser_set_extra_widget(chooser, options_new(chooser, state, !parent));
  suggest(chooser, state->path);
  while (!chosen && gtk_dialog_run(GTK_DIALOG(dialog)) == GTK_RESPONSE_OK) {
    g_autofree char *path = gtk_file_chooser_get_filename(chooser);
    g_autoptr(GError) error = NULL;

    chosen = gc_histogram_export_check(path, &error);
    if (chosen) {
      g_free(state->path);
      state->path = g_steal_pointer(&path);
    } else {
      gc_ui_show_error(dialog, _("Unknown File Type"), error->message);
    }
  }
  gtk_widget_destroy(dialog);
  return chosen;
}
