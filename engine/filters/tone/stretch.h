#pragma once

#include "engine/parts/levels.h"
#include "engine/parts/points.h"

typedef struct {
  GcCounts counts;
  GcVec low, gain;
} GcStretch;

GC_INLINE GcVec gc_stretch(const GcStretch *s, GcMapInput in) {
  return (in.a - s->low) * s->gain;
}
GC_POINT(gc_stretch, GcStretch);
