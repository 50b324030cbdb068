#include "plugin/common/libgimp.h"

#include <string.h>

/* The array ends with NULL, as libgimp's lists do. */
static GArray *take_list(gpointer objects) {
  GArray *list = g_array_new(TRUE, FALSE, sizeof(GcObject));

  for (GcObject *object = objects; object && *object; object++)
    g_array_append_val(list, *object);
  g_free(objects);
  return list;
}

GArray *gc_get_images(void) {
  return take_list(gimp_get_images());
}

GArray *gc_image_get_layers(GcObject image) {
  return take_list(gimp_image_get_layers(image));
}

GArray *gc_image_get_channels(GcObject image) {
  return take_list(gimp_image_get_channels(image));
}

GArray *gc_image_get_selected_layers(GcObject image) {
  return take_list(gimp_image_get_selected_layers(image));
}

GArray *gc_item_get_children(GcObject group) {
  return take_list(gimp_item_get_children(group));
}

void gc_image_set_selected_layers(GcObject image, const GArray *layers) {
  if (layers->len > 0)
    gimp_image_set_selected_layers(image, (const GimpLayer **)layers->data);
}

GcObject gc_group_layer_new(GcObject image) {
  return gimp_group_layer_new(image, NULL);
}

gboolean gc_has_live_filters(GcObject drawable) {
  g_autofree GimpDrawableFilter **filters =
      gimp_item_is_layer(drawable) ? gimp_drawable_get_filters(drawable) : NULL;

  for (GimpDrawableFilter **filter = filters; filter && *filter; filter++)
    if (gimp_drawable_filter_get_visible(*filter))
      return TRUE;
  return FALSE;
}

void gc_merge_live_filters(GcObject drawable) {
  if (gc_has_live_filters(drawable))
    gimp_drawable_merge_filters(drawable);
}

GimpPDBErrorHandler gc_set_pdb_error_handler(GimpPDBErrorHandler handler) {
  GimpPDBErrorHandler before = gimp_plug_in_get_pdb_error_handler(gimp_get_plug_in());

  gimp_plug_in_set_pdb_error_handler(gimp_get_plug_in(), handler);
  return before;
}

GimpPDBStatusType gc_get_pdb_status(void) {
  return gimp_pdb_get_last_status(gimp_get_pdb());
}

const char *gc_get_pdb_error(void) {
  return gimp_pdb_get_last_error(gimp_get_pdb());
}

char *gc_get_gimp_text(const char *key) {
  GimpPDBErrorHandler handler = gc_set_pdb_error_handler(GIMP_PDB_ERROR_HANDLER_PLUGIN);
  GimpParasite *parasite = gimp_get_parasite(key);
  char *text = parasite ? g_strndup(parasite->data, parasite->size) : NULL;

  gimp_parasite_free(parasite);
  gc_set_pdb_error_handler(handler);
  return text;
}

void gc_set_gimp_text(const char *key, const char *text) {
  GimpParasite *parasite = gimp_parasite_new(key, 0, (guint32)strlen(text) + 1, text);

  gimp_attach_parasite(parasite);
  gimp_parasite_free(parasite);
}

GStrv gc_image_list_parasites(GcObject image) {
  GStrv names = gimp_image_get_parasite_list(image);

  return names ? names : g_new0(char *, 1);
}
