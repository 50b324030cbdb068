/* Resize and crop. What does not fit a tile takes two kernels. A thread first sums one input column
 * for a run of output rows, so that a pixel is converted less than twice. Another then sums along a
 * row. */
#include "cuda/filters/resize-tiles.cuh"

namespace {

constexpr int RUN = 8, THREADS = 128;

struct Args {
  GcResize resize;
  GcView in, between, out;
  GcRect needed, rect;
  bool linear;
};

__global__ void copy(const Args a) {
  int x, y;

  if (gc_find_pixel(a.rect, x, y))
    gc_copy_pixel(&a.in.format,
                  gc_view_at(&a.in, a.resize.x.reaches[x].first, a.resize.y.reaches[y].first),
                  &a.out.format, gc_view_at(&a.out, x, y));
}

__global__ void __launch_bounds__(THREADS) sum_columns(const Args a) {
  const GcAxis &axis = a.resize.y;
  const GcReading reading = {GC_BORDER_EXTEND, a.linear, a.in.format.alpha};
  const int x = int(blockIdx.x * THREADS + threadIdx.x), top = gc_block_row() * RUN;
  const int rows = MIN(a.rect.h - top, RUN);
  GcReach reaches[RUN], cores[RUN];
  GcVec sums[RUN] = {}, leasts[RUN];

  if (x >= a.needed.w || rows <= 0)
    return;
  GC_UNROLL
  for (int i = 0; i < RUN; i++) {
    reaches[i] = axis.reaches[a.rect.y + top + MIN(i, rows - 1)];
    cores[i] = axis.cores ? axis.cores[a.rect.y + top + MIN(i, rows - 1)] : GcReach{0, 0};
    leasts[i] = gc_splat(INFINITY);
  }

  const float *weights = axis.weights + size_t(a.rect.y + top) * axis.taps;
  const int end = reaches[RUN - 1].first + reaches[RUN - 1].count;
#pragma unroll 2
  for (int line = reaches[0].first; line < end; line++) {
    GcVec p = gc_prepare(&a.in.format, reading,
                         gc_load(&a.in.format, gc_view_at(&a.in, a.needed.x + x, line)));

    GC_UNROLL
    for (int i = 0; i < RUN; i++)
      if (i < rows && unsigned(line - reaches[i].first) < unsigned(reaches[i].count))
        sums[i] = sums[i] + p * weights[i * axis.taps + (line - reaches[i].first)];
    GC_UNROLL
    for (int i = 0; i < RUN; i++)
      if (unsigned(line - cores[i].first) < unsigned(cores[i].count))
        leasts[i] = gc_lesser_vec(p, leasts[i]);
  }
  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    if (i < rows)
      *gc_plane_at(&a.between, x, top + i) =
          axis.cores ? gc_resize_limit_vec(sums[i], leasts[i]) : sums[i];
}

__global__ void sum_rows(const Args a) {
  const GcAxis &axis = a.resize.x;
  GcVec sum = gc_splat(0);
  int x, y;

  if (!gc_find_pixel(a.rect, x, y))
    return;
  const GcReach reach = axis.reaches[x];
  const GcVec *row = gc_plane_at(&a.between, reach.first - a.needed.x, y - a.rect.y);
  const float *weights = axis.weights + size_t(x) * axis.taps;
  for (int k = 0; k < reach.count; k++)
    sum = sum + row[k] * weights[k];
  if (axis.cores) {
    const GcReach core = axis.cores[x];
    GcVec least = gc_splat(INFINITY);

    for (int k = 0; k < core.count; k++)
      least = gc_lesser_vec(row[core.first - reach.first + k], least);
    sum = gc_resize_limit_vec(sum, least);
  }
  gc_put<GC_ANY>(a.out, a.linear, x, y, gc_resize_finish(sum, a.in.format.alpha));
}

void upload(GcRun *run, GcAxis *axis) {
  axis->reaches =
      static_cast<const GcReach *>(gc_cuda_table(run, axis->reaches, sizeof(GcReach) * axis->size));
  if (axis->cores)
    axis->cores =
        static_cast<const GcReach *>(gc_cuda_table(run, axis->cores, sizeof(GcReach) * axis->size));
  if (axis->weights)
    axis->weights = static_cast<const float *>(
        gc_cuda_table(run, axis->weights, sizeof(float) * axis->size * axis->taps));
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  const GcResize &resize = *static_cast<const GcResize *>(stage->state);
  Args args = {resize, *in, {}, *out, gc_resize_needs(stage, rect), rect, stage->linear};

  upload(run, &args.resize.x);
  upload(run, &args.resize.y);
  if (!resize.x.weights)
    return gc_launch_pixels(run, copy, rect, args);
  if (tiles::try_resize(run, {args.resize, *in, *out, rect, stage->linear, 0, 0}))
    return;
  args.between = gc_run_own_plane(run, in, MIN(gc_axis_span(&resize.x, rect.w), stage->width),
                                  rect.h, stage->linear);
  gc_launch(run, sum_columns, gc_grid({0, 0, args.needed.w, rect.h}, THREADS, RUN), THREADS, 0,
            args);
  gc_launch_pixels(run, sum_rows, rect, args);
}

} // namespace

extern "C" const GcEntry gc_resize_cuda = {apply, nullptr};
extern "C" const GcEntry gc_crop_cuda = {apply, nullptr};
