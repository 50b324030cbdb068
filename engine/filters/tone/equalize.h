/* Equalize and match-histogram: the maths. */
#pragma once

#include "engine/parts/levels.h"
#include "engine/parts/points.h"

typedef struct {
  GcCounts counts;
  int size;
  unsigned flat; /* a mask of the colours that have one level only, and stay as they are */
} GcEqualize;

/* The table has a row for each colour, by the index of the counts' fine tables. */
GC_INLINE GcVec gc_equalize(const GcEqualize *e, GcMapInput in) {
  GcVec p = in.a;

  for (int c = 0; c < 3; c++) {
    float v = gc_saturate(p[c]);
    int i = e->counts.levels ? (int)(v * (float)(e->size - 1) + 0.5f) : (int)(v * GC_FINE_BINS);

    p[c] = isnan(p[c]) || (e->flat >> c & 1) ? p[c] : in.table[c * e->size + MIN(i, e->size - 1)];
  }
  return p;
}
GC_POINT(gc_equalize, GcEqualize);

G_BEGIN_DECLS

void gc_equalize_prepare(GcStage *stage);

G_END_DECLS
