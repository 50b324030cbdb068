/* Richardson-Lucy for a narrow Gaussian. A block takes a tile of one plane through a whole
 * iteration in its shared memory: along the rows, twice down the columns, and along the rows again.
 */
#include "cuda/parts/access.cuh"
#include "engine/filters/blur/deconvolve.h"

#include <type_traits>

namespace {

/* A thread takes a column of the ratios (input / blurred estimate), or four pixels of a row. */
constexpr int SPAN = 128, WARPS = SPAN / 32, TILE_H = 32;

constexpr __host__ __device__ int tile_width(int radius) {
  return (SPAN - 2 * radius) / 4 * 4;
}

struct Args {
  GcDeconvolvePlanes planes;
  GcView in, out;
  GcReading reading;
  GcRect rect;
  float weights[2 * GC_DECONVOLVE_MAX_RADIUS + 1];
};

__global__ void observe(const Args a) {
  int x, y;

  if (gc_find_pixel(a.planes.area, x, y))
    gc_deconvolve_observe(&a.planes, &a.in, a.reading.border, x, y,
                          gc_sample<GC_ANY>(a.in, a.reading, x, y));
}

__global__ void finish(const Args a) {
  int x, y;

  if (gc_find_pixel(a.rect, x, y))
    gc_put<GC_ANY>(
        a.out, a.reading.linear, x, y,
        gc_deconvolve_result(&a.planes, x, y, gc_get<GC_ANY>(a.in, a.reading.linear, x, y)));
}

/* Blurs four samples, whose windows start at sample SKIP of @quads. */
template <int R, int SKIP, int N>
GC_DEVICE GcVec blur_quad(const Args &a, const GcVec (&quads)[N]) {
  GcVec sum = gc_splat(0);

  GC_UNROLL
  for (int i = 0; i < 4 * (2 * R + 1); i++) {
    int at = SKIP + i / 4 + i % 4;

    sum[i % 4] += quads[at / 4][at % 4] * a.weights[i / 4];
  }
  return sum;
}

/* Blurs N samples of a @column in place, each from the 2 R that follow it. */
template <int R, int N, typename Finish>
GC_DEVICE void blur_column(const Args &a, float *column, Finish finish) {
  float samples[N + 2 * R];

  GC_UNROLL
  for (int i = 0; i < N + 2 * R; i++)
    samples[i] = column[i * SPAN];
  GC_UNROLL
  for (int i = 0; i < N; i++) {
    float sum = 0;

    GC_UNROLL
    for (int tap = 0; tap <= 2 * R; tap++)
      sum += samples[i + tap] * a.weights[tap];
    column[i * SPAN] = finish(i, sum);
  }
}

/* Blurs the estimate's rows from (@left, @top) on into @tile. */
template <int R>
GC_DEVICE void blur_estimate(const Args &a, const float *estimate, int left, int top, float *tile) {
  constexpr int SKIP = 2 * R % 4, QUADS = (SKIP + 2 * R + 7) / 4;
  const int w = a.planes.area.w, h = a.planes.area.h, x = left - R - SKIP + 4 * int(threadIdx.x);
  auto rows = [&](auto load) {
#pragma unroll 3
    for (int y = int(threadIdx.y); y < TILE_H + 4 * R; y += WARPS) {
      const float *row = estimate + size_t(CLAMP(top + y, 0, h - 1)) * a.planes.pitch;
      GcVec quads[QUADS];

      GC_UNROLL
      for (int i = 0; i < QUADS; i++)
        quads[i] = load(row, x + 4 * i);
      reinterpret_cast<GcVec *>(tile + y * SPAN)[threadIdx.x] = blur_quad<R, SKIP>(a, quads);
    }
  };

  if (x >= 0 && x + 4 * QUADS <= w) {
    rows([](const float *row, int at) { return *reinterpret_cast<const GcVec *>(row + at); });
  } else {
    rows([w](const float *row, int at) {
      return gc_vec(row[CLAMP(at, 0, w - 1)], row[CLAMP(at + 1, 0, w - 1)],
                    row[CLAMP(at + 2, 0, w - 1)], row[CLAMP(at + 3, 0, w - 1)]);
    });
  }
}

/* Makes the ratios from row @top on in a @column, and blurs them down it. */
template <int R>
GC_DEVICE void blur_ratios(const Args &a, const float *observed, int top, float *column) {
  constexpr int ROWS = TILE_H + 2 * R, RUN = (ROWS + 3) / 4;
  const int h = a.planes.area.h;
  /* Rows beyond the plane take those at its edge, and are replaced below. */
  const float *start = observed + size_t(MAX(top, 0)) * a.planes.pitch;
  const int last = MIN(h - 1 - MAX(top, 0), ROWS) * a.planes.pitch;
  auto divide = [&](auto count, int first) {
    constexpr int N = decltype(count)::value;
    float samples[N];

    if (top >= 0 && top + ROWS <= h) {
      const float *next = start + first * a.planes.pitch;

      GC_UNROLL
      for (int i = 0; i < N; i++, next += a.planes.pitch)
        samples[i] = *next;
    } else {
      GC_UNROLL
      for (int i = 0; i < N; i++)
        samples[i] = start[max(min((MIN(top, 0) + first + i) * a.planes.pitch, last), 0)];
    }
    blur_column<R, N>(a, column + first * SPAN, [&](int i, float blurred) {
      return samples[i] == 0 || blurred <= GC_MIN_BLURRED ? 0 : samples[i] * gc_reciprocal(blurred);
    });
  };

#pragma unroll 1
  for (int first = 0; first + RUN <= ROWS; first += RUN)
    divide(std::integral_constant<int, RUN>(), first);
  if constexpr (ROWS % RUN > 0)
    divide(std::integral_constant<int, ROWS % RUN>(), ROWS / RUN * RUN);
  for (int y = 0; y < -top; y++)
    column[y * SPAN] = column[-top * SPAN];
  for (int y = h - top; y < ROWS; y++)
    column[y * SPAN] = column[(h - top - 1) * SPAN];
#pragma unroll 1
  for (int first = 0; first < TILE_H; first += TILE_H / 2)
    blur_column<R, TILE_H / 2>(a, column + first * SPAN, [](int, float sum) { return sum; });
}

template <int R> __global__ void __launch_bounds__(SPAN, 7) iterate(const Args a) {
  constexpr int QUADS = (2 * R + 7) / 4, ROWS = TILE_H / WARPS;
  const GcDeconvolvePlanes &p = a.planes;
  const int n_planes = p.n_colors + p.with_alpha, w = p.area.w, lane = int(threadIdx.x);
  const int left = a.rect.x + int(blockIdx.x) / n_planes * tile_width(R);
  const int top = a.rect.y + gc_block_row() * TILE_H, h = a.rect.y + a.rect.h - top;
  const size_t plane = blockIdx.x % n_planes * p.size;
  float *tile = gc_shared<float>();

  if (h <= 0)
    return;
  blur_estimate<R>(a, p.estimate + plane, left - R, top - 2 * R, tile);
  __syncthreads();

  const int x = left - R + gc_thread(), inside = CLAMP(x, 0, w - 1);
  if (x == inside)
    blur_ratios<R>(a, p.observed + plane + x, top - R, tile + gc_thread());
  if (left < R || left - R + SPAN > w) {
    __syncthreads();
    for (int y = 0; x != inside && y < TILE_H; y++)
      tile[y * SPAN + gc_thread()] = tile[y * SPAN + gc_thread() + inside - x];
  }

  /* These loads are in flight while the other warps finish. */
  const bool active = 4 * lane < tile_width(R) && left + 4 * lane < a.rect.x + a.rect.w;
  const size_t start = plane + size_t(top + threadIdx.y) * p.pitch + left + 4 * lane;
  GcVec estimates[ROWS] = {};
  GC_UNROLL
  for (int i = 0; i < ROWS; i++)
    if (active && i * WARPS + int(threadIdx.y) < h)
      estimates[i] = *reinterpret_cast<const GcVec *>(p.estimate + start + i * WARPS * p.pitch);
  __syncthreads();
  GC_UNROLL
  for (int i = 0; i < ROWS; i++) {
    const int y = i * WARPS + int(threadIdx.y);
    GcVec quads[QUADS];

    if (!active || y >= h)
      break;
    GC_UNROLL
    for (int k = 0; k < QUADS; k++)
      quads[k] = reinterpret_cast<const GcVec *>(tile + y * SPAN)[lane + k];
    *reinterpret_cast<GcVec *>(p.next + start + i * WARPS * p.pitch) =
        estimates[i] * blur_quad<R, 0>(a, quads);
  }
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  static void (*const iterations[])(Args) = {iterate<1>, iterate<2>, iterate<3>, iterate<4>,
                                             iterate<5>, iterate<6>, iterate<7>, iterate<8>};
  static_assert(G_N_ELEMENTS(iterations) == GC_DECONVOLVE_MAX_RADIUS, "one for each radius");
  const GcDeconvolve *d = static_cast<const GcDeconvolve *>(stage->state);

  if (!d->radius) /* too wide for these kernels */
    return gc_deconvolve_by_parts(run, stage, in, out, rect);

  Args args = {
      gc_deconvolve_planes(run, stage, rect), *in, *out, d->blur.weighting.reading, rect, {}};
  const int n_planes = args.planes.n_colors + args.planes.with_alpha;
  const double cost = n_planes * (50.0 + 12 * d->radius);
  double since = 0;

  memcpy(args.weights, d->blur.row, sizeof(float) * (2 * d->radius + 1));
  gc_launch_pixels(run, observe, args.planes.area, args);
  for (int i = 0; i < d->iterations && gc_run_is_live(run); i++) {
    GcRect region = gc_deconvolve_advance(&args.planes, d, rect, i);

    if ((since += double(region.w) * region.h) > gc_slice_pixels(run, cost)) {
      gc_run_checkpoint(run, double(i) / d->iterations);
      since = 0;
    }
    /* Threads take whole quads. */
    args.rect = {region.x / 4 * 4, region.y, region.w + region.x % 4, region.h};
    gc_launch(run, iterations[d->radius - 1],
              gc_grid(gc_div_up(args.rect.w, tile_width(d->radius)) * n_planes,
                      gc_div_up(region.h, TILE_H)),
              dim3(32, WARPS), sizeof(float) * SPAN * (TILE_H + 4 * d->radius), args);
  }
  args.rect = rect;
  gc_launch_pixels(run, finish, rect, args);
}

} // namespace

extern "C" const GcEntry gc_deconvolve_cuda = {apply, nullptr};
