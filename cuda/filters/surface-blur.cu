/* Surface blur. The input is converted once, with its margins. A thread makes a run of pixels down
 * a column, and the cache serves its windows. */
#include "cuda/parts/access.cuh"
#include "cuda/parts/slide.cuh"
#include "engine/filters/blur/surface-blur.h"

namespace {

constexpr int RUN = 4, WARPS = 4;

struct Args {
  GcSurfaceBlur blur;
  GcView padded, out;
  GcRect rect, slice;
  float weights[2 * GC_SURFACE_BLUR_MAX_RADIUS + 1];
};

template <bool HAS_ALPHA> __global__ void __launch_bounds__(32 * WARPS, 4) blur(const Args a) {
  const GcSurfaceBlur &s = a.blur;
  const int side = 2 * s.radius + 1, stride = int(a.padded.pitch / sizeof(GcVec));
  const int x = a.slice.x + int(blockIdx.x * 32 + threadIdx.x);
  const int y = a.slice.y + (gc_block_row() * WARPS + int(threadIdx.y)) * RUN;
  const int count = a.slice.y + a.slice.h - y;

  if (x >= a.slice.x + a.slice.w || count <= 0)
    return;
  const GcVec *corner = gc_plane_at(&a.padded, x - a.rect.x, y - a.rect.y);
  GcVec centres[RUN], sums[RUN] = {}, totals[RUN] = {};

  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    centres[i] = corner[(s.radius + i) * stride + s.radius];
  for (int column = 0; column < side; column++) {
    GcVec column_sums[RUN] = {}, column_totals[RUN] = {};

    gc_slide<RUN>(
        corner + column, stride, side, [&](int j) { return a.weights[j]; },
        [&](int i, GcVec p, float weight) {
          weight *= HAS_ALPHA ? p[3] : 1;
          GC_UNROLL
          for (int c = 0; c < 3; c++) {
            float difference = p[c] - centres[i][c];

            if (fabsf(difference) <= s.max_delta) {
              column_sums[i][c] += difference * weight;
              column_totals[i][c] += weight;
            }
          }
        });
    GC_UNROLL
    for (int i = 0; i < RUN; i++) {
      sums[i] = sums[i] + column_sums[i] * a.weights[column];
      totals[i] = totals[i] + column_totals[i] * a.weights[column];
    }
  }
  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    if (i < count)
      gc_put<GC_ANY>(a.out, s.reading.linear, x, y + i,
                     gc_surface_blur_finish(centres[i], sums[i], totals[i]));
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  const GcSurfaceBlur &s = *static_cast<const GcSurfaceBlur *>(stage->state);
  GcView padded = gc_cuda_pad(run, in, s.reading, gc_rect_pad(rect, s.radius));
  int side = 2 * s.radius + 1;

  /* The last run of a column reads unwritten rows, for sums that are dropped. */
  gc_run_scratch(run, padded.pitch * RUN);
  Args args = {s, padded, *out, rect, rect, {}};
  memcpy(args.weights, s.weights, side * sizeof(float));
  gc_for_slices_if_costly(run, rect, 16.0 * side * side, [&](GcRect slice) {
    args.slice = slice;
    gc_launch(run, in->format.alpha ? blur<true> : blur<false>, gc_grid(slice, 32, RUN * WARPS),
              dim3(32, WARPS), 0, args);
  });
}

} // namespace

extern "C" const GcEntry gc_surface_blur_cuda = {apply, nullptr};
