#include "plugin/common/libgimp.h"

#include <string.h>

static GArray *take_list(gint32 *ids, int count) {
  GArray *list = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *ids), ids, (guint)count);

  g_free(ids);
  return list;
}

static GArray *ask_for_list(gint32 *(*get)(gint32 id, int *count), gint32 id) {
  int count = 0;
  gint32 *ids = get(id, &count);

  return take_list(ids, count);
}

GArray *gc_get_images(void) {
  int count = 0;
  gint32 *ids = gimp_image_list(&count);

  return take_list(ids, count);
}

GArray *gc_image_get_layers(GcObject image) {
  return ask_for_list(gimp_image_get_layers, image);
}

GArray *gc_image_get_channels(GcObject image) {
  return ask_for_list(gimp_image_get_channels, image);
}

GArray *gc_image_get_selected_layers(GcObject image) {
  gint32 layer = gimp_image_get_active_layer(image);

  return take_list(g_memdup2(&layer, sizeof layer), layer != GC_NO_OBJECT);
}

GArray *gc_item_get_children(GcObject group) {
  return ask_for_list(gimp_item_get_children, group);
}

void gc_image_set_selected_layers(GcObject image, const GArray *layers) {
  if (layers->len > 0)
    gimp_image_set_active_layer(image, g_array_index(layers, GcObject, 0));
}

GcObject gc_group_layer_new(GcObject image) {
  return gimp_layer_group_new(image);
}

gboolean gc_has_live_filters(G_GNUC_UNUSED GcObject drawable) {
  return FALSE;
}

void gc_merge_live_filters(G_GNUC_UNUSED GcObject drawable) {
}

GimpPDBErrorHandler gc_set_pdb_error_handler(GimpPDBErrorHandler handler) {
  GimpPDBErrorHandler before = gimp_plugin_get_pdb_error_handler();

  gimp_plugin_set_pdb_error_handler(handler);
  return before;
}

GimpPDBStatusType gc_get_pdb_status(void) {
  return gimp_get_pdb_status();
}

const char *gc_get_pdb_error(void) {
  return gimp_get_pdb_error();
}

char *gc_get_gimp_text(const char *key) {
  int size = gimp_get_data_size(key);
  g_autofree char *text = g_malloc0((gsize)size + 1);

  return size > 0 && gimp_get_data(key, text) ? g_steal_pointer(&text) : NULL;
}

void gc_set_gimp_text(const char *key, const char *text) {
  gimp_set_data(key, text, (guint32)strlen(text) + 1);
}

GStrv gc_image_list_parasites(GcObject image) {
  int count = 0;
  char **names = gimp_image_get_parasite_list(image, &count);

  names = g_renew(char *, names, count + 1);
  names[count] = NULL;
  return names;
}
