#include "engine/tables/psf.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"
#include "engine/kernel-text/parse.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

enum { MAX_PIXELS = 2048 * 2048 };
/* The edge of a smaller picture is still part of the point. */
enum { LEAST_SIDE_WITH_BACKGROUND = 7 };
/* Three standard deviations of normal noise, in median absolute deviations. */
#define NOISE_LIMIT (3 / 0.6745)

/* A picture that is larger than a kernel may be is cropped to its middle. */
static GcKernel *from_picture(const GcPictureFile *picture, GError **error) {
  int width = MIN(picture->width, GC_KERNEL_MAX_SIDE),
      height = MIN(picture->height, GC_KERNEL_MAX_SIDE);
  int left = picture->width / 2 - width / 2, top = picture->height / 2 - height / 2;

  if (picture->pages > 1) {
    gc_fail(error, GC_ERROR_INPUT, _("it has %d pages. Save the one that is in focus by itself."),
            picture->pages);
    return NULL;
  }

  GcKernel *point = gc_kernel_new(width, height);

  for (int i = 0; i < width * height; i++) {
    GcVec p = gc_premultiply(gc_picture_file_pixel(
        picture, (size_t)(top + i / width) * (size_t)picture->width + (size_t)(left + i % width)));
    double grey = ((double)p[0] + p[1] + p[2]) / 3;

    point->weights[i] = isfinite(grey) ? grey : 0;
  }
  return point;
}

static GcKernel *read_point(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GcPictureFile) picture = gc_picture_file_load(path, MAX_PIXELS, GC_AS_STORED, &cause);

  if (picture)
    return from_picture(picture, error);
  if (cause->code != GC_ERROR_UNAVAILABLE) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
  }

  g_autofree char *text = gc_text_load(path, error);

  return text ? gc_kernel_parse(text, NULL, error) : NULL;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t n) {
  qsort(values, n, sizeof *values, compare);
  return values[n / 2];
}

/* The picture's edge gives the camera's offset and noise. */
static void remove_background(GcKernel *point) {
  const int w = point->width, h = point->height;
  double edge[4 * GC_KERNEL_MAX_SIDE], peak = -INFINITY, level = 0, noise = 0;
  size_t n = 0;

  for (int i = 0; i < w * h; i++) {
    peak = MAX(peak, point->weights[i]);
    if (i < w || i >= w * (h - 1) || i % w == 0 || i % w == w - 1)
      edge[n++] = point->weights[i];
  }
  if (MIN(w, h) >= LEAST_SIDE_WITH_BACKGROUND) {
    level = median(edge, n);
    for (size_t i = 0; i < n; i++)
      edge[i] = fabs(edge[i] - level);
    noise = NOISE_LIMIT * median(edge, n);
  }
  for (int i = 0; i < w * h; i++)
    point->weights[i] =
        point->weights[i] - level > noise ? (point->weights[i] - level) / (peak - level) : 0;
}

/* Drops the empty outer rows and columns, which would only cost time. */
static GcKernel *trim(const GcKernel *point) {
  int left = point->width / 2, right = left, top = point->height / 2, bottom = top;

  for (int i = 0; i < point->width * point->height; i++) {
    if (point->weights[i] > 0) {
      left = MIN(left, i % point->width);
      right = MAX(right, i % point->width);
      top = MIN(top, i / point->width);
      bottom = MAX(bottom, i / point->width);
    }
  }

  GcKernel *kernel = gc_kernel_new(right - left + 1, bottom - top + 1);

  for (int i = 0; i < kernel->width * kernel->height; i++)
    kernel->weights[i] =
        point->weights[(top + i / kernel->width) * point->width + left + i % kernel->width];
  kernel->origin_x = point->width / 2 - left;
  kernel->origin_y = point->height / 2 - top;
  return kernel;
}

static gboolean accepts(const GcAsset *asset) {
  g_autoptr(GcKernel) kernel = gc_kernel_from_asset(asset);

  for (int i = 0; kernel && i < kernel->width * kernel->height; i++)
    if (!(kernel->weights[i] <= 1))
      return FALSE;
  return kernel && gc_kernel_is_blur(kernel);
}

static GcAsset *load(const char *path, GError **error) {
  g_autoptr(GcKernel) point = read_point(path, error);

  if (!point)
    return NULL;
  remove_background(point);

  g_autoptr(GcKernel) kernel = trim(point);

  /* A kernel gathers from a pixel's neighbours, where a point spreads to them. */
  gc_kernel_flip(kernel);

  g_autoptr(GcAsset) asset = gc_kernel_to_asset(kernel);

  if (accepts(asset))
    return g_steal_pointer(&asset);
  gc_fail(error, GC_ERROR_INPUT, _("it shows no point that is brighter than its edge"));
  return NULL;
}

const GcReader gc_psf_reader = {N_("the path of a picture, or of its numbers as text"), load,
                                .accepts = accepts};
