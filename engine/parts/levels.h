/* What equalize and stretch share: each colour's histogram on GIMP's scale of levels. */
#pragma once

#include "engine/parts/counts.h"

G_BEGIN_DECLS

void gc_levels_init(GcCounts *counts, GcStage *stage);

/* 256 on an 8-bit layer, as in GIMP, and 65536 on deeper pixels. */
static inline int gc_levels_count(const GcCounts *counts) {
  return counts->levels ? counts->levels : GC_FINE_BINS;
}

/* The cumulative distribution of @color's perceptual levels, or NULL if nothing was counted. */
double *gc_levels_accumulate(const GcCounts *counts, const guint64 *counters, int color);

G_END_DECLS
