#include "plugin/common/item.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

static int item_id(GcObject item) {
#if GC_GIMP3
  return gimp_item_get_id(item);
#else
  return item;
#endif
}

gboolean gc_item_is_in_image(GcObject item) {
  if (item_id(item) <= 0 || !gimp_item_is_valid(item) || !gimp_item_is_drawable(item))
    return FALSE;
  /* GIMP refuses this call for a detached item, such as one in the undo history. */
  GimpPDBErrorHandler handler = gc_set_pdb_error_handler(GIMP_PDB_ERROR_HANDLER_PLUGIN);
  int x, y, w, h;
  gimp_drawable_mask_intersect(item, &x, &y, &w, &h);
  gboolean attached = gc_get_pdb_status() == GIMP_PDB_SUCCESS;
  gc_set_pdb_error_handler(handler);
  return attached;
}

static gboolean is_locked(GcObject item) {
  for (; item != GC_NO_OBJECT; item = gimp_item_get_parent(item))
    if (gimp_item_get_lock_content(item))
      return TRUE;
  return FALSE;
}

gboolean gc_item_check_usable(GcObject item, gboolean for_writing, GError **error) {
  if (!gc_item_is_in_image(item))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("Drawable %d is not a layer, mask or channel of an open image."),
                   item_id(item));
  if (gimp_drawable_is_indexed(item))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("The image is indexed. Convert it first, with Image > Mode > RGB."));
  if (for_writing && gimp_item_is_group(item))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("This is a layer group. Choose a layer in it, or merge the group first."));
  if (for_writing && is_locked(item))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("The layer's pixels are locked. Unlock them in the Layers dialog."));
  return TRUE;
}

gboolean gc_item_merge_shadow(GcObject item, gboolean is_unchanged, GcRect written,
                              GError **error) {
  GcRect now;

  /* GIMP stays usable during a long call. It would merge pixels that we never wrote as black. */
  if (!is_unchanged || !gimp_drawable_mask_intersect(item, &now.x, &now.y, &now.w, &now.h) ||
      memcmp(&now, &written, sizeof now) != 0)
    return gc_fail(
        error, GC_ERROR_FAILED,
        _("The layer or the selection changed while the filter ran. Nothing was applied."));
  if (!gimp_drawable_merge_shadow(item, TRUE))
    return gc_fail(error, GC_ERROR_FAILED, "%s", gc_get_pdb_error());
  gimp_drawable_update(item, written.x, written.y, written.w, written.h);
  return TRUE;
}

static GArray *add_layers(GArray *all, GArray *siblings) {
  g_autoptr(GArray) owned = siblings;

  for (guint i = 0; i < owned->len; i++) {
    GcObject layer = g_array_index(owned, GcObject, i);

    g_array_append_val(all, layer);
    if (gimp_item_is_group(layer))
      add_layers(all, gc_item_get_children(layer));
  }
  return all;
}

GArray *gc_image_list_layers(GcObject image) {
  return add_layers(g_array_new(FALSE, FALSE, sizeof(GcObject)), gc_image_get_layers(image));
}

GBytes *gc_image_profile(GcObject image) {
  g_autoptr(GObject) profile = (GObject *)gimp_image_get_color_profile(image);
  gsize size = 0;
  const guint8 *data =
      profile ? gimp_color_profile_get_icc_profile(GIMP_COLOR_PROFILE(profile), &size) : NULL;

  return data ? g_bytes_new(data, size) : NULL;
}

GBytes *gc_item_profile(GcObject item) {
  return gimp_item_is_layer(item) ? gc_image_profile(gimp_item_get_image(item)) : NULL;
}
