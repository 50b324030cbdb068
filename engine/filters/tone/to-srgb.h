/* From a profile's colours to sRGB: the maths. */
#pragma once

#include "engine/filters/registry.h"
#include "engine/parts/points.h"

typedef struct {
  GcVec columns[3]; /* the old primaries, in linear sRGB */
  GcColorSpace srgb;
  float levels; /* of the layer's samples */
} GcToSrgb;

/* The colours are first rounded as the layer would hold them, so that the result is that of
 * converting the layer afterwards. */
GC_INLINE GcVec gc_to_srgb(const GcToSrgb *s, GcMapInput in) {
  GcVec p = gc_splat(0);

  for (int c = 0; c < 3; c++) {
    const float level = floorf(gc_saturate(in.a[c]) * s->levels + 0.5f);
    const float position = level * (GC_SRGB_CURVE_STEPS / s->levels);
    const int below = MIN((int)position, GC_SRGB_CURVE_STEPS - 1);
    const float *light = in.table + (3 * below + c);

    p = p + s->columns[c] * (light[0] + (light[3] - light[0]) * (position - (float)below));
  }
  p[3] = in.a[3];
  return gc_to_space(&s->srgb, p, true, false);
}
GC_POINT(gc_to_srgb, GcToSrgb);
