/* Chooses among the card's three medians. */
#include "cuda/filters/median-network.cuh"
#include "cuda/filters/median-small.cuh"
#include "cuda/filters/median-tiles.cuh"

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcMedian &m = *static_cast<const GcMedian *>(stage->state);
  GcType type = in->format.type;

  if (m.radius <= small_median::MAX_RADIUS && type == GC_U8 && out->format.type == GC_U8)
    small_median::run(run, m, in, out, rect);
  else if (m.radius <= network_median::MAX_RADIUS && type != GC_DOUBLE &&
           m.share == GC_MEDIAN_SHARE_UNIT / 2)
    network_median::run(run, m, in, out, rect);
  else
    tiled_median::run(run, m, in, out, rect);
}

extern "C" const GcEntry gc_median_cuda = {apply, nullptr};
