/* Collaborative filtering over several scales. A patch cannot tell a blotch that is wider than
 * itself from the picture, so each scale is filtered on its own, and the lowest frequencies of its
 * noise are then taken from the next coarser one (after Facciolo, Pierazzo and Morel 2017). */
#pragma once

#include "engine/filters/denoise/denoise-groups.h"

G_BEGIN_DECLS

typedef struct {
  float luma, chroma, detail;
  int n_scales;
  GcScaleNoise noises[GC_SCALES][2];
  GcGroupPass passes[GC_SCALES][2]; /* without their planes */
} GcDenoisePhoto;

/* Sets up the passes from the strengths and the measured @noise. */
void gc_scales_set_noise(GcDenoisePhoto *photo, const GcNoise *noise);

/* The noise that was found at two neighbouring scales. */
typedef struct {
  GcPlanes fine, coarse;
  float fine_luma; /* the share of the fine luma noise that is removed */
} GcScalePair;

GC_INLINE float gc_scales_share(const GcScalePair *pair, int c) {
  return c == 0 ? pair->fine_luma : 1;
}

/* Leaves in a coarse pixel what the finer scale has missed. */
GC_INLINE void gc_scales_subtract(const GcScalePair *pair, int x, int y) {
  const int pitch = pair->fine.region.w;

  for (int c = 0; c < pair->fine.n; c++) {
    const float *fine = gc_planes_at(&pair->fine, 2 * x, 2 * y) + (size_t)c * pair->fine.step;
    float sum = (fine[0] + fine[1]) + (fine[pitch] + fine[pitch + 1]);

    gc_planes_at(&pair->coarse, x, y)[(size_t)c * pair->coarse.step] -=
        gc_mul(sum, gc_mul(gc_scales_share(pair, c), 0.25f));
  }
}

/* How many coarse pixels on each side a fine one is interpolated from. */
#define GC_SCALES_TAPS 2

/* The weight of the coarse pixel at offset @i from the one that holds the fine pixel @x. */
GC_INLINE float gc_scales_tap(int x, int i) {
  int towards = x & 1 ? i : -i;

  return towards == -1  ? 0.125f
         : towards == 0 ? 0.5f
         : towards == 1 ? 0.34375f
         : towards == 2 ? 0.03125f
                        : 0;
}

/* Adds what the finer scale has missed to a fine pixel, smoothed, since the finer scale knows the
 * high frequencies better. */
GC_INLINE void gc_scales_add(const GcScalePair *pair, int x, int y) {
  for (int c = 0; c < pair->fine.n; c++) {
    const float *coarse =
        gc_planes_at(&pair->coarse, x >> 1, y >> 1) + (size_t)c * pair->coarse.step;
    float *fine = gc_planes_at(&pair->fine, x, y) + (size_t)c * pair->fine.step;
    float sum = gc_mul(*fine, gc_scales_share(pair, c));

    GC_UNROLLED
    for (int j = -GC_SCALES_TAPS; j <= GC_SCALES_TAPS; j++) {
      float row = 0;

      GC_UNROLLED
      for (int i = -GC_SCALES_TAPS; i <= GC_SCALES_TAPS; i++)
        row += gc_mul(coarse[j * pair->coarse.region.w + i], gc_scales_tap(x, i));
      sum += gc_mul(row, gc_scales_tap(y, j));
    }
    *fine = sum;
  }
}

/* A layer's pixel without its noise. @noise has no planes if none was found. */
GC_INLINE GcVec gc_scales_finish(const GcPlanes *noise, int x, int y, GcVec p) {
  if (noise->n == 0 || !gc_is_usable(p))
    return p;
  return p - gc_from_opponent(gc_planes_get(noise, gc_planes_at(noise, x, y)));
}

/* A back end's loops. */
typedef struct {
  GcReadPlanes read;
  /* Sets the pass's sums to those of its groups, and resolves them over @rect. */
  void (*filter)(GcRun *run, const GcGroupPass *pass, GcRect rect);
  /* gc_scales_subtract() over @coarse, then gc_scales_add() over @fine. */
  void (*merge)(GcRun *run, const GcScalePair *pair, GcRect coarse, GcRect fine);
  /* gc_scales_finish() over @rect. */
  void (*finish)(GcRun *run, const GcPlanes *noise, bool linear, const GcView *in,
                 const GcView *out, GcRect rect);
} GcScaleLoops;

extern const GcScaleLoops gc_cpu_scale_loops;

/* How far from a pixel gc_scales_apply() reads. */
int gc_scales_reach(void);

void gc_scales_apply(GcRun *run, const GcScaleLoops *loops, const GcStage *stage, const GcView *in,
                     const GcView *out, GcRect rect);

G_END_DECLS
