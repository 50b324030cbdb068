#pragma once

#include "engine/parts/points.h"

typedef struct {
  GcColorSpace space;
  float scale;
} GcSaturation;

GC_INLINE GcVec gc_saturation(const GcSaturation *s, GcMapInput in) {
  GcVec grey = gc_splat(gc_luma(&s->space, in.a)), p = grey + (in.a - grey) * s->scale;

  p[3] = in.a[3];
  return p;
}
GC_POINT(gc_saturation, GcSaturation);
