#pragma once

#include "engine/parts/points.h"
#include "engine/tables/curves.h"

GC_INLINE float gc_curve(const float *table, uint32_t bent, int curve, float v) {
  if (!(bent >> curve & 1) || isnan(v))
    return v;

  float at = gc_saturate(v) * (GC_CURVE_LENGTH - 1);
  int below = MIN((int)at, GC_CURVE_LENGTH - 2);
  const float *sample = table + (curve * GC_CURVE_LENGTH + below);

  return sample[0] + (sample[1] - sample[0]) * (at - (float)below);
}

/* The table is a GcCurves' samples, and @bent has a bit for each curve to apply. */
GC_INLINE GcVec gc_curves(const uint32_t *bent, GcMapInput in) {
  GcVec p = in.a;

  for (int c = 0; c < 3; c++)
    p[c] = gc_curve(in.table, *bent, GC_CURVE_VALUE,
                    gc_curve(in.table, *bent, GC_CURVE_RED + c, p[c]));
  p[3] = gc_curve(in.table, *bent, GC_CURVE_ALPHA, p[3]);
  return p;
}
GC_POINT(gc_curves, uint32_t);
