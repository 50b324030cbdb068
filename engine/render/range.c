#include "engine/render/range.h"

#include "engine/filters/registry.h"

/* The span of a camera's 12 bits in samples of 16. */
#define NARROW_SPAN (1.0 / 16)

static void add_value(GcRangeFinder *finder, float value) {
  if (!gc_is_finite(value))
    return;
  finder->extremes.low = MIN(finder->extremes.low, value);
  finder->extremes.high = MAX(finder->extremes.high, value);
  if (value < 0 || value > 1)
    finder->n_outside++;
  else
    finder->n_inside++;
}

static gboolean scan_pixels(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                            G_GNUC_UNUSED GError **error) {
  GcRangeFinder *finder = (GcRangeFinder *)sink;
  const GcFormat *format = &finder->format;

  for (size_t y = 0; y < (size_t)rect.h; y++) {
    for (size_t x = 0; x < (size_t)rect.w; x++) {
      GcVec p = gc_load(format, (const char *)pixels + y * pitch + x * gc_pixel_bytes(format));

      if (!(p[3] > 0))
        continue;
      p = gc_to_space(&format->space, p, format->linear, finder->linear);
      for (int c = 0; c < 3; c++)
        add_value(finder, p[c]);
    }
  }
  return TRUE;
}

void gc_range_finder_init(GcRangeFinder *finder, const GcFormat *format, bool linear) {
  *finder = (GcRangeFinder){.sink.write = scan_pixels,
                            .format = *format,
                            .linear = linear,
                            .extremes = {INFINITY, -INFINITY}};
}

GcRange gc_range_finder_result(const GcRangeFinder *finder) {
  const double span = finder->extremes.high - finder->extremes.low;
  const gboolean narrow = gc_is_measured(&finder->format) && span < NARROW_SPAN;

  if (span > 0 && (narrow || finder->n_outside > finder->n_inside))
    return finder->extremes;
  return GC_USUAL_RANGE;
}

GcStep *gc_range_step_new(GcRange from, GcRange to, bool linear) {
  const GcFilter *filter = gc_filter_find("color-matrix");
  g_autoptr(GcStep) step = gc_step_new(filter);
  g_autoptr(GcKernel) matrix = gc_kernel_new(4, 3);
  double gain = (to.high - to.low) / (from.high - from.low);

  for (int row = 0; row < 3; row++) {
    matrix->weights[row * 4 + row] = gain;
    matrix->weights[row * 4 + 3] = to.low - from.low * gain;
  }
  gc_step_set_text(step, gc_filter_find_param(filter, "space"), linear ? "linear" : "perceptual",
                   NULL);
  if (!gc_step_set_kernel(step, gc_filter_find_param(filter, "matrix"), matrix, NULL))
    return NULL;
  return g_steal_pointer(&step);
}
