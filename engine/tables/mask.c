#include "engine/tables/mask.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"

#include <glib/gi18n-lib.h>

enum { MAX_PIXELS = 500 * 1000 * 1000 };

GcAsset *gc_mask_new(int width, int height, guint8 *levels) {
  return gc_asset_new_unique((GcShape){width, height, 1},
                             g_bytes_new_take(levels, (size_t)width * (size_t)height));
}

void gc_mask_levels(const GcFormat *format, const void *pixels, size_t n, guint8 *levels) {
  if (gc_pixel_bytes(format) == 1 && !format->linear) {
    memcpy(levels, pixels, n);
    return;
  }
  for (size_t i = 0; i < n; i++) {
    const GcVec stored = gc_load(format, (const char *)pixels + i * gc_pixel_bytes(format));
    const GcVec p = gc_premultiply(gc_to_space(&format->space, stored, format->linear, false));

    gc_store_sample(GC_U8, levels, i, gc_luma(&format->space, p));
  }
}

static GcAsset *load(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GcPictureFile) picture = gc_picture_file_load(path, MAX_PIXELS, GC_AS_STORED, &cause);

  if (!picture) {
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }

  const size_t n = (size_t)picture->width * (size_t)picture->height;
  guint8 *levels = g_malloc(n);

  gc_mask_levels(&picture->format, picture->pixels, n, levels);
  return gc_mask_new(picture->width, picture->height, levels);
}

static gboolean accepts(const GcAsset *asset) {
  const GcShape shape = asset->shape;

  return shape.width > 0 && shape.height > 0 &&
         g_bytes_get_size(asset->bytes) == (size_t)shape.width * (size_t)shape.height;
}

const GcReader gc_mask_reader = {N_("the path of a picture, {selection} or {layer:NAME}"), load,
                                 accepts, .is_second_picture = TRUE};

GcView gc_stage_mask(GcStage *stage, int index) {
  const GcAsset *asset = gc_stage_value(stage, index)->asset;
  GcView view = {.pitch = (size_t)stage->width,
                 .region = {0, 0, stage->width, stage->height},
                 .width = stage->width,
                 .height = stage->height,
                 .format = {GC_U8, 1, .space = GC_MEASURED}};

  if (!asset || stage->only_sizes)
    return view;
  if (asset->shape.width != stage->width || asset->shape.height != stage->height)
    stage->refusal = g_strdup_printf(_("%s has %d x %d pixels, but the picture has %d x %d"),
                                     stage->step->filter->params[index].name, asset->shape.width,
                                     asset->shape.height, stage->width, stage->height);
  else
    view.data = (char *)g_bytes_get_data(asset->bytes, NULL);
  return view;
}
