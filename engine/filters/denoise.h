/* Denoise: the maths of non-local means, and of estimating the noise. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

/* Bins for the size of the noise. At 8 bits each possible size lies in the middle of one. */
#define GC_NOISE_BINS 3072
#define GC_NOISE_BINS_PER_UNIT (4 * 6 * 255)

#define GC_DENOISE_MAX_PATCH 15
#define GC_DENOISE_MAX_SEARCH 101

typedef struct {
  GcReading reading; /* premultiplied, so hidden colour makes no patches differ */
  int patch, search; /* radii */
  /* What a squared difference adds to the distance of two patches, and what it adds again in their
   * middle 3x3, which keeps fine detail from being outvoted. */
  float whole, middle;
  float expected; /* the distance of two patches that differ only by noise */
  float falloff;  /* halvings of the weight for each unit beyond that */
} GcDenoise;

GC_INLINE GcVec gc_denoise_finish(GcVec sum, GcVec source) {
  GcVec p = fabsf(sum[3]) > 1e-30f ? sum * (1 / sum[3]) : source;

  p[3] = source[3];
  return p;
}

/* From three rows of three straight pixels: a second difference both ways, which cancels most of a
 * picture and leaves white noise at its own size (Immerkaer 1996). Gives its bin for each colour,
 * or -1 where the noise is clipped or hidden. */
GC_INLINE void gc_noise_bins(const GcVec *corner, size_t stride, int bins[3]) {
  GcVec sum = gc_splat(0), centre = corner[stride + 1];
  bool visible = true;

  for (size_t y = 0; y < 3; y++) {
    const GcVec *row = corner + y * stride;

    sum = sum + (row[0] + row[2] - row[1] * 2.f) * (y == 1 ? -2.f : 1.f);
    visible = visible && row[0][3] > 0 && row[1][3] > 0 && row[2][3] > 0;
  }
  for (int c = 0; c < 3; c++) {
    float bin = fabsf(sum[c]) * (GC_NOISE_BINS_PER_UNIT / 6.f) + 0.5f;

    bins[c] = !visible || !(centre[c] > 1e-5f && centre[c] < 1 - 1e-5f) ? -1
              : bin < GC_NOISE_BINS                                     ? (int)bin
                                                                        : GC_NOISE_BINS - 1;
  }
}

void gc_cpu_denoise(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                    GcRect rect);

G_END_DECLS
