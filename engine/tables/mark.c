#include "engine/tables/mark.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"

#include <glib/gi18n-lib.h>

/* A larger picture is averaged down to the longest side, so that it costs little at each use. */
enum { MAX_PIXELS = 200 * 1000 * 1000, LONGEST_SIDE = 3000 };

static GcVec average(const GcPictureFile *picture, GcRect square) {
  const GcRect rect = gc_rect_intersect(square, (GcRect){0, 0, picture->width, picture->height});
  GcVec sum = gc_splat(0);

  for (int y = rect.y; y < rect.y + rect.h; y++)
    for (int x = rect.x; x < rect.x + rect.w; x++)
      sum += gc_premultiply(gc_to_space(
          &picture->format.space,
          gc_picture_file_pixel(picture, (size_t)y * (size_t)picture->width + (size_t)x),
          picture->format.linear, false));
  return sum / gc_vec(sum[3], sum[3], sum[3], (float)(rect.w * rect.h));
}

static GcAsset *to_mark(GcPictureFile *loaded, const GError *cause, GError **error) {
  g_autoptr(GcPictureFile) picture = loaded;

  if (!picture) {
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }

  const int by = gc_div_up(MAX(picture->width, picture->height), LONGEST_SIDE);
  const GcShape shape = {gc_div_up(picture->width, by), gc_div_up(picture->height, by), 1};
  const size_t size = (size_t)shape.width * (size_t)shape.height * 4;
  guint8 *pixels = g_malloc(size), *next = pixels;

  for (int y = 0; y < shape.height; y++)
    for (int x = 0; x < shape.width; x++, next += 4)
      gc_store(&(GcFormat){GC_U8, 4, .alpha = true}, next,
               average(picture, (GcRect){x * by, y * by, by, by}));
  return gc_asset_new(shape, g_bytes_new_take(pixels, size));
}

static GcAsset *load(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  GcPictureFile *picture = gc_picture_file_load(path, MAX_PIXELS, GC_IN_SRGB, &cause);

  return to_mark(picture, cause, error);
}

static GcAsset *draw(const char *text, GError **error) {
  g_autoptr(GError) cause = NULL;
  GcPictureFile *picture = gc_lettering_draw(text, &cause);

  return to_mark(picture, cause, error);
}

static gboolean accepts(const GcAsset *asset) {
  const GcShape shape = asset->shape;

  return MIN(shape.width, shape.height) > 0 && MAX(shape.width, shape.height) <= LONGEST_SIDE &&
         g_bytes_get_size(asset->bytes) == (size_t)shape.width * (size_t)shape.height * 4;
}

const GcReader gc_mark_reader = {N_("the path of a picture"), load, .accepts = accepts};
const GcReader gc_lettering_reader = {N_("any text"), draw, accepts, .takes_text = TRUE};
