/* CLAHE: the maths.
 *
 * A pixel is shared between the two bins nearest to its lightness, and a tile's curve is linear
 * between bins. So the result moves smoothly with the input, and keeps the layer's full depth. */
#pragma once

#include "engine/parts/map.h"

#define GC_CLAHE_BINS 256
/* An opaque pixel's weight. 4096 of them fit 32 bits. */
#define GC_CLAHE_UNIT 0x1p19f

typedef struct {
  GcColorSpace space;
  int tiles_x, tiles_y, width, height;
  const float *curves; /* GC_CLAHE_BINS values for each tile, in reading order */
} GcClahe;

/* Tiles differ by at most one pixel, so none is a sliver. */
GC_INLINE int gc_clahe_tile(int position, int tiles, int size) {
  return (2 * position + 1) * tiles / (2 * size);
}

/* The lower of the two bins, and how far the lightness lies towards the upper one. */
GC_INLINE int gc_clahe_bin(const GcClahe *c, GcVec p, float *towards) {
  float position = gc_saturate(gc_luma(&c->space, p)) * (GC_CLAHE_BINS - 1);
  int bin = MIN((int)position, GC_CLAHE_BINS - 2);

  *towards = position - (float)bin;
  return bin;
}

/* The lower bin, and what the pixel adds to it and to the next. */
GC_INLINE int gc_clahe_vote(const GcClahe *c, GcVec p, uint32_t votes[2]) {
  float towards, weight = gc_is_finite(p[0] + p[1] + p[2]) ? gc_saturate(p[3]) * GC_CLAHE_UNIT : 0;
  int bin = gc_clahe_bin(c, p, &towards);

  votes[1] = (uint32_t)(weight * towards + 0.5f);
  votes[0] = (uint32_t)(weight + 0.5f) - votes[1];
  return bin;
}

/* The tile whose centre lies before @position, and the share of the way to the next centre. */
GC_INLINE int gc_clahe_between(int position, int tiles, int size, float *towards) {
  float scaled = (float)((2 * position + 1) * tiles - size) / (float)(2 * size);
  int tile = MAX(MIN((int)scaled, tiles - 2), 0);

  *towards = tiles > 1 ? gc_saturate(scaled - (float)tile) : 0;
  return tile;
}

GC_INLINE GcVec gc_clahe(const GcClahe *c, GcMapInput in) {
  float along, fx, fy, mapped = 0;
  int bin = gc_clahe_bin(c, in.a, &along);
  int left = gc_clahe_between(in.x, c->tiles_x, c->width, &fx);
  int top = gc_clahe_between(in.y, c->tiles_y, c->height, &fy);

  for (int i = 0; i < 4; i++) {
    int tile = MIN(top + i / 2, c->tiles_y - 1) * c->tiles_x + MIN(left + i % 2, c->tiles_x - 1);
    const float *curve = c->curves + tile * GC_CLAHE_BINS + bin;

    mapped +=
        (curve[0] + (curve[1] - curve[0]) * along) * (i % 2 ? fx : 1 - fx) * (i / 2 ? fy : 1 - fy);
  }

  /* The colour keeps its distance from grey, and so its hue, or as much of it as fits in 0..1. What
   * lay outside that range to begin with stays as far outside. */
  GcVec p = in.a;
  float luma = gc_luma(&c->space, p), lift = mapped - gc_saturate(luma), chroma = 1;
  float most = gc_most_colour(p), least = gc_least_colour(p);
  float over = most + lift - MAX(most, 1), under = MIN(least, 0) - least - lift;
  if (over > 0 && most > luma)
    chroma = 1 - over / (most - luma);
  else if (under > 0 && least < luma)
    chroma = 1 - under / (luma - least);
  p = gc_splat(luma + lift) + (p - gc_splat(luma)) * gc_saturate(chroma);
  p[3] = in.a[3];
  return p;
}
GC_MAP(gc_clahe, GcClahe);
