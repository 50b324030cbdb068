#include "plugin/common/image-pictures.h"

#include "engine/base/error.h"
#include "plugin/common/drawable.h"
#include "plugin/common/item.h"
#include "plugin/common/layer-copy.h"

#include <glib/gi18n-lib.h>

typedef struct {
  GcObject item;
  GHashTable *known;
} Binding;

/* What a picture is read for: a step's parameter, on a layer or a channel. */
typedef struct {
  GcObject item;
  const GcReader *reader;
} Use;

GHashTable *gc_image_pictures_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)gc_asset_unref);
}

/* On the canvas. */
static GcRect bounds_of(GcObject item) {
  GcRect bounds = {0, 0, gimp_drawable_get_width(item), gimp_drawable_get_height(item)};

  gimp_drawable_get_offsets(item, &bounds.x, &bounds.y);
  return bounds;
}

/* Reads what @from has within @part of the canvas. A channel's numbers are its levels. */
static GcAsset *read_mask(GcObject from, GcRect part, Use use, GError **error) {
  g_autoptr(GcLayerCopy) copy = gc_has_live_filters(from) ? gc_layer_copy_new(from) : NULL;
  g_autoptr(GcDrawable) drawable = gc_drawable_open(copy ? copy->shown : from, FALSE, error);
  const GcRect theirs = bounds_of(from), ours = bounds_of(use.item);

  if (!drawable)
    return NULL;
  part = gc_rect_intersect(gc_rect_intersect(part, theirs), ours);

  GcSource *source = gc_drawable_source(drawable);
  GcFormat format = source->format;
  const size_t pitch = (size_t)part.w * gc_pixel_bytes(&format);
  g_autofree char *rows = g_malloc_n(GC_TILE, pitch);

  format.linear &= gimp_item_is_layer(from);

  g_auto(GcMaskDraft) draft = gc_mask_draft_start(use.reader, &format, ours.w, ours.h);

  for (int y = part.y, n = 0; y < gc_rect_bottom(part); y += n) {
    n = MIN(GC_TILE - (y - theirs.y) % GC_TILE, gc_rect_bottom(part) - y);
    if (!source->read(source, (GcRect){part.x - theirs.x, y - theirs.y, part.w, n}, rows, pitch,
                      error))
      return NULL;
    for (int i = 0; i < n; i++)
      gc_mask_draft_add(&draft, rows + (size_t)i * pitch,
                        gc_rect_offset((GcRect){part.x, y + i, 1, 1}, ours, (size_t)ours.w, 1),
                        (size_t)part.w);
  }
  return gc_mask_draft_finish(&draft);
}

static GcAsset *read_selection(Use use, GError **error) {
  GcObject image = gimp_item_get_image(use.item);
  gboolean is_there = FALSE;
  int left = 0, top = 0, right = 0, bottom = 0;

  gimp_selection_bounds(image, &is_there, &left, &top, &right, &bottom);
  if (is_there)
    return read_mask(gimp_image_get_selection(image),
                     (GcRect){left, top, right - left, bottom - top}, use, error);
  gc_fail(error, GC_ERROR_INPUT,
          _("nothing is selected. Select the object first, as with Select Object."));
  return NULL;
}

static GcAsset *read_named(const char *name, Use use, GError **error) {
  GcObject image = gimp_item_get_image(use.item), found = gimp_image_get_layer_by_name(image, name);

  if (found == GC_NO_OBJECT)
    found = gimp_image_get_channel_by_name(image, name);
  if (found != GC_NO_OBJECT)
    return read_mask(found, bounds_of(found), use, error);
  gc_fail(error, GC_ERROR_INPUT, _("the image has no layer or channel \"%s\""), name);
  return NULL;
}

static GcAsset *find(const GcParam *param, const char *path, gconstpointer data, GError **error) {
  const Binding *binding = data;
  const Use use = {binding->item, param->reader};
  g_autofree char *key = g_strconcat(param->name, "=", path, NULL);
  GcAsset *picture = binding->known ? g_hash_table_lookup(binding->known, key) : NULL;

  if (picture)
    return gc_asset_ref(picture);
  if (!gc_item_check_usable(binding->item, FALSE, error))
    return NULL;
  if (g_str_equal(path, GC_FIELD_SELECTION)) {
    picture = read_selection(use, error);
  } else if (g_str_has_prefix(path, GC_FIELD_LAYER) && g_str_has_suffix(path, "}")) {
    const size_t start = strlen(GC_FIELD_LAYER);
    g_autofree char *name = g_strndup(path + start, strlen(path) - start - 1);

    picture = read_named(name, use, error);
  }
  if (picture && binding->known)
    g_hash_table_insert(binding->known, g_steal_pointer(&key), gc_asset_ref(picture));
  return picture;
}

GcRecipe *gc_recipe_bind_image(const GcRecipe *recipe, GcObject item, GHashTable *known,
                               GError **error) {
  return gc_recipe_bind(recipe, find, &(Binding){item, known}, error);
}
