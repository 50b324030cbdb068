#include "filters/desaturate.h"
#include "kernels/map.cuh"

GC_INLINE GcVec make_grey(const GcDesaturate *d, GcMapInput in) {
  float grey = gc_desaturate(d, in.a[0], in.a[1], in.a[2]);

  return gc_vec(grey, grey, grey, in.a[3]);
}

extern "C" const GcEntry gc_desaturate_cuda = {gc_cuda_map_stage<GcDesaturate, make_grey>, nullptr};
