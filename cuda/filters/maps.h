/* The card's side of GC_MAP, GC_POINT and GC_LOOP: see map.h, points.h and loop.h in engine/parts.
 */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

void gc_cuda_run_map(GcRun *run, const GcMapper *mapper, const GcMap *map, const void *state);

void gc_cuda_points(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                    GcRect rect);

void gc_cuda_loop(GcRun *run, const GcLoop *loop, GcRect rect, double cost, const void *state);

G_END_DECLS
