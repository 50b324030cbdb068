#include "plugin/batch/layers.h"

#include "batch/server/engine.h"
#include "plugin/common/drawable.h"
#include "plugin/common/item.h"
#include "plugin/common/selection.h"

#include <glib/gi18n-lib.h>

/* Adds a top layer that shows what the image does. GC_NO_OBJECT on failure. */
static GcObject add_visible(const GcPicture *picture, GError **error) {
  GcObject layer = gimp_layer_new_from_visible(picture->image, picture->image, "Background");

  if (layer != GC_NO_OBJECT && gimp_image_insert_layer(picture->image, layer, GC_NO_OBJECT, 0))
    return layer;
  gc_fail_in_pdb(error, _("GIMP cannot merge its layers"));
  return GC_NO_OBJECT;
}

static GcHistogram *count_layer(GcObject layer, const GcBinning *binning, GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, FALSE, error);

  gc_server_engine_start();
  return drawable ? gc_engine_bin(gc_server_engine(), gc_drawable_source(drawable), binning,
                                  &gc_server_progress, error)
                  : NULL;
}

gboolean gc_picture_merge(GcPicture *picture, gboolean notes_losses, GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image),
                    channels = gc_image_get_channels(picture->image);

  if (notes_losses && channels->len > 0)
    gc_note(picture->notes, GC_NOTE_LOSS, _("left out its extra channels"));
  if (!picture->format || !(picture->format->traits & GC_HOLDS_LAYERS))
    return TRUE;

  GcObject merged = add_visible(picture, error);

  if (merged == GC_NO_OBJECT)
    return FALSE;
  for (guint i = 0; i < layers->len; i++)
    gimp_image_remove_layer(picture->image, g_array_index(layers, GcObject, i));
  gimp_selection_none(picture->image);

  g_autoptr(GcHistogram) histogram =
      count_layer(merged, &(GcBinning){.bins = GC_HISTOGRAM_MIN_BINS}, error);

  if (histogram && histogram->channels[GC_CHANNEL_ALPHA].stats.min >= 1)
    gimp_layer_flatten(merged);
  if (notes_losses && layers->len > 1)
    gc_note(picture->notes, GC_NOTE_LOSS, _("merged its visible layers"));
  return histogram != NULL;
}

/* The layers that have pixels of their own, with every lock lifted until they are done. */
typedef struct {
  GcStack stack;
  GArray *layers, *locked;
  const GcRecipe *recipe;
  GcDrawable *slice;
  GcRecurved *recurved;
} Layers;

static void collect_layers(Layers *self, GcObject image) {
  g_autoptr(GArray) items = gc_image_list_layers(image);

  for (guint i = 0; i < items->len; i++) {
    GcObject item = g_array_index(items, GcObject, i);

    if (gimp_item_get_lock_content(item) && gimp_item_set_lock_content(item, FALSE))
      g_array_append_val(self->locked, item);
    if (!gimp_item_is_group(item))
      g_array_append_val(self->layers, item);
  }
}

static void close_slice(Layers *self) {
  g_clear_pointer(&self->recurved, gc_recurved_free);
  g_clear_pointer(&self->slice, gc_drawable_close);
}

static void layers_clear(Layers *self) {
  close_slice(self);
  for (guint i = 0; i < self->locked->len; i++)
    gimp_item_set_lock_content(g_array_index(self->locked, GcObject, i), TRUE);
  g_clear_pointer(&self->stack.measurements, g_ptr_array_unref);
  g_array_unref(self->locked);
  g_array_unref(self->layers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layers, layers_clear)

/* The whole stack is measured while the first layer is filtered, before any layer has changed. */
static GcSource *open_slice(GcStack *stack, int index, GError **error) {
  Layers *self = (Layers *)stack;

  close_slice(self);
  self->slice = gc_drawable_open(g_array_index(self->layers, GcObject, index), FALSE, error);
  if (!self->slice)
    return NULL;
  self->recurved = gc_drawable_recurve(self->slice, self->recipe);
  return gc_recurved_source(self->recurved, gc_drawable_source(self->slice));
}

static gboolean filter_layer(GcObject layer, const GcRecipe *recipe, GcStack *stack,
                             GError **error) {
  if (gc_recipe_adds_alpha(recipe))
    gimp_layer_add_alpha(layer);

  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, TRUE, error);

  if (!drawable)
    return FALSE;
  gc_drawable_source(drawable)->stack = stack;
  return gc_drawable_source(drawable)->selection.w == 0 ||
         (gc_drawable_filter(drawable, drawable, gc_server_engine(), recipe, &gc_server_progress,
                             error) &&
          gc_drawable_merge(drawable, error));
}

gboolean gc_picture_filter(GcPicture *picture, const GcRecipe *recipe, gboolean as_stack,
                           GError **error) {
  g_auto(GcSavedSelection) saved = gc_selection_set_aside(picture->image);
  g_auto(Layers) all = {.layers = g_array_new(FALSE, FALSE, sizeof(GcObject)),
                        .locked = g_array_new(FALSE, FALSE, sizeof(GcObject)),
                        .recipe = recipe};

  gc_server_engine_start();
  collect_layers(&all, saved.image);
  all.stack = (GcStack){(int)all.layers->len, open_slice, NULL};
  for (guint i = 0; i < all.layers->len; i++)
    if (!filter_layer(g_array_index(all.layers, GcObject, i), recipe, as_stack ? &all.stack : NULL,
                      error))
      return FALSE;
  return TRUE;
}

GcHistogram *gc_picture_bin(GcPicture *picture, const GcBinning *binning, GError **error) {
  g_auto(GcSavedSelection) saved = gc_selection_set_aside(picture->image);
  GcObject visible = add_visible(picture, error);

  if (visible == GC_NO_OBJECT)
    return NULL;

  GcHistogram *histogram = count_layer(visible, binning, error);

  gimp_image_remove_layer(saved.image, visible);
  return histogram;
}
