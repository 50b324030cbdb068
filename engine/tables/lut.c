#include "engine/tables/lut.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

/* A Hald image of level n is n^3 pixels a side, and holds a cube of n^2. */
enum { MAX_LEVEL = 16, MAX_SIDE = 144, MAX_CUBE_MB = 32 };

/* MAX_SIDE, which is level 12, limits a cube to 36 MB of the card's memory. */
static void downsample(const float *from, int side, float *to) {
  for (int i = 0; i < MAX_SIDE * MAX_SIDE * MAX_SIDE; i++, to += 3) {
    int g = i / MAX_SIDE % MAX_SIDE, b = i / MAX_SIDE / MAX_SIDE;
    GcVec at = gc_vec((float)(i % MAX_SIDE), (float)g, (float)b, 0);
    GcVec p = gc_cube_sample(from, side, at * (float)(side - 1) / (MAX_SIDE - 1));

    memcpy(to, &p, 3 * sizeof(float));
  }
}

static GBytes *from_hald(const GcPictureFile *picture, GError **error) {
  const int level = (int)lround(cbrt(picture->width)), side = level * level;
  const size_t n = (size_t)side * (size_t)side * (size_t)side;
  const GcLutHeader header = {.curves.high = {1, 1, 1},
                              .cube = {.size = MIN(side, MAX_SIDE), .high = {1, 1, 1}}};
  const size_t bytes = sizeof header + gc_lut_count(&header) * 3 * sizeof(float);

  if (level < 2 || picture->width != side * level || picture->height != side * level) {
    gc_fail(
        error, GC_ERROR_INPUT,
        _("it is %d x %d, and a Hald image is a square whose side is a number cubed, such as 512"),
        picture->width, picture->height);
    return NULL;
  }

  GcLutHeader *result = g_malloc(bytes);
  g_autofree float *whole = side > MAX_SIDE ? g_new(float, 3 * n) : NULL;
  float *points = whole ? whole : (float *)(result + 1);

  *result = header;
  for (size_t i = 0; i < n; i++) {
    GcVec p = gc_picture_file_pixel(picture, i);

    memcpy(points + 3 * i, &p, 3 * sizeof(float));
  }
  if (whole)
    downsample(whole, side, (float *)(result + 1));
  return g_bytes_new_take(result, bytes);
}

static GBytes *load_cube(const char *path, GError **error) {
  GStatBuf file;
  gboolean exists = g_stat(path, &file) == 0;
  g_autoptr(GError) cause = NULL;
  g_autofree char *bytes = NULL;
  gsize length = 0;

  if (exists && !S_ISREG(file.st_mode))
    gc_fail(error, GC_ERROR_INPUT, _("this is not an ordinary file"));
  else if (exists && file.st_size > MAX_CUBE_MB << 20)
    gc_fail(error, GC_ERROR_INPUT, _("the text is longer than the limit of %d MB"), MAX_CUBE_MB);
  else if (!g_file_get_contents(path, &bytes, &length, &cause))
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
  return bytes ? gc_cube_parse(bytes, length, error) : NULL;
}

static GBytes *load_hald(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GcPictureFile) picture =
      gc_picture_file_load(path, (int)pow(MAX_LEVEL, 6), GC_AS_STORED, &cause);

  if (!picture)
    gc_fail(error, GC_ERROR_INPUT, "%s",
            cause->code == GC_ERROR_UNAVAILABLE
                ? _("it is no picture, and its name does not end in .cube")
                : cause->message);
  return picture ? from_hald(picture, error) : NULL;
}

static GcAsset *load(const char *path, GError **error) {
  g_autofree char *lower = g_ascii_strdown(path, -1);
  GBytes *bytes = (g_str_has_suffix(lower, ".cube") ? load_cube : load_hald)(path, error);

  return bytes ? gc_asset_new((GcShape){0}, bytes) : NULL;
}

static gboolean has_size(const GcLutAxes *axes, int most) {
  return axes->size == 0 || (axes->size >= 2 && axes->size <= most);
}

static gboolean accepts(const GcAsset *asset) {
  gsize size = 0;
  const GcLutHeader *header = g_bytes_get_data(asset->bytes, &size);

  return size > sizeof *header && has_size(&header->curves, GC_CUBE_MAX_LENGTH) &&
         has_size(&header->cube, MAX_SIDE) &&
         size == sizeof *header + gc_lut_count(header) * 3 * sizeof(float);
}

const GcReader gc_lut_reader = {N_("the path of a .cube file or a Hald image"), load,
                                .accepts = accepts};
