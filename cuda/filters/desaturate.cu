#include "cuda/filters/maps.h"
#include "engine/parts/points.h"

/* The descriptor's `apply` runs only on the CPU. */
static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcPoints points = {{stage}, 1};

  gc_cuda_points(run, &points, in, out, rect);
}

extern "C" const GcEntry gc_desaturate_cuda = {apply, nullptr};
