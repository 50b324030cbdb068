/* Medians of deep pixels up to radius 3, by sorting networks in registers. Two pixels above each
 * other share most of their windows, and the shared samples are sorted once. The compiler drops the
 * comparisons that neither median depends on. */
#pragma once

#include "cuda/filters/median-small.cuh"

namespace network_median {

using small_median::in_window;

constexpr int TILE = 32, WARPS = 4, THREADS = TILE * WARPS, MAX_RADIUS = 3;

struct Args {
  GcMedian median;
  GcView in, out;
  GcRect rect;
};

GC_DEVICE void order(uint32_t &first, uint32_t &second) {
  uint32_t low = MIN(first, second);

  second = MAX(first, second);
  first = low;
}

/* Batcher's odd-even merge sort. Keys from index N on count as infinite. */
template <int FIRST, int LENGTH, int STEP, int N> GC_DEVICE void merge(uint32_t (&keys)[N]) {
  if constexpr (2 * STEP >= LENGTH) {
    if constexpr (FIRST + STEP < N)
      order(keys[FIRST], keys[FIRST + STEP]);
  } else {
    merge<FIRST, LENGTH, 2 * STEP>(keys);
    merge<FIRST + STEP, LENGTH, 2 * STEP>(keys);
    GC_UNROLL
    for (int i = FIRST + STEP; i + STEP < MIN(FIRST + LENGTH, N); i += 2 * STEP)
      order(keys[i], keys[i + STEP]);
  }
}

template <int FIRST = 0, int LENGTH = 64, int N> GC_DEVICE void sort(uint32_t (&keys)[N]) {
  if constexpr (LENGTH > 1 && FIRST < N) {
    sort<FIRST, LENGTH / 2>(keys);
    sort<FIRST + LENGTH / 2, LENGTH / 2>(keys);
    if constexpr (FIRST + LENGTH / 2 < N)
      merge<FIRST, LENGTH, 1>(keys);
  }
}

/* The first row of the window's column @x. */
template <int R, bool SQUARE> constexpr __host__ __device__ int top_of(int x) {
  return in_window<R, SQUARE>(x, 0) ? 0 : in_window<R, SQUARE>(x, 1) ? 1 : 2;
}

/* How many samples the two windows share in the columns before @x. */
template <int R, bool SQUARE> constexpr __host__ __device__ int shared_before(int x) {
  int count = 0;

  for (int i = 0; i <= 2 * R; i++)
    count += i < x ? 2 * (R - top_of<R, SQUARE>(i)) : 0;
  return count;
}

/* The medians of the windows at @corner and one row down, if all samples weigh the same. */
template <int R, bool SQUARE>
GC_DEVICE void select_pair(const uint32_t *corner, uint32_t (&medians)[2]) {
  constexpr int SIDE = 2 * R + 1, PITCH = TILE + 2 * R, SHARED = shared_before<R, SQUARE>(SIDE);
  constexpr int MIDDLE = (SHARED + SIDE) / 2;
  uint32_t shared[SHARED], own[2][SIDE];

  GC_UNROLL
  for (int x = 0; x < SIDE; x++) {
    const int top = top_of<R, SQUARE>(x);

    own[0][x] = corner[top * PITCH + x];
    own[1][x] = corner[(SIDE - top) * PITCH + x];
    GC_UNROLL
    for (int y = 1; y < SIDE; y++)
      if (y > top && y < SIDE - top)
        shared[shared_before<R, SQUARE>(x) + y - top - 1] = corner[y * PITCH + x];
  }
  sort(shared);
  GC_UNROLL
  for (int k = 0; k < 2; k++) {
    sort(own[k]);
    medians[k] = shared[MIDDLE];
    GC_UNROLL
    for (int i = 0; i < SIDE; i++)
      medians[k] = MIN(medians[k], MAX(own[k][i], shared[MIDDLE - 1 - i]));
  }
}

/* The smallest key whose running weight is half of the window's, or @none if nothing has weight. */
template <int R, bool SQUARE>
__device__ uint32_t select_weighted(const uint32_t *keys, const uint32_t *weights, uint32_t none) {
  constexpr int SIDE = 2 * R + 1, PITCH = TILE + 2 * R;
  auto weight_up_to = [&](uint32_t limit) {
    uint32_t sum = 0;

    GC_UNROLL
    for (int i = 0; i < SIDE * SIDE; i++) {
      int at = i / SIDE * PITCH + i % SIDE;

      if (in_window<R, SQUARE>(i % SIDE, i / SIDE) && keys[at] <= limit)
        sum += weights ? weights[at] : 1;
    }
    return sum;
  };
  uint32_t total = weight_up_to(UINT32_MAX), low = 0, high = UINT32_MAX;

  if (!total)
    return none;
    /* Each trial halves the candidates, on average. */
#pragma unroll 1
  for (int i = 0; i < SIDE * SIDE; i++) {
    uint32_t key = keys[i / SIDE * PITCH + i % SIDE];

    if (key >= low && key < high)
      (2 * weight_up_to(key) >= total ? high = key : low = key + 1);
  }
  return high;
}

/* Fills a plane of keys for each filtered channel, and then one of the colours' weights. Returns
 * whether the thread saw only one alpha, other than 0. */
template <int R>
GC_DEVICE bool load_tile(const Args &a, GcType type, GcRect rect, uint32_t *planes) {
  constexpr int PITCH = TILE + 2 * R, PLANE = PITCH * PITCH;
  const GcMedian &m = a.median;
  const GcFormat &format = a.in.format;
  const uint64_t alpha =
      format.alpha ? gc_median_key(type, &format, gc_view_at(&a.in, rect.x + R, rect.y + R), 3) : 0;
  bool uniform = true;

#pragma unroll 4
  for (int at = gc_thread(); at < PLANE; at += THREADS) {
    const char *pixel = gc_view_find(&a.in, m.border, rect.x + MIN(at % PITCH, rect.w - 1),
                                     rect.y + MIN(at / PITCH, rect.h - 1));

    GC_UNROLL
    for (int c = 0; c < 3; c++)
      if (c == 0 || !gc_is_grey(&format))
        planes[c * PLANE + at] = uint32_t(gc_median_key(type, &format, pixel, c));
    if (format.alpha) {
      uint32_t key = uint32_t(gc_median_key(type, &format, pixel, 3));
      uint32_t weight = gc_median_weight(&m, type, &format, pixel, 0);

      planes[(m.n_channels - 1) * PLANE + at] = key;
      planes[m.n_channels * PLANE + at] = weight;
      uniform &= key == alpha && weight > 0;
    }
  }
  return uniform;
}

/* The results are in the planes' top left corners. */
template <int R> GC_DEVICE void store(const Args &a, GcType type, GcRect rect, uint32_t *planes) {
  constexpr int PITCH = TILE + 2 * R;
  const int x = int(threadIdx.x);
  GcFormat format = a.in.format;

  format.type = type;
  for (int y = int(threadIdx.y); x < rect.w && y < rect.h; y += WARPS) {
    GC_UNROLL
    for (int index = 0; index < 4; index++)
      if (index < a.median.n_channels)
        gc_median_store(&format, &a.out, rect.x + x, rect.y + y,
                        gc_median_channel(&a.median, &format, index),
                        gc_median_flip(type, planes[(index * PITCH + y) * PITCH + x], false));
  }
}

template <int R, bool SQUARE> __global__ void __launch_bounds__(THREADS) filter(const Args a) {
  constexpr int PITCH = TILE + 2 * R, PLANE = PITCH * PITCH, RUN = TILE / WARPS;
  const GcType type = a.in.format.type;
  const int left = int(blockIdx.x) * TILE, top = gc_block_row() * TILE;
  const GcRect rect = {a.rect.x + left, a.rect.y + top, MIN(TILE, a.rect.w - left),
                       MIN(TILE, a.rect.h - top)};
  const GcRect padded = {rect.x - R, rect.y - R, rect.w + 2 * R, rect.h + 2 * R};
  uint32_t *planes = gc_shared<uint32_t>();
  uint32_t *corner = planes + threadIdx.y * RUN * PITCH + threadIdx.x;

  if (rect.h <= 0)
    return;
  bool uniform = __syncthreads_and(type == GC_FLOAT ? load_tile<R>(a, GC_FLOAT, padded, planes)
                                   : type == GC_U16 ? load_tile<R>(a, GC_U16, padded, planes)
                                                    : load_tile<R>(a, type, padded, planes));
  const uint32_t *weights = corner + a.median.n_channels * PLANE;

  /* A uniform alpha is its own median. */
  for (int index = 0; index < a.median.n_channels - (uniform && a.in.format.alpha);
       index++, corner += PLANE) {
    uint32_t medians[RUN / 2][2];

    GC_UNROLL
    for (int i = 0; uniform && i < RUN / 2; i++)
      select_pair<R, SQUARE>(corner + 2 * i * PITCH, medians[i]);
    GC_UNROLL
    for (int i = 0; !uniform && i < RUN; i++)
      medians[i / 2][i % 2] = select_weighted<R, SQUARE>(
          corner + i * PITCH, index == a.median.n_channels - 1 ? nullptr : weights + i * PITCH,
          uint32_t(gc_median_flip(type, 0, true)));
    __syncthreads();
    GC_UNROLL
    for (int i = 0; i < RUN; i++)
      corner[i * PITCH] = medians[i / 2][i % 2];
  }
  __syncthreads();
  if (type == GC_FLOAT)
    store<R>(a, GC_FLOAT, rect, planes);
  else if (type == GC_U16)
    store<R>(a, GC_U16, rect, planes);
  else
    store<R>(a, type, rect, planes);
}

static void run(GcRun *run, const GcMedian &m, const GcView *in, const GcView *out, GcRect rect) {
  static void (*const filters[MAX_RADIUS][2])(Args) = {{filter<1, true>, filter<1, true>},
                                                       {filter<2, false>, filter<2, true>},
                                                       {filter<3, false>, filter<3, true>}};
  size_t pitch = TILE + 2 * m.radius, planes = m.n_channels + in->format.alpha;

  gc_for_slices_if_costly(run, rect, 3000.0 * m.radius * m.radius, [&](GcRect slice) {
    gc_launch(run, filters[m.radius - 1][m.square], gc_grid(slice, TILE, TILE), dim3(TILE, WARPS),
              sizeof(uint32_t) * planes * pitch * pitch, {m, *in, *out, slice});
  });
}

} // namespace network_median
