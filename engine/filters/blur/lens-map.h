/* A lens blur with a radius for each pixel. Running sums down the columns give the sum over any
 * aperture from two loads for each of its columns. They are doubles, since they are subtracted.
 *
 * A pixel must not take in sharper ones, which lie in front of it. So the picture is summed for
 * each of a few depths, an octave of the radius apart, and pixels that are sharper than a depth
 * count for less in its sums. A pixel mixes the sums of the two depths nearest to its own. */
#pragma once

#include "engine/parts/loop.h"

G_BEGIN_DECLS

#define GC_LENS_DEPTHS 8

typedef enum {
  GC_MAP_OF_RADII,
  /* White stays sharp, black gets the full radius, and grey is a mix of the two, as hair is. */
  GC_MAP_OF_SUBJECT
} GcMapKind;

/* The second picture is the step's value @index. */
void gc_lens_map_prepare(GcStage *stage, int index, GcMapKind kind);
void gc_lens_map_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                       GcRect rect);

/* The weighted, premultiplied colours and alpha. */
typedef struct __attribute__((aligned(16))) {
  double lanes[4];
} GcLensSum;

/* For one level of the map. */
typedef struct {
  float shares[GC_LENS_DEPTHS];  /* of each depth's sums in a pixel of this level */
  float weights[GC_LENS_DEPTHS]; /* of such a pixel in each depth's sums */
  float blurred;                 /* how much of the result is the blur */
  int reach;
} GcLensLevel;

typedef struct {
  GcView in, map, out;
  const GcLensLevel *levels;
  const int16_t *chords; /* for each level and column: the top and the bottom */
  int reach, depth;
  GcReading reading;
  float stops;
  GcRect tile, summed;
  GcLensSum *sums; /* for each pixel of `summed`, those above it */
  double *weights; /* likewise; NULL without alpha, where they are the last lane */
  GcVec *totals;   /* for each pixel of the tile */
  float *total_weights;
  bool is_first;
} GcLensMapping;

GC_INLINE int gc_lens_level(const GcLensMapping *s, int x, int y) {
  const GcBorder border =
      s->reading.border == GC_BORDER_TRANSPARENT ? GC_BORDER_EXTEND : s->reading.border;

  return *(const uint8_t *)gc_view_find(&s->map, border, x, y);
}

/* For each summed pixel but the first row's. One that is not a number counts for nothing. */
GC_INLINE void gc_lens_map_weigh(const GcLensMapping *s, int x, int y) {
  const GcVec p = gc_read(&s->in, s->reading, x, y - 1), covered = gc_premultiply(p);
  const float brightness = p[3] == 0 ? 0 : gc_saturate(gc_luma(&s->in.format.space, p));
  const float weight = s->levels[gc_lens_level(s, x, y - 1)].weights[s->depth] *
                       gc_exp2(s->stops * (brightness - 1));
  const bool counts = gc_is_finite(covered[0] + covered[1] + covered[2] + covered[3]);
  const size_t i = gc_rect_index(s->summed, x, y);

  for (int c = 0; c < 4; c++)
    s->sums[i].lanes[c] = counts ? covered[c] * weight : 0;
  if (s->weights)
    s->weights[i] = counts ? weight : 0;
}
GC_LOOP(gc_lens_map_weigh, GcLensMapping);

/* For each summed column. */
GC_INLINE void gc_lens_map_add_up(const GcLensMapping *s, int x, int top) {
  GcLensSum sum = {{0, 0, 0, 0}};
  double weight = 0;

  for (int y = top; y < top + s->summed.h; y++) {
    const size_t i = gc_rect_index(s->summed, x, y);

    for (int c = 0; c < 4 && y > top; c++)
      sum.lanes[c] += s->sums[i].lanes[c];
    s->sums[i] = sum;
    if (s->weights)
      s->weights[i] = weight += y > top ? s->weights[i] : 0;
  }
}
GC_LOOP(gc_lens_map_add_up, GcLensMapping);

/* For each pixel of the tile. */
GC_INLINE void gc_lens_map_gather(const GcLensMapping *s, int x, int y) {
  const int level = gc_lens_level(s, x, y);
  const float share = s->levels[level].shares[s->depth];
  const int reach = share > 0 ? s->levels[level].reach : -1;
  const int16_t *chords = s->chords + (ptrdiff_t)2 * (level * (2 * s->reach + 1) + s->reach);
  const ptrdiff_t centre = (ptrdiff_t)gc_rect_index(s->summed, x, y), pitch = s->summed.w;
  const size_t own = gc_rect_index(s->tile, x, y);
  double sum[4] = {0, 0, 0, 0}, weight = 0;

  for (ptrdiff_t i = -reach; i <= reach; i++) {
    const GcLensSum *top = &s->sums[centre + i + chords[2 * i] * pitch];
    const GcLensSum *bottom = &s->sums[centre + i + chords[2 * i + 1] * pitch];

    for (int c = 0; c < 4; c++)
      sum[c] += bottom->lanes[c] - top->lanes[c];
  }
  for (ptrdiff_t i = -reach; i <= reach && s->weights; i++)
    weight += s->weights[centre + i + chords[2 * i + 1] * pitch] -
              s->weights[centre + i + chords[2 * i] * pitch];
  s->totals[own] = gc_vec((float)sum[0], (float)sum[1], (float)sum[2], (float)sum[3]) * share +
                   (s->is_first ? gc_splat(0) : s->totals[own]);
  s->total_weights[own] =
      (float)(s->weights ? weight : sum[3]) * share + (s->is_first ? 0 : s->total_weights[own]);
}
GC_LOOP(gc_lens_map_gather, GcLensMapping);

/* For each pixel of the tile. A sharp one is copied as it is. */
GC_INLINE void gc_lens_map_divide(const GcLensMapping *s, int x, int y) {
  const size_t own = gc_rect_index(s->tile, x, y);
  const float blurred = s->levels[gc_lens_level(s, x, y)].blurred;
  const GcVec stored = gc_load(&s->in.format, gc_view_at(&s->in, x, y));

  if (blurred == 0 || !(s->total_weights[own] > 0)) {
    gc_write(&s->out, s->in.format.linear, x, y, stored);
    return;
  }

  const GcVec sharp = gc_prepare(&s->in.format, s->reading, stored);
  const GcVec mixed = s->totals[own] * (blurred / s->total_weights[own]) +
                      (blurred < 1 ? gc_premultiply(sharp) * (1 - blurred) : gc_splat(0));
  GcVec p = mixed[3] > 1e-9f ? mixed * (1 / mixed[3]) : sharp;

  p[3] = mixed[3];
  gc_write(&s->out, s->reading.linear, x, y, p);
}
GC_LOOP(gc_lens_map_divide, GcLensMapping);

G_END_DECLS
