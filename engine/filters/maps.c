/* The CPU's version of every map that the filters' headers declare. */
#include "generated/maps.h"

#include "engine/cpu/cpu.h"

#define DEFINE(pixel, State)                                                                       \
  GC_VECTORISED static void pixel##_row(const void *state, int x, int y, int n, GcVec *a,          \
                                        const GcVec *b, const GcVec *c, const float *table) {      \
    for (int i = 0; i < n; i++)                                                                    \
      a[i] = pixel(state, (GcMapInput){a[i], b[i], c[i], x + i, y, table});                        \
  }                                                                                                \
  const GcMapper pixel##_map = {pixel##_row};

GC_EACH_MAP(DEFINE)
GC_EACH_POINT(DEFINE)
