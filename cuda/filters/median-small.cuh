/* Medians of 8-bit pixels up to radius 3, where a histogram costs more than looking at every
 * sample. A thread walks down a column with its window in registers. */
#pragma once

#include "cuda/parts/access.cuh"
#include "engine/filters/rank/median.h"

namespace small_median {

constexpr int TILE_W = 32, RUN = 8, RUNS = 8, TILE_H = RUN * RUNS, THREADS = TILE_W * RUNS;
constexpr int MAX_RADIUS = 3;

struct Args {
  GcMedian median;
  GcView in, out;
  GcRect rect;
  uint32_t rank; /* in a window of equal weights */
};

template <int R, bool SQUARE> constexpr __host__ __device__ bool in_window(int x, int y) {
  return SQUARE || 4 * ((x - R) * (x - R) + (y - R) * (y - R)) <= (2 * R + 1) * (2 * R + 1);
}

/* Any 8-bit pixel as the bytes R, G, B and A. */
GC_DEVICE uint32_t load(const GcFormat &format, const char *pixel) {
  const uint8_t *bytes = reinterpret_cast<const uint8_t *>(pixel);

  if (format.channels == 4)
    return *reinterpret_cast<const uint32_t *>(pixel);
  if (format.channels == 3)
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | 0xff000000u;
  return bytes[0] * 0x010101u | (format.alpha ? bytes[1] : 255u) << 24;
}

GC_DEVICE void store(const GcFormat &format, char *pixel, uint32_t rgba) {
  if (format.channels == 4) {
    *reinterpret_cast<uint32_t *>(pixel) = rgba;
    return;
  }
  pixel[0] = char(rgba);
  if (format.channels > 1)
    pixel[1] = char(format.alpha ? rgba >> 24 : rgba >> 8);
  if (format.channels > 2)
    pixel[2] = char(rgba >> 16);
}

/* Finds the result bit by bit: a bit stays set if too little weight lies under that value. */
template <int R, bool SQUARE>
__device__ uint32_t select_weighted(const uint32_t *corner, uint32_t share) {
  uint32_t result = 0;

  for (int shift = 0; shift < 32; shift += 8) {
    auto weight_under = [&](uint32_t limit) {
      uint32_t sum = 0;

      for (int y = 0; y <= 2 * R; y++) {
        for (int x = 0; x <= 2 * R; x++) {
          uint32_t p = corner[y * (TILE_W + 2 * R) + x];

          if (in_window<R, SQUARE>(x, y) && (p >> shift & 255) < limit)
            sum += shift == 24 ? 1 : p >> 24;
        }
      }
      return sum;
    };
    uint32_t total = weight_under(256), value = 0;
    uint64_t rank = gc_median_rank(shift == 24 ? GC_MEDIAN_SHARE_UNIT / 2 : share, total);

    for (uint32_t bit = 128; total && bit; bit >>= 1)
      value |= weight_under(value | bit) < rank ? bit : 0;
    result |= value << shift;
  }
  return result;
}

/* An opaque window takes three colours at once, in fields of 10 bits. */
constexpr uint32_t ONES = 1 | 1 << 10 | 1 << 20;

GC_DEVICE uint32_t to_fields(uint32_t p) {
  return (p & 0xffu) | (p & 0xff00u) << 2 | (p & 0xff0000u) << 4;
}

template <int R, bool SQUARE>
GC_DEVICE uint32_t select_opaque(const uint32_t (&window)[2 * R + 1][2 * R + 1], uint32_t rank) {
  uint32_t value = 0;

#pragma unroll 1
  for (int bit = 7; bit >= 0; bit--) {
    /* Bit 8 of a field of (limit - sample) says that the sample lies under the value on trial. */
    uint32_t limit = (value | ONES << bit) + 255 * ONES, under = 0;

    GC_UNROLL
    for (int y = 0; y <= 2 * R; y++) {
      uint32_t row = 0;

      GC_UNROLL
      for (int x = 0; x <= 2 * R; x++)
        if (in_window<R, SQUARE>(x, y))
          row += (limit - window[y][x]) & 256 * ONES;
      under += row >> 8;
    }
    value |= (((255 + rank) * ONES - under) >> 8 & ONES) << bit;
  }
  return (value & 0xffu) | (value >> 2 & 0xff00u) | (value >> 4 & 0xff0000u) | 0xff000000u;
}

/* Three values in order, in each half of the words. */
struct Sorted {
  uint32_t low, middle, high;

  __device__ Sorted(uint32_t a, uint32_t b, uint32_t c) {
    low = __vminu2(__vminu2(a, b), c);
    high = __vmaxu2(__vmaxu2(a, b), c);
    middle = a + b + c - low - high;
  }
};

/* The middle of nine is the middle of the greatest low, the middle middle and the least high. */
GC_DEVICE uint32_t middle_of(Sorted a, Sorted b, Sorted c) {
  return Sorted(Sorted(a.low, b.low, c.low).high, Sorted(a.middle, b.middle, c.middle).middle,
                Sorted(a.high, b.high, c.high).low)
      .middle;
}

GC_DEVICE Sorted sort_row(const uint32_t *row, unsigned bytes) {
  return Sorted(__byte_perm(row[0], 0, bytes), __byte_perm(row[1], 0, bytes),
                __byte_perm(row[2], 0, bytes));
}

template <int R> GC_DEVICE bool load_tile(const Args &a, GcRect rect, uint32_t *tile) {
  constexpr int PITCH = TILE_W + 2 * R, ROUNDS = (PITCH * (TILE_H + 2 * R) + THREADS - 1) / THREADS;
  const GcFormat &format = a.in.format;
  uint32_t pixels[ROUNDS], all = UINT32_MAX;
  bool plain = format.channels == 4 && rect.x >= 0 && rect.y >= 0 &&
               rect.x + rect.w <= a.in.width && rect.y + rect.h <= a.in.height;
  const char *corner = plain ? gc_view_at(&a.in, rect.x, rect.y) : nullptr;

  GC_UNROLL
  for (int i = 0; plain && i < ROUNDS; i++) {
    int at = i * THREADS + gc_thread(), x = MIN(at % PITCH, rect.w - 1),
        y = MIN(at / PITCH, rect.h - 1);

    pixels[i] = reinterpret_cast<const uint32_t *>(corner + y * a.in.pitch)[x];
  }
  GC_UNROLL
  for (int i = 0; plain && i < ROUNDS; i++)
    all &= tile[i * THREADS + gc_thread()] = pixels[i];
  for (int at = gc_thread(); !plain && at < PITCH * rect.h; at += THREADS) {
    const char *pixel = gc_view_find(&a.in, a.median.border, rect.x + MIN(at % PITCH, rect.w - 1),
                                     rect.y + at / PITCH);

    all &= tile[at] = pixel ? load(format, pixel) : format.alpha ? 0 : 0xff000000u;
  }
  return __syncthreads_and(all >> 24 == 255);
}

template <int R, bool SQUARE> __global__ void __launch_bounds__(THREADS) filter(const Args a) {
  constexpr int SIDE = 2 * R + 1, PITCH = TILE_W + 2 * R;
  int left = int(blockIdx.x) * TILE_W, top = gc_block_row() * TILE_H;
  int w = MIN(TILE_W, a.rect.w - left), h = MIN(TILE_H, a.rect.h - top);
  int x = int(threadIdx.x), y = int(threadIdx.y) * RUN, count = MIN(RUN, h - y);
  const uint32_t *corner = gc_shared<uint32_t>() + y * PITCH + x;

  if (h <= 0)
    return;
  left += a.rect.x;
  top += a.rect.y;
  bool opaque = load_tile<R>(a, {left - R, top - R, w + 2 * R, h + 2 * R}, gc_shared<uint32_t>());
  if (x >= w || count <= 0)
    return;

  char *pixel = gc_view_at(&a.out, left + x, top + y);
  if (!opaque) {
    for (int i = 0; i < count; i++, pixel += a.out.pitch)
      store(a.out.format, pixel, select_weighted<R, SQUARE>(corner + i * PITCH, a.median.share));
  } else if (R == 1 && a.rank == 5) {
    GC_UNROLL
    for (int i = 0; i < RUN; i++, pixel += a.out.pitch, corner += PITCH) {
      auto half = [&](unsigned bytes) {
        return middle_of(sort_row(corner, bytes), sort_row(corner + PITCH, bytes),
                         sort_row(corner + 2 * PITCH, bytes));
      };
      uint32_t result = half(0x4240) | half(0x4341) << 8;

      if (i < count)
        store(a.out.format, pixel, result);
    }
  } else {
    uint32_t window[SIDE][SIDE] = {};

    for (int i = 1 - SIDE; i < count; i++, corner += PITCH) {
      GC_UNROLL
      for (int k = 0; k < SIDE * SIDE; k++)
        window[k / SIDE][k % SIDE] = k / SIDE < SIDE - 1 ? window[(k / SIDE + 1) % SIDE][k % SIDE]
                                                         : to_fields(corner[k % SIDE]);
      if (i >= 0)
        store(a.out.format, pixel + i * a.out.pitch, select_opaque<R, SQUARE>(window, a.rank));
    }
  }
}

static void run(GcRun *run, const GcMedian &m, const GcView *in, const GcView *out, GcRect rect) {
  static void (*const filters[MAX_RADIUS][2])(Args) = {{filter<1, true>, filter<1, true>},
                                                       {filter<2, false>, filter<2, true>},
                                                       {filter<3, false>, filter<3, true>}};
  uint64_t area = 0;

  for (int i = 0; i <= 2 * m.radius; i++)
    area += 2 * m.extent[i] + 1;
  gc_launch(run, filters[m.radius - 1][m.square], gc_grid(rect, TILE_W, TILE_H), dim3(TILE_W, RUNS),
            sizeof(uint32_t) * gc_align((TILE_W + 2 * m.radius) * (TILE_H + 2 * m.radius), THREADS),
            {m, *in, *out, rect, uint32_t(gc_median_rank(m.share, area))});
}

} // namespace small_median
