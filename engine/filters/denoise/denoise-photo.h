/* Denoise photo: how much of the network's correction a pixel gets. */
#pragma once

#include "engine/networks/network.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef struct {
  float luma, chroma; /* the shares, from 0 to 1 */
  float detail;
} GcDenoiseShares;

/* From the picture, the correction and its blur. */
GC_INLINE GcVec gc_denoise_photo(const GcDenoiseShares *s, GcMapInput in) {
  const float luma = gc_mean_colour(in.b), fine = luma - gc_mean_colour(in.c);
  GcVec p =
      in.a + (in.b - gc_splat(luma)) * s->chroma + gc_splat((luma - fine * s->detail) * s->luma);

  p[3] = in.a[3];
  return gc_is_usable(in.a) ? p : in.a;
}
GC_MAP(gc_denoise_photo, GcDenoiseShares);

G_END_DECLS
