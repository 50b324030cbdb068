#include "engine/tables/reference.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"

#include <glib/gi18n-lib.h>

enum { MAX_PIXELS = 200 * 1000 * 1000 };

static size_t count_pixels(const GcPictureFile *picture) {
  return (size_t)picture->width * (size_t)picture->height;
}

/* A pixel's perceptual colours. @weight gets its alpha, or 0 if a colour is not finite. */
static GcVec read_tones(const GcPictureFile *picture, size_t index, float *weight) {
  const GcFormat *format = &picture->format;
  GcVec p =
      gc_to_space(&format->space, gc_picture_file_pixel(picture, index), format->linear, false);

  *weight = gc_is_finite(p[0] + p[1] + p[2]) ? gc_saturate(p[3]) : 0;
  return p;
}

/* As for a layer, floats that lie mostly outside 0..1 keep a scale of their own. */
static void find_range(const GcPictureFile *picture, GcReference *reference) {
  float low = INFINITY, high = -INFINITY, weight = 0;
  gint64 outside = 0;

  for (size_t i = 0; picture->format.type >= GC_HALF && i < count_pixels(picture); i++) {
    GcVec p = read_tones(picture, i, &weight);

    for (int c = 0; c < 3 && weight > 0; c++) {
      low = MIN(low, p[c]);
      high = MAX(high, p[c]);
      outside += p[c] < 0 || p[c] > 1 ? 1 : -1;
    }
  }
  reference->low = outside > 0 && low < high ? low : 0;
  reference->high = outside > 0 && low < high ? high : 1;
}

static gboolean count(const GcPictureFile *picture, GcReference *reference) {
  g_autofree double *sums = g_malloc0_n(GC_REFERENCE_ROWS, GC_REFERENCE_LEVELS * sizeof(double));
  float weight = 0;

  for (size_t i = 0; i < count_pixels(picture); i++) {
    GcVec p =
        (read_tones(picture, i, &weight) - reference->low) / (reference->high - reference->low);
    guint64 luma = GC_LUMA_UNIT / 2;

    for (size_t c = 0; c < 3; c++) {
      size_t level = (size_t)(gc_saturate(p[c]) * (GC_REFERENCE_LEVELS - 1) + 0.5f);

      sums[c * GC_REFERENCE_LEVELS + level] += weight;
      luma += level * picture->format.space.luma[c];
    }
    sums[(size_t)GC_REFERENCE_LUMA * GC_REFERENCE_LEVELS + luma / GC_LUMA_UNIT] += weight;
  }
  for (size_t c = 0; c < GC_REFERENCE_ROWS; c++) {
    double *row = sums + c * GC_REFERENCE_LEVELS;

    for (int i = 1; i < GC_REFERENCE_LEVELS; i++)
      row[i] += row[i - 1];
    if (row[GC_REFERENCE_LEVELS - 1] == 0)
      return FALSE;
    for (int i = 0; i < GC_REFERENCE_LEVELS; i++)
      reference->shares[c][i] = (float)(row[i] / row[GC_REFERENCE_LEVELS - 1]);
  }
  return TRUE;
}

static GcAsset *load(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GcPictureFile) picture = gc_picture_file_load(path, MAX_PIXELS, GC_AS_STORED, &cause);
  g_autofree GcReference *reference = g_new(GcReference, 1);

  if (!picture) {
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }
  find_range(picture, reference);
  if (count(picture, reference))
    return gc_asset_new((GcShape){GC_REFERENCE_LEVELS, GC_REFERENCE_ROWS, 1},
                        g_bytes_new_take(g_steal_pointer(&reference), sizeof(GcReference)));
  gc_fail(error, GC_ERROR_INPUT, _("it has no visible pixel"));
  return NULL;
}

static gboolean accepts(const GcAsset *asset) {
  return g_bytes_get_size(asset->bytes) == sizeof(GcReference);
}

const GcReader gc_reference_reader = {N_("the path of a picture"), load, .accepts = accepts};
