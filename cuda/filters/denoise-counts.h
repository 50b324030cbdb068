/* The card's side of engine/filters/denoise/denoise-counts.h. */
#pragma once

#include "engine/filters/denoise/denoise-counts.h"

G_BEGIN_DECLS

void gc_cuda_measure_noise(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                           GcRect rect, uint64_t *counters);

G_END_DECLS
