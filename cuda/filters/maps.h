/* The card's side of GC_MAP and GC_POINT: see map.h and points.h in engine/parts. */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

void gc_cuda_run_map(GcRun *run, const GcMapper *mapper, const GcMap *map, const void *state);

void gc_cuda_points(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                    GcRect rect);

G_END_DECLS
