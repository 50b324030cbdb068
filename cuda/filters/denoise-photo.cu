/* The card's loops for denoise-photo. A thread finds a group, and then a block filters it in shared
 * memory. */
#include "cuda/filters/denoise-counts.h"
#include "cuda/parts/access.cuh"
#include "engine/filters/denoise/denoise-scales.h"

namespace {

/* In shared memory a row of a patch is padded, so that threads on rows and on columns each have a
 * bank of their own. */
constexpr int LINE = GC_PATCH + 1, PATCH = GC_PATCH * LINE;
constexpr int THREADS = GC_PATCH_AREA, LINES = GC_GROUP * GC_PATCH;
/* Instructions for one reference, in both kernels. */
constexpr double GROUP_COST = 3e5;

struct Stacks {
  float noisy[GC_GROUP * PATCH], guide[GC_GROUP * PATCH];
  int residual;
};

struct Slice {
  GcGroupPass pass; /* whose references are the slice's */
  GcGroup *groups;
  const GcScaleNoise *noise;
};

__global__ void match(const Slice s) {
  const GcRect all = s.pass.references;
  int x, y;

  if (gc_find_pixel(all, x, y))
    s.groups[size_t(y - all.y) * all.w + (x - all.x)] =
        gc_group_match(&s.pass.guide, x * GC_GROUP_STEP, y * GC_GROUP_STEP, s.pass.overlap_penalty);
}

/* The group's reference lies at (@x, @y). */
GC_DEVICE void transform_columns(const GcPlanes &planes, int c, int x, int y, const GcGroup &group,
                                 float *stack) {
  GC_UNROLL
  for (int line = int(threadIdx.x); line < LINES; line += THREADS) {
    const int p = line / GC_PATCH, i = line % GC_PATCH;

    gc_dct(gc_group_patch(&planes, x, y, group.indices[p]) + c * planes.step + i, planes.region.w,
           stack + p * PATCH + i, LINE);
  }
}

/* Adds a column of a patch to plane @c of the sums. */
GC_DEVICE void add_column(const GcPlanes &sums, int c, float *top,
                          const float (&amounts)[GC_PATCH]) {
  GC_UNROLL
  for (int j = 0; j < GC_PATCH; j++)
    atomicAdd(reinterpret_cast<uint32_t *>(top + c * sums.step + j * sums.region.w),
              gc_group_fixed(amounts[j]));
}

GC_DEVICE void add_noise(const GcGroupPass &pass, int c, int x, int y, const GcGroup &group,
                         const Stacks &stacks) {
  const int i = int(threadIdx.x) % GC_PATCH;
  const float scale = 1 / pass.unit[c];
  float weights[GC_PATCH], amounts[GC_PATCH];

  GC_UNROLL
  for (int j = 0; j < GC_PATCH; j++)
    weights[j] = gc_group_weight(stacks.residual, i, j);
  GC_UNROLL
  for (int p = int(threadIdx.x) / GC_PATCH; p < GC_GROUP; p += THREADS / GC_PATCH) {
    float *top = gc_group_patch(&pass.sums, x, y, group.indices[p]) + i;

    gc_inverse_dct(stacks.noisy + p * PATCH + i, LINE, amounts, 1);
    GC_UNROLL
    for (int j = 0; j < GC_PATCH; j++)
      amounts[j] = gc_mul(amounts[j], gc_mul(weights[j], scale));
    add_column(pass.sums, c, top, amounts);
    if (c == 0)
      add_column(pass.sums, pass.sums.n, top, weights);
  }
}

template <bool WIENER> __global__ void __launch_bounds__(THREADS) filter_group(const Slice s) {
  const GcGroupPass &pass = s.pass;
  const int t = int(threadIdx.x), row = gc_block_row();

  if (row >= pass.references.h)
    return;
  const GcGroup &group = s.groups[size_t(row) * pass.references.w + blockIdx.x];
  const int x = (pass.references.x + int(blockIdx.x)) * GC_GROUP_STEP;
  const int y = (pass.references.y + row) * GC_GROUP_STEP;
  const int coefficient = t / GC_PATCH * LINE + t % GC_PATCH;
  Stacks &stacks = *gc_shared<Stacks>();

  if (t == 0)
    stacks.residual = 0;
  for (int c = 0; c < pass.noisy.n; c++) {
    transform_columns(pass.noisy, c, x, y, group, stacks.noisy);
    if (WIENER)
      transform_columns(pass.guide, c, x, y, group, stacks.guide);
    __syncthreads();
    GC_UNROLL
    for (int line = t; line < LINES; line += THREADS) {
      gc_dct(stacks.noisy + line * LINE, 1, stacks.noisy + line * LINE, 1);
      if (WIENER)
        gc_dct(stacks.guide + line * LINE, 1, stacks.guide + line * LINE, 1);
    }
    __syncthreads();
    int residual = gc_group_shrink(
        WIENER, stacks.noisy + coefficient, stacks.guide + coefficient, PATCH,
        gc_mul(s.noise->spectrum[c][t], gc_group_gain(s.noise->gain[c], group.brightness)));
    if (c == 0)
      atomicAdd(&stacks.residual, residual);
    __syncthreads();
    GC_UNROLL
    for (int line = t; line < LINES; line += THREADS)
      gc_inverse_dct(stacks.noisy + line * LINE, 1, stacks.noisy + line * LINE, 1);
    __syncthreads();
    /* No barrier follows: a thread reads only the columns that it fills for the next plane. */
    add_noise(pass, c, x, y, group, stacks);
  }
}

template <typename State> struct Pixels {
  State state;
  GcRect rect;
};

template <typename State, void (*pixel)(const State *, int, int)>
__global__ void for_pixels(const Pixels<State> a) {
  int x, y;

  if (gc_find_pixel(a.rect, x, y))
    pixel(&a.state, x, y);
}

void filter(GcRun *run, const GcGroupPass *pass, GcRect rect) {
  const size_t used = run->used;
  Slice s = {
      *pass, static_cast<GcGroup *>(gc_run_scratch(run, pass->max_references * sizeof(GcGroup))),
      static_cast<const GcScaleNoise *>(gc_cuda_table(run, pass->noise, sizeof *pass->noise))};

  GC_RUN_CUDA(run, cudaMemsetAsync, pass->sums.data, 0,
              sizeof(float) * pass->sums.step * (pass->sums.n + 1), gc_cuda(run)->stream);
  gc_for_slices(run, pass->references, GROUP_COST, [&](GcRect slice) {
    s.pass.references = slice;
    gc_launch_pixels(run, match, slice, s);
    gc_launch(run, pass->wiener ? filter_group<true> : filter_group<false>, gc_grid(slice, 1, 1),
              THREADS, sizeof(Stacks), s);
  });
  gc_launch_pixels(run, for_pixels<GcGroupPass, gc_group_resolve>, rect, {*pass, rect});
  run->used = used;
}

void merge(GcRun *run, const GcScalePair *pair, GcRect coarse, GcRect fine) {
  gc_launch_pixels(run, for_pixels<GcScalePair, gc_scales_subtract>, coarse, {*pair, coarse});
  gc_launch_pixels(run, for_pixels<GcScalePair, gc_scales_add>, fine, {*pair, fine});
}

struct Finishing {
  GcPlanes noise;
  bool linear;
  GcView in, out;
  GcRect rect;
};

__global__ void remove_noise(const Finishing f) {
  int x, y;

  if (gc_find_pixel(f.rect, x, y))
    gc_put<GC_ANY>(f.out, f.linear, x, y,
                   gc_scales_finish(&f.noise, x, y, gc_get<GC_ANY>(f.in, f.linear, x, y)));
}

void finish(GcRun *run, const GcPlanes *noise, bool linear, const GcView *in, const GcView *out,
            GcRect rect) {
  gc_launch_pixels(run, remove_noise, rect, {*noise, linear, *in, *out, rect});
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  static const GcScaleLoops loops = {gc_cuda_read_planes, filter, merge, finish};

  gc_scales_apply(run, &loops, stage, in, out, rect);
}

} // namespace

extern "C" const GcEntry gc_denoise_photo_cuda = {apply, gc_cuda_measure_noise};
