#pragma once

#include "engine/parts/points.h"
#include "engine/tables/cube.h"

typedef struct {
  int size;
  GcVec low, gain; /* map the domain to 0..1 */
} GcLutGrid;

typedef struct {
  GcLutGrid curves, cube;
  bool grey;
  GcColorSpace space;
} GcLut;

/* A colour's position in the grid, counted in points. */
GC_INLINE GcVec gc_lut_position(const GcLutGrid *grid, GcVec p) {
  p = (p - grid->low) * grid->gain;
  return gc_vec(gc_saturate(p[0]), gc_saturate(p[1]), gc_saturate(p[2]), 0) *
         (float)(grid->size - 1);
}

GC_INLINE GcVec gc_lut(const GcLut *lut, GcMapInput in) {
  const int length = lut->curves.size;
  GcVec p = in.a;

  if (length) {
    p = gc_lut_position(&lut->curves, p);
    for (int c = 0; c < 3; c++) {
      int below = MIN((int)p[c], length - 2);
      const float *sample = in.table + (3 * below + c);

      p[c] = sample[0] + (sample[3] - sample[0]) * (p[c] - (float)below);
    }
  }
  if (lut->cube.size)
    p = gc_cube_sample(in.table + (size_t)3 * length, lut->cube.size,
                       gc_lut_position(&lut->cube, p));
  if (lut->grey)
    p = gc_splat(gc_luma(&lut->space, p));
  p[3] = in.a[3];
  return p;
}
GC_POINT(gc_lut, GcLut);
