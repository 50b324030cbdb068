#pragma once

#include "engine/parts/points.h"

typedef struct {
  float in_low, in_gain, power, out_low, out_gain;
  bool clamp;
} GcLevels;

GC_INLINE GcVec gc_levels(const GcLevels *l, GcMapInput in) {
  GcVec p = in.a;

  for (int c = 0; c < 3; c++) {
    float v = (p[c] - l->in_low) * l->in_gain;

    v = l->clamp && !isnan(v) ? gc_saturate(v) : v;
    if (l->power != 1 && v > 1e-30f)
      v = gc_exp2(gc_log2(v) * l->power);
    p[c] = l->out_low + v * l->out_gain;
  }
  return p;
}
GC_POINT(gc_levels, GcLevels);
