#include "plugin/batch/layers.h"

#include "batch/server/histogram-sum.h"
#include "batch/server/stack.h"
#include "engine/base/error.h"
#include "engine/job/chain.h"
#include "plugin/common/drawable.h"
#include "plugin/common/host.h"

#include <glib/gi18n-lib.h>

static gboolean is_layered(const GcPicture *picture) {
  return picture->format && picture->format->traits & GC_HOLDS_LAYERS;
}

/* Adds a top layer that shows what the image does. GC_NO_OBJECT on failure. */
static GcObject add_visible(const GcPicture *picture, GError **error) {
  GcObject layer = gimp_layer_new_from_visible(picture->image, picture->image, "Background");

  if (layer != GC_NO_OBJECT && gimp_image_insert_layer(picture->image, layer, GC_NO_OBJECT, 0))
    return layer;
  gc_fail_in_pdb(error, _("GIMP cannot merge its layers"));
  return GC_NO_OBJECT;
}

/* A selection that was saved with the file must not limit a batch, so a channel holds it meanwhile.
 */
typedef struct {
  GcObject image, channel;
  GArray *selected_layers;
} SelectionAside;

static SelectionAside set_selection_aside(GcObject image) {
  SelectionAside aside = {image, GC_NO_OBJECT, gc_image_get_selected_layers(image)};

  if (!gimp_selection_is_empty(image)) {
    aside.channel = gimp_selection_save(image);
    gimp_selection_none(image);
  }
  return aside;
}

static void restore_selection(const SelectionAside *aside) {
  if (aside->channel != GC_NO_OBJECT) {
    gimp_image_select_item(aside->image, GIMP_CHANNEL_OP_REPLACE, aside->channel);
    gimp_image_remove_channel(aside->image, aside->channel);
  }
  gc_image_set_selected_layers(aside->image, aside->selected_layers);
  g_array_unref(aside->selected_layers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectionAside, restore_selection)

static gboolean merge(GcPicture *picture, GArray *layers, GError **error) {
  GcObject merged = add_visible(picture, error);

  if (merged == GC_NO_OBJECT)
    return FALSE;
  for (guint i = 0; i < layers->len; i++)
    gimp_image_remove_layer(picture->image, g_array_index(layers, GcObject, i));
  gimp_selection_none(picture->image);

  g_autoptr(GcHistogram) histogram = gc_host_histogram(merged, GC_HISTOGRAM_MIN_BINS, error);

  if (histogram && histogram->channels[GC_CHANNEL_ALPHA].stats.min >= 1)
    gimp_layer_flatten(merged);
  if (layers->len > 1)
    gc_note(picture->notes, GC_NOTE_LOSS, _("merged its visible layers"));
  return histogram != NULL;
}

gboolean gc_picture_arrange(GcPicture *picture, const GcFileFormat *target, GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  GcFileTraits source = picture->format ? picture->format->traits : 0;
  g_autoptr(GArray) channels = gc_image_get_channels(picture->image);

  if (target->traits & GC_HOLDS_LAYERS)
    return TRUE;
  if (channels->len > 0)
    gc_note(picture->notes, GC_NOTE_LOSS, _("left out its extra channels"));
  if (is_layered(picture))
    return merge(picture, layers, error);
  if (layers->len == 1 || target->traits & (GC_HOLDS_PAGES | (source & GC_HOLDS_FRAMES)))
    return TRUE;
  return gc_fail(error, GC_ERROR_FAILED,
                 _("It has %u pages or frames, which %s cannot hold. Use --format tif."),
                 layers->len, target->name);
}

/* Takes the array over. */
static gboolean filter_layers(GArray *taken, const GcRecipe *recipe, GError **error) {
  g_autoptr(GArray) layers = taken;
  gboolean done = TRUE;

  for (guint i = 0; done && i < layers->len; i++) {
    GcObject layer = g_array_index(layers, GcObject, i);
    gboolean locked = gimp_item_get_lock_content(layer);

    if (locked)
      gimp_item_set_lock_content(layer, FALSE);
    done = gimp_item_is_group(layer) ? filter_layers(gc_item_get_children(layer), recipe, error)
                                     : gc_host_apply(layer, recipe, "", error);
    if (locked)
      gimp_item_set_lock_content(layer, TRUE);
  }
  return done;
}

/* A copy of the layer, which has its type and its mode, takes the result and then its place. */
static gboolean reshape_layer(GcObject image, GcObject layer, const GcRecipe *recipe,
                              GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, FALSE, error);
  int width = drawable ? gc_drawable_source(drawable)->width : 0;
  int height = drawable ? gc_drawable_source(drawable)->height : 0;

  if (!drawable || !gc_recipe_result_size(recipe, &width, &height, error))
    return FALSE;

  g_autofree char *name = gimp_item_get_name(layer);
  GcObject copy = gimp_layer_copy(layer);

  if (!gimp_image_insert_layer(image, copy, GC_NO_OBJECT,
                               gimp_image_get_item_position(image, layer)) ||
      !gimp_layer_resize(copy, width, height, 0, 0))
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
  if (!gc_host_apply_into(layer, copy, recipe, "", error))
    return FALSE;
  g_clear_pointer(&drawable, gc_drawable_close);
  gimp_image_remove_layer(image, layer);
  gimp_item_set_name(copy, name);
  return gimp_layer_set_offsets(copy, 0, 0);
}

static gboolean reshape(GcObject image, const GcRecipe *recipe, GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(image);

  gimp_selection_none(image);
  for (guint i = 0; i < layers->len; i++)
    if (!reshape_layer(image, g_array_index(layers, GcObject, i), recipe, error))
      return FALSE;
  return gimp_image_resize_to_layers(image);
}

gboolean gc_picture_filter(GcPicture *picture, const GcRecipe *recipe, GError **error) {
  if (!gc_recipe_check_in_gimp(recipe, NULL))
    return reshape(picture->image, recipe, error);

  g_auto(SelectionAside) aside = set_selection_aside(picture->image);

  return filter_layers(gc_image_get_layers(aside.image), recipe, error);
}

gboolean gc_picture_check_reshaping(const GcPicture *picture, const GcFileFormat *target,
                                    const GcRecipe *recipe, GError **error) {
  if (!recipe || gc_recipe_check_in_gimp(recipe, NULL) || !is_layered(picture) ||
      (target && !(target->traits & GC_HOLDS_LAYERS)))
    return TRUE;
  return gc_fail(error, GC_ERROR_FAILED,
                 _("Its layers must be merged to change their size. Use --format tif."));
}

static GcHistogram *count_for_stack(gpointer layers, int index, const GcRecipe *before,
                                    GcFormat *stored, GError **error) {
  g_autoptr(GcDrawable) drawable =
      gc_drawable_open(g_array_index((GArray *)layers, GcObject, index), FALSE, error);
  g_autoptr(GcEngine) engine = drawable ? gc_host_engine(error) : NULL;

  if (!engine)
    return NULL;
  *stored = gc_drawable_source(drawable)->format;
  return gc_engine_count(engine, before, gc_drawable_source(drawable), GC_HISTOGRAM_MIN_BINS, TRUE,
                         NULL, error);
}

GcRecipe *gc_picture_settle(GcPicture *picture, const GcRecipe *recipe, GError **error) {
  g_auto(SelectionAside) aside = set_selection_aside(picture->image);
  g_autoptr(GArray) layers = gc_image_get_layers(aside.image);

  return gc_stack_settle(&(GcStack){(int)layers->len, count_for_stack, layers}, recipe, error);
}

static GcHistogram *measure_pages(const GcPicture *picture, const GcBinning *binning,
                                  GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  g_autoptr(GcHistogram) sum = NULL;

  for (guint i = 0; i < layers->len; i++) {
    GcHistogram *page = gc_host_bin(g_array_index(layers, GcObject, i), binning, error);

    if (!page)
      return NULL;
    gc_histogram_accumulate(&sum, page);
  }
  return g_steal_pointer(&sum);
}

GcHistogram *gc_picture_histogram(GcPicture *picture, int bins, GError **error) {
  return gc_picture_bin(picture, &(GcBinning){.bins = bins}, error);
}

GcHistogram *gc_picture_bin(GcPicture *picture, const GcBinning *binning, GError **error) {
  g_auto(SelectionAside) aside = set_selection_aside(picture->image);

  if (!is_layered(picture))
    return measure_pages(picture, binning, error);

  GcObject visible = add_visible(picture, error);

  if (visible == GC_NO_OBJECT)
    return NULL;

  GcHistogram *histogram = gc_host_bin(visible, binning, error);

  gimp_image_remove_layer(aside.image, visible);
  return histogram;
}
