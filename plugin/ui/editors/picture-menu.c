#include "plugin/ui/editors/picture-menu.h"

#include "plugin/common/item.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

#define DRAWABLES "gc-drawables"
#define PARAM "gc-param"
#define PATH "gc-path"

void gc_picture_menus_offer(GtkWidget *window, const GcDrawables *drawables) {
  g_object_set_data(G_OBJECT(window), DRAWABLES, (gpointer)drawables);
}

static void choose(GtkWidget *item, GtkEntry *entry) {
  gtk_entry_set_text(entry, g_object_get_data(G_OBJECT(item), PATH));
}

static void add_choice(GtkWidget *menu, GtkWidget *entry, const char *label, const char *path) {
  GtkWidget *item = gtk_menu_item_new_with_label(label);

  g_object_set_data_full(G_OBJECT(item), PATH, g_strdup(path), g_free);
  g_signal_connect(item, "activate", G_CALLBACK(choose), entry);
  gtk_menu_shell_append(GTK_MENU_SHELL(menu), item);
}

static void add_items(GtkWidget *menu, GtkWidget *entry, GArray *owned) {
  g_autoptr(GArray) items = owned;

  for (guint i = 0; i < items->len; i++) {
    g_autofree char *name = gimp_item_get_name(g_array_index(items, GcObject, i));
    g_autofree char *path = g_strconcat(GC_FIELD_LAYER, name, "}", NULL);

    add_choice(menu, entry, name, path);
  }
}

static void pop_up(GtkWidget *entry, GtkWidget *button) {
  const GcDrawables *drawables =
      g_object_get_data(G_OBJECT(gtk_widget_get_toplevel(entry)), DRAWABLES);
  const GcParam *param = g_object_get_data(G_OBJECT(button), PARAM);
  GtkWidget *menu = gtk_menu_new();

  if (!param->required)
    add_choice(menu, entry, _("None"), "");
  if (!drawables) {
    add_choice(menu, entry, _("A file for each input"), "masks/" GC_FIELD_STEM ".png");
  } else if (gc_item_is_in_image(drawables->items[0])) {
    GcObject image = gimp_item_get_image(drawables->items[0]);

    add_choice(menu, entry, _("The selection"), GC_FIELD_SELECTION);
    add_items(menu, entry, gc_image_list_layers(image));
    add_items(menu, entry, gc_image_get_channels(image));
  }
  gtk_menu_attach_to_widget(GTK_MENU(menu), button, NULL);
  g_signal_connect(menu, "selection-done", G_CALLBACK(gtk_widget_destroy), NULL);
  gtk_widget_show_all(menu);
  gc_menu_pop_up_below(menu, button);
}

GtkWidget *gc_picture_menu_new(GtkWidget *entry, const GcParam *param) {
  GtkWidget *button = gc_icon_button_new(
      GIMP_ICON_DIALOG_LAYERS, _("Choose a layer, or the selection"), G_CALLBACK(pop_up), entry);

  g_object_set_data(G_OBJECT(button), PARAM, (gpointer)param);
  return button;
}
