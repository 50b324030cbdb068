/* The opacity of a step that is not a point step. */
#pragma once

#include "engine/parts/points.h"

/* From the step's input and its result. */
GC_INLINE GcVec gc_opacity(const GcBlend *blend, GcMapInput in) {
  return gc_mix(in.a, in.b, blend->opacity);
}
GC_MAP(gc_opacity, GcBlend);
