/* Linear motion blur, as a convolution with the runs of a GcMotionKernel. A thread's results lie a
 * step apart, as the pixels of a run do. */
#pragma once

#include "cuda/parts/access.cuh"
#include "cuda/parts/slide.cuh"
#include "engine/filters/blur/motion-blur.h"

namespace motion_line {

/* A block's warps follow each other along the step, so that they share pixels in the cache. */
constexpr int RUN = 12, WARPS = 4, BLOCK_STEPS = RUN * WARPS;

struct Args {
  GcMotionKernel kernel;
  GcWeighting weighting;
  GcView in, out;
  GcView padded, sums; /* planes of their own, transposed if the kernel is */
  GcRect rect;
  GcRect slice; /* of the sums */
};

GC_INLINE GcRect transpose(const GcMotionKernel &kernel, GcRect rect) {
  return kernel.transposed ? GcRect{rect.y, rect.x, rect.h, rect.w} : rect;
}

/* A warp takes 8 x 4 pixels, so that both sides of a transposition use whole sectors. */
GC_DEVICE bool find_pixel(GcRect rect, int &x, int &y) {
  x = int(blockIdx.x * GC_BLOCK_W + threadIdx.y % 4 * 8 + threadIdx.x % 8);
  y = gc_block_row() * GC_BLOCK_H + int(threadIdx.y / 4 * 4 + threadIdx.x / 8);
  return x < rect.w && y < rect.h;
}

GC_DEVICE GcVec *pixel_of(const Args &a, const GcView &plane, int x, int y) {
  return a.kernel.transposed ? gc_plane_at(&plane, y, x) : gc_plane_at(&plane, x, y);
}

static __global__ void pad(const Args a) {
  GcRect reach = transpose(a.kernel, {a.kernel.reach_x, a.kernel.reach_y, 0, 0});
  int x, y;

  if (find_pixel(transpose(a.kernel, a.padded.region), x, y))
    *pixel_of(a, a.padded, x, y) = gc_sample<GC_ANY>(
        a.in, a.weighting.reading, a.rect.x - reach.x + x, a.rect.y - reach.y + y);
}

static __global__ void finish(const Args a) {
  int x, y;

  if (find_pixel(a.rect, x, y))
    gc_put<GC_ANY>(a.out, a.weighting.reading.linear, a.rect.x + x, a.rect.y + y,
                   gc_finish<GC_ANY>(a.weighting, a.in, a.rect.x + x, a.rect.y + y,
                                     *pixel_of(a, a.sums, x, y)));
}

template <int LANES> __global__ void __launch_bounds__(32 * WARPS, 4) convolve(const Args a) {
  const GcMotionKernel &k = a.kernel;
  const int pitch = int(a.padded.pitch / sizeof(GcVec)), steps = int(threadIdx.y) * RUN;
  const int x =
      int(blockIdx.x * 32 + threadIdx.x) - MAX(k.step_x, 0) * (BLOCK_STEPS - 1) + steps * k.step_x;
  const int y = gc_block_row() / k.step_y * k.step_y * BLOCK_STEPS + gc_block_row() % k.step_y +
                steps * k.step_y;
  const int last_x = x + (RUN - 1) * k.step_x;

  if (y >= a.slice.h || MAX(x, last_x) < 0 || MIN(x, last_x) >= a.slice.w)
    return;
  const GcVec *centre =
      gc_plane_at(&a.padded, k.reach_x, a.slice.y + y + k.reach_y) + a.slice.x + x;
  GcVec *results = gc_plane_at(&a.sums, 0, a.slice.y + y) + a.slice.x + x;
  const int results_step = k.step_y * int(a.sums.pitch / sizeof(GcVec)) + k.step_x;

  for (int next = 0; next < k.n_runs;) {
    const int first = k.runs[next].first;
    GcVec sums[RUN] = {};

    do {
      const GcMotionRun run = k.runs[next];

      gc_slide<RUN>(
          centre + run.y * pitch + run.x, k.step_y * pitch + k.step_x, run.n,
          [&](int j) { return k.weights[run.first + j]; },
          [&](int i, GcVec p, float weight) {
            GC_UNROLL
            for (int c = 0; c < LANES; c++)
              sums[i][c] += p[c] * weight;
          });
    } while (++next < k.n_runs && k.runs[next].first - first < GC_MOTION_LONGEST_RUN);
    GC_UNROLL
    for (int i = 0; i < RUN; i++) {
      if (unsigned(x + i * k.step_x) < unsigned(a.slice.w) && y + i * k.step_y < a.slice.h)
        results[i * results_step] =
            sums[i] + (first ? results[i * results_step] : gc_vec(0, 0, 0, LANES < 4));
    }
  }
}

static void run(GcRun *run, const GcMotionBlur &m, const GcView *in, const GcView *out,
                GcRect rect) {
  GcMotionKernel k = m.kernel;
  GcRect area = transpose(k, {0, 0, rect.w, rect.h});
  int slant = abs(k.step_x);

  k.runs = static_cast<const GcMotionRun *>(gc_cuda_table(run, k.runs, k.n_runs * sizeof *k.runs));
  k.weights =
      static_cast<const float *>(gc_cuda_table(run, k.weights, k.n_weights * sizeof(float)));

  /* Pads the plane before and after, for the reads of results that lie outside the area. */
  gc_run_scratch(run, sizeof(GcVec) * RUN * slant);
  GcView padded = gc_run_own_plane(run, in, area.w + 2 * k.reach_x, area.h + 2 * k.reach_y, false);
  gc_run_scratch(run, padded.pitch * RUN * k.step_y + sizeof(GcVec) * RUN * slant);
  Args args = {k,    m.weighting, *in,
               *out, padded,      gc_run_own_plane(run, in, area.w, area.h, false),
               rect, area};

  gc_launch_pixels(run, pad, transpose(k, padded.region), args);
  gc_for_slices_if_costly(run, area, 8.0 * k.n_weights, [&](GcRect slice) {
    args.slice = slice;
    gc_launch(run, in->format.alpha ? convolve<4> : convolve<3>,
              gc_grid(gc_div_up(slice.w + slant * (BLOCK_STEPS - 1), 32),
                      gc_div_up(slice.h, k.step_y * BLOCK_STEPS) * k.step_y),
              dim3(32, WARPS), 0, args);
  });
  gc_launch_pixels(run, finish, rect, args);
}

} // namespace motion_line
