/* Direct and separable convolution. A thread keeps a run of sums and a sliding window of pixels in
 * registers, so each load feeds 28 or 32 multiplications. The weights are kernel arguments,
 * which the card holds in constant memory, so jobs that run at once share nothing. */
#include "cuda/parts/access.cuh"
#include "cuda/parts/slide.cuh"

namespace {

/* A direct block makes TILE x TILE pixels; each thread, a column of RUN. */
constexpr int TILE = 32, RUN = 8, THREADS = TILE * TILE / RUN;
/* Above this many weights the FFT is faster. On an H200 at 24 MP it takes 1.5 ms, which lies
 * between the direct times of 19x19 and 21x21. */
constexpr int MAX_DIRECT_WEIGHTS = 19 * 19;
/* In the row pass lanes are one run apart. An odd run puts them in different banks. */
constexpr int ROW_RUN = 7, ROW_W = 32 * ROW_RUN, ROW_H = THREADS / 32;
/* Instructions for each weight: one for each lane, and a share of the loads. */
constexpr double TAP_COST = 5;
static_assert(GC_MAX_SEPARABLE_SIDE <= MAX_DIRECT_WEIGHTS, "a row fits where a matrix does");

struct Args {
  GcView in, out;
  GcView between; /* the row pass's result, with the rows of the margins */
  GcRect rect;
  int width, height, origin_x, origin_y;
  GcWeighting weighting;
  float weights[MAX_DIRECT_WEIGHTS];
};

/* Adds @n taps, from the index @weight on, to each of R sums, whose pixels lie @stride apart. */
template <int R, typename Stride>
__device__ __forceinline__ void slide(const GcVec *pixels, Stride stride, const Args &a, int weight,
                                      int n, GcVec (&sums)[R]) {
  gc_slide<R>(
      pixels, stride, n, [&](int j) { return a.weights[weight + j]; },
      [&](int i, GcVec p, float w) { sums[i] = sums[i] + p * w; });
}

/* SIDE is 0 for any size, or the side of a square whose loops are to be unrolled. */
template <GcLayout L, int SIDE>
__global__ void __launch_bounds__(THREADS, SIDE ? 7 : 5) direct(const Args a) {
  const int width = SIDE ? SIDE : a.width, height = SIDE ? SIDE : a.height;
  const int pitch = TILE + width - 1;
  int left = int(blockIdx.x) * TILE, top = gc_block_row() * TILE;
  int w = MIN(TILE, a.rect.w - left), h = MIN(TILE, a.rect.h - top);
  int x = int(threadIdx.x), y = int(threadIdx.y) * RUN;
  GcVec *tile = gc_shared<GcVec>();
  GcVec sums[RUN] = {};

  if (h <= 0)
    return;
  left += a.rect.x;
  top += a.rect.y;
  /* The first TILE columns by rows, and the rest shared out among all threads. */
  const int rows = h + height - 1, extra = width - 1;
  auto stride = [&](int column, int row, int step) {
    return GcStride{left - a.origin_x + column, top - a.origin_y + row, 0, step,
                    column < w + extra && row < step ? (rows - row + step - 1) / step : 0};
  };
  gc_load_tile<L, SIDE ? 9 : 6>(a.in, a.weighting.reading, stride(x, int(threadIdx.y), TILE / RUN),
                                tile + threadIdx.y * pitch + x, TILE / RUN * pitch);
  if (extra > 0) {
    int column = TILE + gc_thread() % extra, row = gc_thread() / extra, step = THREADS / extra;

    gc_load_tile<L, SIDE == 3   ? 1
                    : SIDE == 5 ? 2
                                : 3>(a.in, a.weighting.reading, stride(column, row, step),
                                     tile + row * pitch + column, step * pitch);
  }
  __syncthreads();
  if (x >= w || y >= h)
    return;
#pragma unroll(SIDE ? SIDE : 1)
  for (int i = 0; i < width; i++)
    slide(tile + y * pitch + x + i, pitch, a, i * height, height, sums);
  gc_finish_column<L, L>(a.weighting, a.in, a.out, left + x, top + y, h - y, sums);
}

template <GcLayout L> __global__ void __launch_bounds__(THREADS, 5) along_rows(const Args a) {
  const int pitch = ROW_W + a.width - 1;
  int left = int(blockIdx.x) * ROW_W, top = gc_block_row() * ROW_H;
  int w = MIN(ROW_W, a.rect.w - left), h = MIN(ROW_H, a.rect.h + a.height - 1 - top);
  int lane = int(threadIdx.x), y = int(threadIdx.y);
  GcVec *row = gc_shared<GcVec>() + y * pitch;
  GcVec sums[ROW_RUN] = {};

  if (h <= 0)
    return;
  gc_load_tile<L, 8>(a.in, a.weighting.reading,
                     {a.rect.x + left - a.origin_x + lane, a.rect.y + top - a.origin_y + y, 32, 0,
                      y < h ? (w + a.width - 1 - lane + 31) / 32 : 0},
                     row + lane, 32);
  __syncthreads();
  slide(row + lane * ROW_RUN, 1, a, 0, a.width, sums);
  /* Back through shared memory, so that neighbouring lanes store neighbouring pixels. */
  __syncthreads();
  GC_UNROLL
  for (int i = 0; i < ROW_RUN; i++)
    row[lane * ROW_RUN + i] = sums[i];
  __syncthreads();
  for (int x = lane; y < h && x < w; x += 32)
    *gc_plane_at(&a.between, left + x, top + y) = row[x];
}

/* Rows are coalesced as they are, and the cache serves the overlap between a block's threads. */
template <GcLayout L>
__global__ void __launch_bounds__(GC_BLOCK_W *GC_BLOCK_H, 2) along_columns(const Args a) {
  GcVec sums[RUN] = {};
  int x, run;

  if (!gc_find_pixel({0, 0, a.rect.w, (a.rect.h + RUN - 1) / RUN}, x, run))
    return;
  slide(gc_plane_at(&a.between, x, run * RUN), a.between.pitch / sizeof(GcVec), a, 0, a.height,
        sums);
  gc_finish_column<GC_ANY, L>(a.weighting, a.in, a.out, a.rect.x + x, a.rect.y + run * RUN,
                              a.rect.h - run * RUN, sums);
}

using Kernel = void (*)(Args);

template <GcLayout L> Kernel direct_for(int side) {
  return side == 3 ? direct<L, 3> : side == 5 ? direct<L, 5> : direct<L, 0>;
}

} // namespace

void gc_cuda_convolve(GcRun *run, const GcConvolution *k, const GcView *in, const GcView *out,
                      GcRect rect) {
  Args args = {};
  size_t tile_bytes = sizeof(GcVec) * (TILE + k->width - 1) * (TILE + k->height - 1);

  if (k->spans)
    return gc_cuda_convolve_by_spans(run, k, in, out, rect);
  if (gc_cuda_convolve_samples(run, k, in, out, rect))
    return;
  if (k->weights &&
      (k->width * k->height > MAX_DIRECT_WEIGHTS || tile_bytes > GC_PLAIN_SHARED_BYTES))
    return gc_cuda_convolve_by_fft(run, k, in, out, rect);
  args.in = *in;
  args.out = *out;
  args.width = k->width;
  args.height = k->height;
  args.origin_x = k->origin_x;
  args.origin_y = k->origin_y;
  args.weighting = k->weighting;
  if (k->weights) {
    GcLayout layout = gc_layout(in, out);
    int side = k->width == k->height ? k->width : 0;

    /* In order of use: a stride through constant memory halved the speed on an H200. */
    for (int i = 0; i < k->width * k->height; i++)
      args.weights[i] = k->weights[i % k->height * k->width + i / k->height];
    Kernel kernel = layout == GC_RGBA8   ? direct_for<GC_RGBA8>(side)
                    : layout == GC_RGBAF ? direct_for<GC_RGBAF>(side)
                                         : direct<GC_ANY, 0>;
    return gc_for_slices_if_costly(run, rect, TAP_COST * k->width * k->height, [&](GcRect slice) {
      args.rect = slice;
      gc_launch(run, kernel, gc_grid(slice, TILE, TILE), dim3(TILE, TILE / RUN), tile_bytes, args);
    });
  }
  /* The last run of a column may read rows that nobody wrote, for sums that nobody keeps. */
  size_t used = run->used;
  args.between =
      gc_run_own_plane(run, in, rect.w, gc_div_up(rect.h, RUN) * RUN + k->height - 1, false);
  gc_for_slices_if_costly(run, rect, TAP_COST * MAX(k->width, k->height), [&](GcRect slice) {
    args.rect = slice;
    memcpy(args.weights, k->row, k->width * sizeof(float));
    gc_launch(run, GC_FOR_LAYOUT(gc_layout(in), along_rows),
              gc_grid({0, 0, slice.w, slice.h + k->height - 1}, ROW_W, ROW_H), dim3(32, ROW_H),
              sizeof(GcVec) * ROW_H * (ROW_W + k->width - 1), args);
    memcpy(args.weights, k->column, k->height * sizeof(float));
    gc_launch_pixels(run, GC_FOR_LAYOUT(gc_layout(out), along_columns),
                     {0, 0, slice.w, gc_div_up(slice.h, RUN)}, args);
  });
  run->used = used;
}
