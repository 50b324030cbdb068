#include "plugin/common/new-image.h"

#include "engine/base/error.h"
#include "plugin/common/host.h"
#include "plugin/common/item.h"

#include <glib/gi18n-lib.h>

/* The layers' pixels will be replaced, so only masks and channels are worth interpolating. */
static gboolean scale_copy(GcObject copy, const GArray *layers, int width, int height) {
  g_autoptr(GArray) channels = gc_image_get_channels(copy);
  gboolean has_masks = channels->len > 0;

  for (guint i = 0; i < layers->len; i++)
    has_masks |= gimp_layer_get_mask(g_array_index(layers, GcObject, i)) != GC_NO_OBJECT;
  gimp_context_push();
  gimp_context_set_interpolation(has_masks ? GIMP_INTERPOLATION_CUBIC : GIMP_INTERPOLATION_NONE);

  const gboolean scaled = gimp_image_scale(copy, width, height);

  gimp_context_pop();
  return scaled;
}

/* GIMP rounds a layer's edges and not its size, so it may want a pixel more or less. */
static gboolean fill_layer(GcObject from, GcObject to, const GcRecipe *recipe, const char *title,
                           GError **error) {
  g_autofree char *steps = gc_recipe_to_text(recipe, GC_RECIPE_BRIEF);
  g_autofree char *text =
      g_strdup_printf("%s resize width=%d height=%d fit=exact enlarge=true space=perceptual", steps,
                      gimp_drawable_get_width(to), gimp_drawable_get_height(to));
  g_autoptr(GcRecipe) fitted = gc_recipe_parse(text, error);

  return fitted && gc_host_render(from, to, fitted, title, error);
}

static void set_locks(GcObject layer, GcObject like) {
  gimp_item_set_lock_content(layer, like != GC_NO_OBJECT && gimp_item_get_lock_content(like));
  if (!gimp_item_is_group(layer))
    gimp_layer_set_lock_alpha(layer, like != GC_NO_OBJECT && gimp_layer_get_lock_alpha(like));
}

/* A copy without a selection, a lock or an inactive component, which would keep pixels as they are.
 * Its layers' live filters are merged, so that the recipe gets what the canvas shows. */
static GcObject copy_as_shown(GcObject image) {
  GcObject copy = gimp_image_duplicate(image);
  g_autoptr(GArray) layers = gc_image_list_layers(copy);
  const gboolean is_grey = gimp_image_get_base_type(copy) == GIMP_GRAY;

  gimp_image_undo_disable(copy);
  gimp_selection_none(copy);
  for (GimpChannelType c = GIMP_CHANNEL_RED; c <= GIMP_CHANNEL_ALPHA; c++)
    if (is_grey ? c == GIMP_CHANNEL_GRAY : c <= GIMP_CHANNEL_BLUE || c == GIMP_CHANNEL_ALPHA)
      gimp_image_set_component_active(copy, c, TRUE);
  for (guint i = 0; i < layers->len; i++) {
    GcObject layer = g_array_index(layers, GcObject, i);

    set_locks(layer, GC_NO_OBJECT);
    if (!gimp_item_is_group(layer))
      gc_merge_live_filters(layer);
  }
  return copy;
}

static gboolean fill_copy(GcObject shown, GcObject copy, const GcRecipe *recipe, const char *title,
                          GError **error) {
  g_autoptr(GArray) old = gc_image_list_layers(shown), new = gc_image_list_layers(copy);
  int width = gimp_image_get_width(shown), height = gimp_image_get_height(shown);

  if (!gc_recipe_result_size(recipe, &width, &height, error))
    return FALSE;
  if (!scale_copy(copy, new, width, height) || old->len != new->len)
    return gc_fail(error, GC_ERROR_FAILED, "%s", gc_get_pdb_error());
  for (guint i = 0; i < new->len; i++) {
    GcObject to = g_array_index(new, GcObject, i);

    if (!gimp_item_is_group(to) &&
        !fill_layer(g_array_index(old, GcObject, i), to, recipe, title, error))
      return FALSE;
  }
  return TRUE;
}

static void copy_locks(GcObject from, GcObject to) {
  g_autoptr(GArray) old = gc_image_list_layers(from), new = gc_image_list_layers(to);

  for (guint i = 0; i < MIN(old->len, new->len); i++)
    set_locks(g_array_index(new, GcObject, i), g_array_index(old, GcObject, i));
}

GcObject gc_new_image_from_recipe(GcObject image, const GcRecipe *recipe, const char *title,
                                  GError **error) {
  GcObject shown = copy_as_shown(image), copy = copy_as_shown(shown);
  const gboolean filled = fill_copy(shown, copy, recipe, title, error);

  gimp_image_delete(shown);
  if (!filled) {
    gimp_image_delete(copy);
    return GC_NO_OBJECT;
  }
  copy_locks(image, copy);
  gimp_image_undo_enable(copy);
  return copy;
}
