#pragma once

#include "engine/parts/gaussian.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef struct {
  GcGaussian blur, soften; /* of the image, and of the threshold's mask */
  GcColorSpace space;
  float amount, threshold;
  bool masked, linear;
} GcUnsharp;

/* From the image and its blur: 1 where they differ by the threshold. */
GC_INLINE GcVec gc_unsharp_mask(const GcUnsharp *u, GcMapInput in) {
  GcVec d = in.a - in.b;
  float luma = gc_luma(&u->space, gc_vec(fabsf(d[0]), fabsf(d[1]), fabsf(d[2]), 0)) * 2;

  return gc_splat(
      (u->linear ? gc_encode(&u->space, luma) : luma) >= u->threshold && in.a[3] != 0 ? 1 : 0);
}
GC_MAP(gc_unsharp_mask, GcUnsharp);

/* From the image, its blur and the softened mask. */
GC_INLINE GcVec gc_unsharp(const GcUnsharp *u, GcMapInput in) {
  GcVec p = in.a + (in.a - in.b) * (u->masked ? u->amount * in.c[0] : u->amount);

  p[3] = in.a[3];
  return p;
}
GC_MAP(gc_unsharp, GcUnsharp);

G_END_DECLS
