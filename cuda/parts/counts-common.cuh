#pragma once

#include "cuda/parts/launch.cuh"
#include "engine/parts/counts.h"

namespace {

constexpr int THREADS = 1024;
/* A block is worth its flush only if it has this many pixels to count. */
constexpr int MIN_BLOCK_PIXELS = 32 << 10;

/* A block of count_slice: its table, its slice of the table, and its number in the slice. */
struct Slice {
  uint8_t channel, coarse, index, block, n_blocks;
};

constexpr int MAX_SLICE_BLOCKS = 255;

struct Args {
  GcCounts counts;
  GcView in, mask; /* the mask's data is NULL if there is none */
  GcRect rect;
  uint64_t *counters;
  uint32_t luma[3]; /* the weights of a level, in units of 2^-(32 + its bits) */
  int slice_bins;
  Slice slices[2 * MAX_SLICE_BLOCKS];
};

__device__ void clear(uint32_t *words, int n) {
  for (int i = int(threadIdx.x); i < n; i += THREADS)
    words[i] = 0;
  __syncthreads();
}

/* Reduces the threads' extras in shared memory, which must be zero, and passes them on. */
__device__ void flush_extras(const Args &a, int channel, const uint32_t *extras, uint32_t *shared) {
  auto *totals = reinterpret_cast<unsigned long long *>(a.counters + channel * GC_COUNTS_N_EXTRAS);

  GC_UNROLL
  for (int i = 0; i < GC_COUNTS_N_EXTRAS; i++) {
    if (extras[i] && i < GC_COUNTS_MAX)
      atomicAdd(shared + i, extras[i]);
    else if (extras[i])
      atomicMax(shared + i, extras[i]);
  }
  __syncthreads();
  if (threadIdx.x < GC_COUNTS_MAX)
    atomicAdd(totals + threadIdx.x, static_cast<unsigned long long>(shared[threadIdx.x]));
  else if (threadIdx.x < GC_COUNTS_N_EXTRAS)
    atomicMax(totals + threadIdx.x, static_cast<unsigned long long>(shared[threadIdx.x]));
}

/* Walks a grid of items with all the threads of some blocks, without dividing. */
struct Walk {
  int x, y, step_x, step_y, w;

  __device__ Walk(int width, unsigned block, unsigned n_blocks) : w(width) {
    int index = int(block * THREADS + threadIdx.x), step = int(n_blocks * THREADS);

    x = index % w, y = index / w, step_x = step % w, step_y = step / w;
  }

  __device__ void advance() {
    x += step_x;
    y += step_y + (x >= w);
    x -= x >= w ? w : 0;
  }
};

/* Luma of perceptual integers of BITS bits, without a division for each pixel. */
template <int BITS> struct Luma {
  uint32_t least = UINT32_MAX, most = 0; /* in units of 2^-31 */

  /* The weights are rounded up, so only a sum just over a bin's edge needs the exact division. */
  __device__ uint32_t bin(const Args &a, uint32_t r, uint32_t g, uint32_t b) {
    uint64_t sum = uint64_t(a.luma[0]) * r + uint64_t(a.luma[1]) * g + uint64_t(a.luma[2]) * b;
    uint32_t value = uint32_t(sum >> (BITS + 1));

    least = MIN(least, value);
    most = MAX(most, value);
    if (value & 0x7ffeu)
      return value >> 15;
    return value == 0 ? 0 : gc_counts_exact_luma(&a.counts, (1u << BITS) - 1, r, g, b).fine;
  }

  __device__ void track_range(uint32_t *extras) const {
    gc_counts_track_range(extras, gc_saturate(float(least) * 0x1p-31f), least <= most);
    gc_counts_track_range(extras, gc_saturate(float(most) * 0x1p-31f), least <= most);
  }
};

int count_blocks(GcRect rect, int most) {
  return int(CLAMP(int64_t(rect.w) * rect.h / MIN_BLOCK_PIXELS, 1, MAX(most, 1)));
}

} // namespace
