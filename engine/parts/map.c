#include "engine/parts/map.h"

void gc_map_plane(GcRun *run, const GcMapper *mapper, const void *state, const GcView *in,
                  const GcView *plane) {
  GcRect piece;

  GC_FOR_EACH_PIECE (piece, plane->region, in->width, in->height)
    gc_map_run(run, mapper, gc_map(in, NULL, NULL, plane, piece, plane->format.linear), state);
}
