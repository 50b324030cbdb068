/* Counting 8-bit colour with no mask: every table at once. Each table of levels has many copies,
 * among which a warp's lanes are spread, so no image makes them queue. Luma's bins are 16 bits
 * wide, to fit. */
#pragma once

#include "cuda/parts/counts-common.cuh"

namespace {

constexpr int N_LEVEL_TABLES = GC_CHANNEL_LUMA;
constexpr int LUMA_WORDS = GC_FINE_BINS / 2 + GC_COUNTS_N_EXTRAS;
/* Counts are in levels of alpha. */
constexpr int WEIGHT_SHIFT = 16;

/* What is counted: red, green and blue; those, value and alpha; or luma as well. */
enum Tables { COLOURS, LEVELS, ALL };

constexpr __host__ __device__ int copies(Tables tables) {
  return tables == LEVELS ? 8 : 16;
}

constexpr __host__ __device__ int first_table(Tables tables) {
  return tables == COLOURS ? GC_CHANNEL_RED : 0;
}

constexpr __host__ __device__ int count_tables(Tables tables) {
  return tables == COLOURS ? 3 : N_LEVEL_TABLES;
}

constexpr __host__ __device__ int level_words(Tables tables) {
  return count_tables(tables) * 256 * copies(tables);
}

/* A carry from a word's low bin lands in the high bin, so it is subtracted from that total. */
__device__ __forceinline__ void add_luma(uint32_t *words, uint64_t *totals, uint32_t bin,
                                         uint32_t weight) {
  uint32_t amount = weight << 16 * (bin & 1), old = atomicAdd(words + bin / 2, amount);

  if (!((old ^ amount ^ (old + amount)) & 0x10000u) && old <= ~amount)
    return;
  if (!(bin & 1)) {
    gc_count(totals + bin, uint64_t(0x10000) << WEIGHT_SHIFT);
    gc_count(totals + bin + 1, -(uint64_t(1) << WEIGHT_SHIFT));
  }
  if (old > ~amount)
    gc_count(totals + (bin | 1), uint64_t(0x10000) << WEIGHT_SHIFT);
}

__device__ void flush_luma(const Args &a, uint32_t *luma, const Luma<8> &seen) {
  uint64_t *luma_totals = a.counters + a.counts.fine[GC_CHANNEL_LUMA];

  /* Blocks start at different bins, so that they do not queue at one counter after another. */
  for (uint32_t i = threadIdx.x; i < GC_FINE_BINS; i += THREADS) {
    uint32_t bin = (i + blockIdx.x * 512) % GC_FINE_BINS;
    uint64_t sum = luma[bin / 2] >> 16 * (bin & 1) & 0xffffu;

    if (sum)
      gc_count(luma_totals + bin, sum << WEIGHT_SHIFT);
  }
  uint32_t extras[GC_COUNTS_N_EXTRAS] = {};
  seen.track_range(extras);
  flush_extras(a, GC_CHANNEL_LUMA, extras, luma + GC_FINE_BINS / 2);
}

template <int CHANNELS> struct Quad {
  uint32_t pixels[4];

  /* Four RGB pixels are three words. */
  __device__ void load(const char *from) {
    const uint32_t *words = reinterpret_cast<const uint32_t *>(from);
    uint4 w = CHANNELS == 4 ? *reinterpret_cast<const uint4 *>(from)
                            : uint4{words[0], words[1], words[2], 0};

    pixels[0] = w.x;
    pixels[1] = CHANNELS == 4 ? w.y : __byte_perm(w.x, w.y, 0x6543);
    pixels[2] = CHANNELS == 4 ? w.z : __byte_perm(w.y, w.z, 0x5432);
    pixels[3] = CHANNELS == 4 ? w.w : w.z >> 8;
    GC_UNROLL
    for (int i = 0; CHANNELS == 3 && i < 4; i++)
      pixels[i] |= 0xff000000u;
  }
};

template <int CHANNELS, Tables TABLES>
__global__ void __launch_bounds__(THREADS) count_bytes(const Args a) {
  constexpr int COPIES = copies(TABLES), FIRST = first_table(TABLES);
  constexpr bool LUMA = TABLES == ALL;
  uint32_t *levels = gc_shared<uint32_t>(), *mine = levels + threadIdx.x % COPIES;
  uint32_t *luma = levels + level_words(TABLES), n_opaque = 0;
  uint64_t *luma_totals = a.counters + a.counts.fine[GC_CHANNEL_LUMA];
  const char *corner = gc_view_at(&a.in, a.rect.x, a.rect.y);
  Luma<8> seen;

  auto add = [&](int channel, uint32_t level, uint32_t weight) {
    atomicAdd(mine + ((channel - FIRST) * 256 + level) * COPIES, weight);
  };
  auto count = [&](uint32_t pixel, uint32_t times) {
    uint32_t r = pixel & 255, g = __byte_perm(pixel, 0, 0x4441), b = __byte_perm(pixel, 0, 0x4442);
    uint32_t alpha = CHANNELS == 4 ? pixel >> 24 : 255, weight = alpha * times;

    add(GC_CHANNEL_RED, r, weight);
    add(GC_CHANNEL_GREEN, g, weight);
    add(GC_CHANNEL_BLUE, b, weight);
    if (TABLES != COLOURS)
      add(GC_CHANNEL_VALUE, MAX(r, MAX(g, b)), weight);
    if (TABLES != COLOURS && CHANNELS == 4)
      add(GC_CHANNEL_ALPHA, alpha, times);
    n_opaque += times;
    if (LUMA && weight)
      add_luma(luma, luma_totals, seen.bin(a, r, g, b), weight);
  };

  Walk walk(a.rect.w / 4, blockIdx.x, gridDim.x);
  Quad<CHANNELS> next;
  auto fetch = [&] {
    next.load(corner + size_t(MIN(walk.y, a.rect.h - 1)) * a.in.pitch + walk.x * 4 * CHANNELS);
  };
  fetch();
  clear(levels, level_words(TABLES) + (LUMA ? LUMA_WORDS : 0));
  while (walk.y < a.rect.h) {
    Quad<CHANNELS> quad = next;
    const uint32_t *p = quad.pixels;
    bool flat = p[0] == p[1] && p[1] == p[2] && p[2] == p[3];

    walk.advance();
    fetch();
    count(p[0], flat ? 4 : 1);
    if (!flat) {
      count(p[1], 1);
      count(p[2], 1);
      count(p[3], 1);
    }
  }
  if (TABLES != COLOURS && CHANNELS == 3)
    add(GC_CHANNEL_ALPHA, 255, n_opaque);
  __syncthreads();

  for (int i = int(threadIdx.x); i < count_tables(TABLES) * 256; i += THREADS) {
    const int channel = FIRST + i / 256;
    uint32_t start = a.counts.fine[channel];
    uint64_t sum = 0;

    for (int copy = 0; copy < COPIES; copy++)
      sum += levels[i * COPIES + (copy + i / 2) % COPIES];
    if (sum && start)
      gc_count(a.counters + start + i % 256, (channel == GC_CHANNEL_ALPHA ? 255 * sum : sum)
                                                 << WEIGHT_SHIFT);
  }
  if (LUMA)
    flush_luma(a, luma, seen);
}

/* Returns a mask of the channels counted. */
unsigned launch_bytes(GcRun *run, Args args) {
  const GcDevice *device = gc_cuda(run)->device;
  const GcCounts &counts = args.counts;
  static void (*const kernels[][2])(Args) = {{count_bytes<3, COLOURS>, count_bytes<4, COLOURS>},
                                             {count_bytes<3, LEVELS>, count_bytes<4, LEVELS>},
                                             {count_bytes<3, ALL>, count_bytes<4, ALL>}};
  const bool luma =
      counts.fine[GC_CHANNEL_LUMA] && !counts.coarse[GC_CHANNEL_LUMA] && !counts.format.linear &&
      sizeof(uint32_t) * (level_words(ALL) + LUMA_WORDS) <= size_t(device->shared_bytes);
  const Tables tables = luma                                                             ? ALL
                        : counts.fine[GC_CHANNEL_VALUE] || counts.fine[GC_CHANNEL_ALPHA] ? LEVELS
                                                                                         : COLOURS;
  /* A copy of a table must not reach 2^32 / 255 pixels. */
  int fewest = int(int64_t(args.rect.w) * args.rect.h >> 26) + 1;

  gc_launch(run, kernels[tables][counts.format.alpha],
            MAX(count_blocks(args.rect, device->n_processors), fewest), THREADS,
            sizeof(uint32_t) * (level_words(tables) + (luma ? LUMA_WORDS : 0)), args);
  return (1u << (luma ? GC_N_CHANNELS : N_LEVEL_TABLES)) - 1;
}

} // namespace
