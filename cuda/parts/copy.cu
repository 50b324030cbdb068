#include "cuda/parts/access.cuh"

namespace {

struct Restoring {
  GcView source, result;
  GcRect rect;
  unsigned kept;
  bool unchanged;
};

__global__ void restore(const Restoring r) {
  int x, y;

  if (gc_find_pixel(r.rect, x, y))
    gc_restore(&r.source, &r.result, x, y, r.kept, r.unchanged);
}

struct Padding {
  GcView in, plane;
  GcReading reading;
  GcRect rect;
};

template <GcLayout L> __global__ void pad(const Padding p) {
  int x, y;

  if (gc_find_pixel(p.plane.region, x, y))
    *gc_plane_at(&p.plane, x, y) = gc_sample<L>(p.in, p.reading, p.rect.x + x, p.rect.y + y);
}

} // namespace

void gc_cuda_restore(GcRun *run, const GcView *source, const GcView *result, GcRect rect,
                     unsigned kept, bool unchanged) {
  gc_launch_pixels(run, restore, rect, {*source, *result, rect, kept, unchanged});
}

GcView gc_cuda_pad(GcRun *run, const GcView *in, GcReading reading, GcRect rect) {
  GcView plane = gc_run_own_plane(run, in, rect.w, rect.h, reading.linear);

  gc_launch_pixels(run, GC_FOR_LAYOUT(gc_layout(in), pad), rect, {*in, plane, reading, rect});
  return plane;
}
