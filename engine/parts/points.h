/* A point step makes each pixel from the same pixel of its input alone. Neighbours in a recipe run
 * as one loop, in which pixels stay in registers from step to step. */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

/* As GC_MAP, for the function that a descriptor names as its `point`. */
#define GC_POINT(pixel, State) extern const GcMapper pixel##_map

/* The states of all fused steps must fit a CUDA kernel's arguments. */
#define GC_MAX_POINTS 8

struct GcPoints {
  const GcStage *stages[GC_MAX_POINTS];
  int n;
};

/* What 8-bit samples become, for each channel of a pixel. */
struct GcByteTables {
  uint8_t levels[4][256];
};

/* How a stage blends its filter's result with its input. */
typedef struct {
  float opacity;
  unsigned kept;
  bool linear, mix_linear;
} GcBlend;

static inline GcBlend gc_stage_blend(const GcStage *stage) {
  GcBlend blend = {stage->opacity, stage->kept, stage->linear, stage->mix_linear};

  return blend;
}

/* Goes @opacity of the way from @before to @after. Colours count by their alpha. */
GC_INLINE GcVec gc_mix(GcVec before, GcVec after, float opacity) {
  float alpha = before[3] + (after[3] - before[3]) * opacity;
  float share = before[3] == after[3] || alpha == 0 ? opacity : after[3] * opacity / alpha;
  GcVec p = after[3] == 0 && before[3] != 0   ? before
            : before[3] == 0 && after[3] != 0 ? after
                                              : before + (after - before) * share;

  p[3] = alpha;
  return p;
}

/* A point step's result, from the pixel @before and @after its function. */
GC_INLINE GcVec gc_blend(const GcColorSpace *space, GcBlend blend, GcVec before, GcVec after) {
  if (blend.opacity < 1)
    after = gc_to_space(space,
                        gc_mix(gc_to_space(space, before, blend.linear, blend.mix_linear),
                               gc_to_space(space, after, blend.linear, blend.mix_linear),
                               blend.opacity),
                        blend.mix_linear, blend.linear);
  return gc_vec(blend.kept & 1 ? before[0] : after[0], blend.kept & 2 ? before[1] : after[1],
                blend.kept & 4 ? before[2] : after[2], after[3]);
}

G_END_DECLS
