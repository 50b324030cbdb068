#pragma once

#include "engine/base/view.h"

/* ceil(7 sqrt(1000)), for the largest `radius`: see prepare(). */
#define GC_SURFACE_BLUR_MAX_RADIUS 222

typedef struct {
  GcReading reading;
  int radius;
  float max_delta;
  const float *weights; /* the Gaussian along one axis, 2 radius + 1 long */
} GcSurfaceBlur;

/* From the weighted @sum of the neighbours' differences from @centre, and their @total weight. Each
 * is summed a line at a time, which keeps float's rounding small. */
GC_INLINE GcVec gc_surface_blur_finish(GcVec centre, GcVec sum, GcVec total) {
  for (int c = 0; c < 3; c++)
    centre[c] += fabsf(total[c]) > 1e-30f ? sum[c] / total[c] : 0;
  return centre;
}
