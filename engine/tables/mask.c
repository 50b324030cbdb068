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

GcMaskDraft gc_mask_draft_start(const GcReader *reader, const GcFormat *format, int width,
                                int height) {
  const size_t n = (size_t)width * (size_t)height;

  return (GcMaskDraft){*format, width, height, g_malloc0(n),
                       format->alpha && reader == &gc_mask_reader ? g_malloc0(n) : NULL};
}

void gc_mask_draft_add(GcMaskDraft *draft, const void *pixels, size_t at, size_t n) {
  const GcFormat *format = &draft->format;

  gc_mask_levels(format, pixels, n, draft->levels + at);
  for (size_t i = 0; draft->opacities && i < n; i++)
    gc_store_sample(GC_U8, draft->opacities, at + i,
                    gc_load(format, (const char *)pixels + i * gc_pixel_bytes(format))[3]);
}

/* Much of a cut-out is transparent. So may much of a mask be, but its rest is mostly black and
 * white. Black alone would mark nothing, so it is taken for a cut-out. */
static gboolean is_cut_out(const GcMaskDraft *draft) {
  const size_t n = draft->opacities ? (size_t)draft->width * (size_t)draft->height : 0;
  size_t n_clear = 0, n_black = 0, n_white = 0, n_others = 0;

  for (size_t i = 0; i < n; i++) {
    const guint8 level = draft->levels[i], opacity = draft->opacities[i];

    ++*(opacity == 0 ? &n_clear : level == 0 ? &n_black : level == opacity ? &n_white : &n_others);
  }
  return n_clear > n / 10 && (n_others > n_black + n_white || n_clear + n_black == n);
}

GcAsset *gc_mask_draft_finish(GcMaskDraft *draft) {
  guint8 **chosen = is_cut_out(draft) ? &draft->opacities : &draft->levels;

  return gc_mask_new(draft->width, draft->height, g_steal_pointer(chosen));
}

void gc_mask_draft_clear(GcMaskDraft *draft) {
  g_free(draft->levels);
  g_free(draft->opacities);
}

static GcAsset *load(const GcReader *reader, const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GcPictureFile) picture = gc_picture_file_load(path, MAX_PIXELS, GC_AS_STORED, &cause);

  if (!picture) {
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }

  g_auto(GcMaskDraft) draft =
      gc_mask_draft_start(reader, &picture->format, picture->width, picture->height);

  gc_mask_draft_add(&draft, picture->pixels, 0, (size_t)picture->width * (size_t)picture->height);
  return gc_mask_draft_finish(&draft);
}

static GcAsset *load_mask(const char *path, GError **error) {
  return load(&gc_mask_reader, path, error);
}

static GcAsset *load_map(const char *path, GError **error) {
  return load(&gc_map_reader, path, error);
}

static gboolean accepts(const GcAsset *asset) {
  const GcShape shape = asset->shape;

  return shape.width > 0 && shape.height > 0 &&
         g_bytes_get_size(asset->bytes) == (size_t)shape.width * (size_t)shape.height;
}

#define WHAT N_("the path of a picture, {selection} or {layer:NAME}")

const GcReader gc_mask_reader = {WHAT, load_mask, accepts, .is_second_picture = TRUE};
const GcReader gc_map_reader = {WHAT, load_map, accepts, .is_second_picture = TRUE};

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
