#include "plugin/ui/editors/preset-bar.h"

#include "engine/base/profile.h"
#include "plugin/common/last-values.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

#define STATE "gc-preset-bar"

enum { NAME, ICON, N_COLUMNS };

typedef struct {
  const GcFilter *filter;
  GcPresetChosen chosen;
  gpointer data;
  char *folder;
  GcRecipe *current;
  gboolean updating;
  GtkListStore *store;
  GtkWidget *combo, *save, *delete;
} Bar;

static void bar_free(gpointer data) {
  Bar *bar = data;

  g_free(bar->folder);
  g_clear_pointer(&bar->current, g_ptr_array_unref);
  g_object_unref(bar->store);
  g_free(bar);
}

static char *active_name(const Bar *bar) {
  GtkTreeIter iter;
  char *name = NULL;

  if (gtk_combo_box_get_active_iter(GTK_COMBO_BOX(bar->combo), &iter))
    gtk_tree_model_get(GTK_TREE_MODEL(bar->store), &iter, NAME, &name, -1);
  return name;
}

/* An unreadable preset is in every list, since its filter is unknown. */
static void fill_list(Bar *bar, const char *active) {
  g_auto(GStrv) names = gc_preset_list(bar->folder);

  bar->updating = TRUE;
  gtk_list_store_clear(bar->store);
  for (char **name = names; *name; name++) {
    g_autoptr(GcRecipe) recipe = gc_preset_load(bar->folder, *name, NULL);
    GtkTreeIter iter;

    if (recipe && !gc_recipe_suits(recipe, bar->filter))
      continue;
    gtk_list_store_insert_with_values(bar->store, &iter, -1, NAME, *name, ICON,
                                      recipe ? NULL : GIMP_ICON_DIALOG_WARNING, -1);
    if (g_strcmp0(*name, active) == 0)
      gtk_combo_box_set_active_iter(GTK_COMBO_BOX(bar->combo), &iter);
  }
  bar->updating = FALSE;
}

static void picked(Bar *bar) {
  g_autofree char *name = active_name(bar);
  g_autoptr(GError) error = NULL;

  gtk_widget_set_sensitive(bar->delete, name && !gc_preset_supplied(bar->folder, name));
  if (!name || bar->updating)
    return;

  g_autoptr(GcRecipe) recipe = gc_preset_load(bar->folder, name, &error);
  if (!recipe) {
    gc_ui_show_error(bar->combo, _("The preset cannot be used"), error->message);
  } else if (gc_recipe_suits(recipe, bar->filter)) {
    bar->updating = TRUE;
    bar->chosen(g_steal_pointer(&recipe), bar->data);
    bar->updating = FALSE;
  } else {
    fill_list(bar, NULL); /* another dialog has replaced the preset */
  }
}

static void name_typed(GtkEntry *entry, GtkDialog *dialog) {
  gtk_dialog_set_response_sensitive(dialog, GTK_RESPONSE_OK, gtk_entry_get_text_length(entry) > 0);
}

/* FALSE if the user should get the chance to choose another name. */
static gboolean save_as(Bar *bar, GtkWidget *dialog, const char *name) {
  g_autoptr(GcRecipe) old = gc_preset_load(bar->folder, name, NULL);
  g_autofree char *question = g_strdup_printf(_("Replace the preset \"%s\"?"), name);
  g_autoptr(GError) error = NULL;

  if (old && !gc_confirm(dialog, question, _("_Replace")))
    return FALSE;
  if (!gc_preset_save(bar->folder, name, bar->current, &error)) {
    gc_ui_show_error(dialog, _("The preset was not saved"), error->message);
    return FALSE;
  }
  fill_list(bar, name);
  return TRUE;
}

static void save(Bar *bar) {
  GtkWidget *window = gtk_widget_get_toplevel(bar->combo);

  gtk_window_set_focus(GTK_WINDOW(window), NULL); /* commits a half-typed number */
  if (!bar->current)
    return;

  GtkWidget *dialog =
      gimp_dialog_new(_("Save Preset"), PACKAGE "-save-preset", window, GTK_DIALOG_MODAL, NULL,
                      NULL, _("_Cancel"), GTK_RESPONSE_CANCEL, _("_Save"), GTK_RESPONSE_OK, NULL);
  GtkWidget *box =
      gc_box_add(gtk_dialog_get_content_area(GTK_DIALOG(dialog)), gc_pad(gc_vbox_new(6), 12));
  GtkEntry *entry =
      g_object_new(GTK_TYPE_ENTRY, "activates-default", TRUE, "width-chars", 32, NULL);

  gc_box_add(box, g_object_new(GTK_TYPE_LABEL, "label", _("Enter a name for the preset"), "xalign",
                               0.0, NULL));
  gc_box_add(box, GTK_WIDGET(entry));
  g_signal_connect(entry, "changed", G_CALLBACK(name_typed), dialog);
  name_typed(entry, GTK_DIALOG(dialog));
  gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_OK);
  gtk_widget_show_all(dialog);
  while (gtk_dialog_run(GTK_DIALOG(dialog)) == GTK_RESPONSE_OK &&
         !save_as(bar, dialog, gtk_entry_get_text(entry)))
    gtk_widget_grab_focus(GTK_WIDGET(entry));
  gtk_widget_destroy(dialog);
}

static void delete_active(Bar *bar) {
  g_autofree char *name = active_name(bar);
  g_autofree char *question = g_strdup_printf(_("Delete the preset \"%s\"?"), name);
  g_autoptr(GError) error = NULL;

  if (!gc_confirm(bar->combo, question, _("_Delete")))
    return;
  if (!gc_preset_delete(bar->folder, name, &error))
    gc_ui_show_error(bar->combo, _("The preset was not deleted"), error->message);
  fill_list(bar, NULL);
}

static void add_shortcut(GtkWidget *save_button) {
  g_autoptr(GObject) group = G_OBJECT(gtk_accel_group_new());

  gtk_window_add_accel_group(GTK_WINDOW(gtk_widget_get_toplevel(save_button)),
                             GTK_ACCEL_GROUP(group));
  gtk_widget_add_accelerator(save_button, "clicked", GTK_ACCEL_GROUP(group), 's', GDK_CONTROL_MASK,
                             0);
}

static GtkWidget *combo_new(GtkListStore *store) {
  GtkWidget *combo = gtk_combo_box_new_with_model(GTK_TREE_MODEL(store));
  GtkCellLayout *layout = GTK_CELL_LAYOUT(combo);
  GtkCellRenderer *icon = gtk_cell_renderer_pixbuf_new();
  GtkCellRenderer *text = g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize",
                                       PANGO_ELLIPSIZE_END, "single-paragraph-mode", TRUE, NULL);

  gtk_cell_layout_pack_start(layout, text, TRUE);
  gtk_cell_layout_add_attribute(layout, text, "text", NAME);
  gtk_cell_layout_pack_start(layout, icon, FALSE);
  gtk_cell_layout_add_attribute(layout, icon, "icon-name", ICON);
  gtk_widget_set_tooltip_text(combo, _("Pick a preset from the list"));
  return combo;
}

GtkWidget *gc_preset_bar_new(const GcFilter *filter, GcPresetChosen chosen, gpointer data) {
  GtkWidget *box = gc_hbox_new(4);
  Bar *bar = g_new(Bar, 1);

  *bar = (Bar){.filter = filter,
               .chosen = chosen,
               .data = data,
               .folder = gc_user_file(""),
               .store = gtk_list_store_new(N_COLUMNS, G_TYPE_STRING, G_TYPE_STRING)};
  bar->combo = combo_new(bar->store);
  gc_box_add(box, g_object_new(GTK_TYPE_LABEL, "label", _("Pre_sets:"), "use-underline", TRUE,
                               "mnemonic-widget", bar->combo, NULL));
  gc_box_fill(box, bar->combo);
  bar->save = gc_box_add(box, gc_icon_button_new(GIMP_ICON_LIST_ADD,
                                                 _("Save the current settings as a named preset"),
                                                 G_CALLBACK(save), bar));
  bar->delete = gc_box_add(box, gc_icon_button_new(GIMP_ICON_EDIT_DELETE, _("Delete this preset"),
                                                   G_CALLBACK(delete_active), bar));
  gtk_widget_set_sensitive(bar->delete, FALSE);
  g_signal_connect(bar->save, "realize", G_CALLBACK(add_shortcut), NULL);
  g_signal_connect_swapped(bar->combo, "changed", G_CALLBACK(picked), bar);
  fill_list(bar, NULL);
  g_object_set_data_full(G_OBJECT(box), STATE, bar, bar_free);
  return box;
}

void gc_preset_bar_set_current(GtkWidget *box, const GcRecipe *recipe) {
  Bar *bar = g_object_get_data(G_OBJECT(box), STATE);

  g_clear_pointer(&bar->current, g_ptr_array_unref);
  bar->current = recipe ? gc_recipe_copy(recipe) : NULL;
  gtk_widget_set_sensitive(bar->save, recipe != NULL);
  if (!bar->updating)
    gtk_combo_box_set_active(GTK_COMBO_BOX(bar->combo), -1);
}
