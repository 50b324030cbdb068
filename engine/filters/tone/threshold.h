#pragma once

#include "engine/parts/counts.h"
#include "engine/parts/points.h"

typedef struct {
  GcCounts counts; /* whose format is the input's */
  bool encode;     /* pixels come in linear light, and their luma is of perceptual values */
  float level;
} GcThreshold;

GC_INLINE GcVec gc_threshold(const GcThreshold *t, GcMapInput in) {
  const GcColorSpace *space = &t->counts.format.space;
  float luma = gc_luma(space, gc_to_space(space, in.a, t->encode, false));
  float v = luma > t->level ? 1 : isnan(luma) ? luma : 0;

  return gc_vec(v, v, v, in.a[3]);
}
GC_POINT(gc_threshold, GcThreshold);
