/* A colour look-up table, its interpolation, and the .cube format of Adobe and Resolve. */
#pragma once

#include "engine/base/pixel.h"

G_BEGIN_DECLS

#define GC_CUBE_MAX_LENGTH 65536
#define GC_CUBE_MAX_SIDE 65

/* The axes of a table's 1D curves, or of its 3D cube. */
typedef struct {
  int size;              /* points along each axis; 0 if absent */
  float low[3], high[3]; /* the colours at the first point and the last */
} GcLutAxes;

/* Three floats for each point follow the header: the curves' points, then the cube's, in which red
 * changes fastest. A colour goes through both in that order. */
typedef struct {
  GcLutAxes curves, cube;
} GcLutHeader;

GC_INLINE size_t gc_lut_count(const GcLutHeader *header) {
  size_t side = (size_t)header->cube.size;

  return (size_t)header->curves.size + side * side * side;
}

/* Interpolates at @at, which is counted in points. Of the six tetrahedra in a cell, it takes the
 * one whose edges follow the colours from the largest fraction to the smallest. */
GC_INLINE GcVec gc_cube_sample(const float *cube, int side, GcVec at) {
  const int r = MIN((int)at[0], side - 2), g = MIN((int)at[1], side - 2),
            b = MIN((int)at[2], side - 2);
  const float x = at[0] - (float)r, y = at[1] - (float)g, z = at[2] - (float)b;
  const int dx = 3, dy = 3 * side, dz = 3 * side * side, far = dx + dy + dz;
  const float most = MAX(x, MAX(y, z)), least = MIN(x, MIN(y, z)),
              middle = x + y + z - most - least;
  const int second = x == most ? dx : y == most ? dy : dz;
  const int third = far - (z == least ? dz : y == least ? dy : dx);
  const float *corner = cube + (r * dx + g * dy + b * dz);
  GcVec p = at;

  for (int c = 0; c < 3; c++)
    p[c] = corner[c] * (1 - most) + corner[second + c] * (most - middle) +
           corner[third + c] * (middle - least) + corner[far + c] * least;
  return p;
}

/* Parses a file into a GcLutHeader and its floats. An error gives the line and the cause. */
GBytes *gc_cube_parse(const char *bytes, size_t length, GError **error);

G_END_DECLS
