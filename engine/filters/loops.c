/* The CPU's version of every loop that the filters' headers declare. */
#include "generated/loops.h"

#include "engine/cpu/cpu.h"

/* No store can change the copy of the state, so the compiler keeps it out of the inner loop. */
#define DEFINE(item, State)                                                                        \
  GC_VECTORISED static void item##_tile(const void *shared, GcRect tile,                           \
                                        G_GNUC_UNUSED void *scratch) {                             \
    const State state = *(const State *)shared;                                                    \
                                                                                                   \
    for (int y = tile.y; y < tile.y + tile.h; y++)                                                 \
      for (int x = tile.x; x < tile.x + tile.w; x++)                                               \
        item(&state, x, y);                                                                        \
  }                                                                                                \
  const GcLoop item##_loop = {item##_tile};

GC_EACH_LOOP(DEFINE)
