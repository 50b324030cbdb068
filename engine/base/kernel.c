#include "engine/base/kernel.h"

#include "engine/base/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

static size_t cell_count(const GcKernel *kernel) {
  return (size_t)kernel->width * (size_t)kernel->height;
}

GcKernel *gc_kernel_new(int width, int height) {
  GcKernel *kernel = g_new(GcKernel, 1);

  *kernel = (GcKernel){width, height, .origin_x = (width - 1) / 2, .origin_y = (height - 1) / 2};
  kernel->weights = g_new0(double, cell_count(kernel));
  return kernel;
}

GcKernel *gc_kernel_copy(const GcKernel *kernel) {
  GcKernel *copy = g_memdup2(kernel, sizeof *kernel);

  copy->weights = g_memdup2(kernel->weights, cell_count(kernel) * sizeof(double));
  return copy;
}

void gc_kernel_free(GcKernel *kernel) {
  if (!kernel)
    return;
  g_free(kernel->weights);
  g_free(kernel);
}

/* In an asset, the weights follow this header. */
typedef struct {
  gint32 origin_x, origin_y, has_divisor, has_offset;
  double divisor, offset;
} AssetHeader;

GcAsset *gc_kernel_to_asset(const GcKernel *kernel) {
  AssetHeader header = {.origin_x = kernel->origin_x,
                        .origin_y = kernel->origin_y,
                        .has_divisor = kernel->has_divisor,
                        .has_offset = kernel->has_offset,
                        .divisor = kernel->divisor,
                        .offset = kernel->offset};
  GByteArray *bytes = g_byte_array_new();

  g_byte_array_append(bytes, (const guint8 *)&header, sizeof header);
  g_byte_array_append(bytes, (const guint8 *)kernel->weights,
                      (guint)(cell_count(kernel) * sizeof(double)));
  return gc_asset_new((GcShape){kernel->width, kernel->height, 1},
                      g_byte_array_free_to_bytes(bytes));
}

GcKernel *gc_kernel_from_asset(const GcAsset *asset) {
  GcShape shape = asset->shape;
  gsize size = 0;
  const char *data = g_bytes_get_data(asset->bytes, &size);
  AssetHeader header;

  if (shape.width < 1 || shape.width > GC_KERNEL_MAX_SIDE || shape.height < 1 ||
      shape.height > GC_KERNEL_MAX_SIDE || shape.depth != 1 ||
      size != sizeof header + (size_t)shape.width * (size_t)shape.height * sizeof(double))
    return NULL;
  memcpy(&header, data, sizeof header);
  if (header.origin_x < 0 || header.origin_x >= shape.width || header.origin_y < 0 ||
      header.origin_y >= shape.height || !isfinite(header.divisor) || !isfinite(header.offset))
    return NULL;

  GcKernel *kernel = g_new(GcKernel, 1);
  *kernel = (GcKernel){.width = shape.width,
                       .height = shape.height,
                       .origin_x = header.origin_x,
                       .origin_y = header.origin_y,
                       .weights = g_memdup2(data + sizeof header, size - sizeof header),
                       .has_divisor = header.has_divisor != 0,
                       .has_offset = header.has_offset != 0,
                       .divisor = header.divisor,
                       .offset = header.offset};
  return kernel;
}

double gc_kernel_sum(const GcKernel *kernel) {
  double sum = 0, magnitude = 0;

  for (size_t i = 0; i < cell_count(kernel); i++) {
    sum += kernel->weights[i];
    magnitude += fabs(kernel->weights[i]);
  }
  /* Weights often pass through 32-bit floats before they are written down. */
  return fabs(sum) <= magnitude * FLT_EPSILON ? 0 : sum;
}

gboolean gc_kernel_is_blur(const GcKernel *kernel) {
  for (int i = 0; i < kernel->width * kernel->height; i++)
    if (kernel->weights[i] < 0)
      return FALSE;
  return gc_kernel_sum(kernel) > 0;
}

void gc_kernel_flip(GcKernel *kernel) {
  for (size_t i = 0, j = cell_count(kernel) - 1; i < j; i++, j--) {
    double weight = kernel->weights[i];

    kernel->weights[i] = kernel->weights[j];
    kernel->weights[j] = weight;
  }
  kernel->origin_x = kernel->width - 1 - kernel->origin_x;
  kernel->origin_y = kernel->height - 1 - kernel->origin_y;
}

char *gc_kernel_to_text(const GcKernel *kernel, gboolean multiline) {
  GString *text = g_string_new(NULL);
  gboolean centred =
      kernel->origin_x == (kernel->width - 1) / 2 && kernel->origin_y == (kernel->height - 1) / 2;
  const char *row_end = multiline ? "\n" : centred ? "; " : "  ";

  /* Only ImageMagick's header can state an origin. */
  if (!centred)
    g_string_printf(text, "%dx%d+%d+%d:%s", kernel->width, kernel->height, kernel->origin_x,
                    kernel->origin_y, row_end);
  for (size_t i = 0; i < cell_count(kernel); i++) {
    if (i > 0)
      g_string_append(text, i % (size_t)kernel->width ? " " : row_end);
    gc_text_append_number(text, kernel->weights[i]);
  }
  return g_string_free(text, FALSE);
}
