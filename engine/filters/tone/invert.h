#pragma once

#include "engine/parts/points.h"

GC_INLINE GcVec gc_invert(const float *white, GcMapInput in) {
  return gc_vec(*white - in.a[0], *white - in.a[1], *white - in.a[2], in.a[3]);
}
GC_POINT(gc_invert, float);
