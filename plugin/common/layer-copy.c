#include "plugin/common/layer-copy.h"

/* The layer at the same position in the tree of @image, which is a copy of @layer's. */
static GcObject find_copy(GcObject layer, GcObject image) {
  GcObject parent = gimp_item_get_parent(layer);
  g_autoptr(GArray) siblings = parent == GC_NO_OBJECT
                                   ? gc_image_get_layers(image)
                                   : gc_item_get_children(find_copy(parent, image));

  return g_array_index(siblings, GcObject,
                       gimp_image_get_item_position(gimp_item_get_image(layer), layer));
}

/* A filter such as a drop shadow reaches beyond its layer, and GIMP then numbers the group's tiles
 * otherwise than libgimp does. A white mask keeps the filter within the layer. */
static void reset_compositing(GcObject layer) {
  gimp_item_set_visible(layer, TRUE);
  gimp_layer_set_opacity(layer, 100);
  gimp_layer_set_mode(layer, GIMP_LAYER_MODE_NORMAL);
  if (gimp_layer_get_mask(layer) != GC_NO_OBJECT)
    gimp_layer_remove_mask(layer, GIMP_MASK_DISCARD);
  gimp_layer_add_mask(layer, gimp_layer_create_mask(layer, GIMP_ADD_MASK_WHITE));
}

GcLayerCopy *gc_layer_copy_new(GcObject layer) {
  GcLayerCopy *copy = g_new(GcLayerCopy, 1);

  copy->image = gimp_image_duplicate(gimp_item_get_image(layer));
  gimp_image_undo_disable(copy->image);
  copy->layer = find_copy(layer, copy->image);
  copy->shown = gc_group_layer_new(copy->image);
  reset_compositing(copy->layer);
  gimp_image_insert_layer(copy->image, copy->shown, GC_NO_OBJECT, 0);
  gimp_image_reorder_item(copy->image, copy->layer, copy->shown, 0);
  return copy;
}

void gc_layer_copy_free(GcLayerCopy *copy) {
  if (!copy)
    return;
  gimp_image_delete(copy->image);
  g_free(copy);
}
