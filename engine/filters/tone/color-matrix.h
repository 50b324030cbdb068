/* Colour matrix: the maths. */
#pragma once

#include "engine/parts/points.h"

typedef struct {
  GcVec columns[4]; /* what red, green, blue and 1 each add to the result */
} GcColorMatrix;

GC_INLINE GcVec gc_color_matrix(const GcColorMatrix *m, GcMapInput in) {
  GcVec p =
      m->columns[0] * in.a[0] + m->columns[1] * in.a[1] + m->columns[2] * in.a[2] + m->columns[3];

  p[3] = in.a[3];
  return p;
}
GC_POINT(gc_color_matrix, GcColorMatrix);
