/* Denoise: the maths of non-local means (Buades, Coll and Morel 2005). */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

#define GC_DENOISE_MAX_PATCH 15
#define GC_DENOISE_MAX_SEARCH 101

typedef struct {
  GcReading reading; /* premultiplied, so hidden colour makes no patches differ */
  int patch, search; /* radii */
  /* The weights of a squared difference in the distance of two patches: anywhere, and again in the
   * middle 3x3, which keeps fine detail from being outvoted. */
  float whole, middle;
  float expected; /* the distance of two patches that differ only by noise */
  float falloff;  /* halvings of the weight for each unit of distance over `expected` */
} GcDenoise;

GC_INLINE GcVec gc_denoise_finish(GcVec sum, GcVec source) {
  GcVec p = fabsf(sum[3]) > 1e-30f ? sum * (1 / sum[3]) : source;

  p[3] = source[3];
  return p;
}

/* The luma of one result with the chroma of another. */
GC_INLINE GcVec gc_denoise_join(const GcColorSpace *space, GcMapInput in) {
  float lift = gc_luma(space, in.a) - gc_luma(space, in.b);

  return in.b + gc_vec(lift, lift, lift, 0);
}
GC_MAP(gc_denoise_join, GcColorSpace);

typedef void (*GcMeans)(GcRun *run, const GcDenoise *denoise, const GcView *in, const GcView *out,
                        GcRect rect);

void gc_cpu_means(GcRun *run, const GcDenoise *denoise, const GcView *in, const GcView *out,
                  GcRect rect);

void gc_denoise_apply(GcRun *run, GcMeans means, const GcStage *stage, const GcView *in,
                      const GcView *out, GcRect rect);

G_END_DECLS
