/* Counting any format: a table too large for shared memory is counted in slices, each by its own
 * blocks. They run side by side, so all but the first read of a pixel come from the cache. */
#pragma once

#include "cuda/parts/counts-common.cuh"

#include <vector>

namespace {

/* Runs of one bin are merged first, or a flat image would queue at one address. */
struct Counter {
  uint32_t *bins;
  uint64_t *totals;
  uint32_t n_bins;
  int shift; /* weights are in units of 2^shift */
  uint32_t bin = 0, pending = 0;

  __device__ void flush() {
    if (atomicAdd(bins + bin, pending) > ~pending)
      gc_count(totals + bin, uint64_t(1) << (32 + shift));
  }

  /* @index may lie outside the slice. At most 2^31 may be added between two calls of
   * flush_if_full(). */
  __device__ void add(uint32_t index, uint32_t weight) {
    if (index >= n_bins)
      return;
    if (index != bin) {
      flush();
      bin = index;
      pending = 0;
    }
    pending += weight;
  }

  __device__ void flush_if_full() {
    if (pending >> 31) {
      flush();
      pending = 0;
    }
  }
};

__device__ __forceinline__ void count_any(const Args &a, Slice slice, uint32_t first,
                                          Counter &counter, uint32_t *extras) {
  const GcCounts &counts = a.counts;
  const char *corner = gc_view_at(&a.in, a.rect.x, a.rect.y);

  for (Walk walk(a.rect.w, slice.block, slice.n_blocks); walk.y < a.rect.h; walk.advance()) {
    const char *pixel = corner + walk.y * a.in.pitch + walk.x * gc_pixel_bytes(&counts.format);
    const float *selected =
        a.mask.data ? reinterpret_cast<const float *>(a.mask.data + walk.y * a.mask.pitch) + walk.x
                    : nullptr;

    if (selected && !(*selected > 0))
      continue;
    GcSample sample = gc_counts_sample(&counts, counts.format.type, slice.channel, pixel);
    uint32_t weight = gc_counts_weight(&counts, counts.format.type, slice.channel, pixel, selected);
    if (gc_counts_by_level(&counts, slice.channel) ||
        gc_counts_track_range(extras, sample.value, weight))
      counter.add((slice.coarse ? sample.coarse : sample.fine) - first, weight);
    counter.flush_if_full();
  }
}

/* Perceptual 16-bit RGBA with no mask, two pixels to a load. The rows are packed. */
template <int CHANNEL>
__device__ __forceinline__ void count_rgba16(const Args &a, Slice slice, uint32_t first,
                                             Counter &counter, uint32_t *extras) {
  constexpr int IN_FLIGHT = 4;
  const uint4 *pairs = reinterpret_cast<const uint4 *>(gc_view_at(&a.in, a.rect.x, a.rect.y));
  const uint32_t n = uint32_t(a.rect.w / 2 * a.rect.h), step = slice.n_blocks * THREADS * IN_FLIGHT;
  Luma<16> luma;

  auto count = [&](uint32_t low, uint32_t high, uint32_t times) {
    uint32_t r = low & 0xffffu, g = low >> 16, b = high & 0xffffu, alpha = high >> 16;
    uint32_t weight = (CHANNEL == GC_CHANNEL_ALPHA ? 65535 : alpha) * times;

    if (CHANNEL == GC_CHANNEL_LUMA && weight == 0)
      return;
    counter.add((CHANNEL == GC_CHANNEL_VALUE   ? MAX(r, MAX(g, b))
                 : CHANNEL == GC_CHANNEL_RED   ? r
                 : CHANNEL == GC_CHANNEL_GREEN ? g
                 : CHANNEL == GC_CHANNEL_BLUE  ? b
                 : CHANNEL == GC_CHANNEL_ALPHA ? alpha
                                               : luma.bin(a, r, g, b)) -
                    first,
                weight);
  };
  uint32_t i = slice.block * THREADS * IN_FLIGHT + threadIdx.x;
  for (; i + (IN_FLIGHT - 1) * THREADS < n; i += step) {
    uint4 p[IN_FLIGHT];
    uint32_t differences = 0;

    GC_UNROLL
    for (int k = 0; k < IN_FLIGHT; k++)
      p[k] = pairs[size_t(i) + k * THREADS];
    GC_UNROLL
    for (const uint4 &q : p)
      differences |= (q.x ^ p[0].x) | (q.y ^ p[0].y) | (q.z ^ p[0].x) | (q.w ^ p[0].y);
    if (differences == 0) {
      count(p[0].x, p[0].y, 2 * IN_FLIGHT);
    } else {
      GC_UNROLL
      for (const uint4 &q : p) {
        count(q.x, q.y, 1);
        count(q.z, q.w, 1);
      }
    }
    counter.flush_if_full();
  }
  for (; i < n; i += THREADS) {
    count(pairs[i].x, pairs[i].y, 1);
    count(pairs[i].z, pairs[i].w, 1);
  }
  luma.track_range(extras);
}

template <bool RGBA16> __global__ void __launch_bounds__(THREADS) count_slice(const Args a) {
  const Slice slice = a.slices[blockIdx.x];
  const int channel = slice.channel;
  uint32_t first = uint32_t(slice.index * a.slice_bins);
  uint32_t size = uint32_t(slice.coarse ? a.counts.bins : gc_counts_size(&a.counts, channel));
  uint32_t extras[GC_COUNTS_N_EXTRAS] = {};
  uint32_t *bins = gc_shared<uint32_t>() + GC_COUNTS_N_EXTRAS;
  Counter counter = {bins,
                     a.counters + (slice.coarse ? a.counts.coarse : a.counts.fine)[channel] + first,
                     MIN(size - first, uint32_t(a.slice_bins)), RGBA16 ? 8 : 0};

  clear(gc_shared<uint32_t>(), GC_COUNTS_N_EXTRAS + int(counter.n_bins));
#define COUNT_IF(c)                                                                                \
  if (RGBA16 && channel == (c))                                                                    \
  count_rgba16<c>(a, slice, first, counter, extras)
  COUNT_IF(GC_CHANNEL_VALUE);
  COUNT_IF(GC_CHANNEL_RED);
  COUNT_IF(GC_CHANNEL_GREEN);
  COUNT_IF(GC_CHANNEL_BLUE);
  COUNT_IF(GC_CHANNEL_ALPHA);
  COUNT_IF(GC_CHANNEL_LUMA);
  if (!RGBA16)
    count_any(a, slice, first, counter, extras);
  counter.flush();
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < counter.n_bins; i += THREADS)
    if (bins[i])
      gc_count(counter.totals + i, uint64_t(bins[i]) << counter.shift);
  if (first == 0 && !slice.coarse)
    flush_extras(a, channel, extras, gc_shared<uint32_t>());
}

void launch_slices(GcRun *run, Args args, unsigned channels) {
  const GcDevice *device = gc_cuda(run)->device;
  const GcFormat &format = args.counts.format;
  std::vector<Slice> slices;
  int shares = 0, n = 0;
  /* Luma takes longer, so it gets more blocks: all slices should end together. */
  auto share = [](Slice slice) { return slice.channel == GC_CHANNEL_LUMA ? 7 : 4; };

  args.slice_bins = 8 << 10;
  while (2 * sizeof(uint32_t) * args.slice_bins < size_t(device->shared_bytes))
    args.slice_bins *= 2;
  for (uint8_t c = 0; c < GC_N_CHANNELS; c++) {
    int sizes[] = {args.counts.fine[c] ? gc_counts_size(&args.counts, c) : 0,
                   args.counts.coarse[c] ? args.counts.bins : 0};

    for (uint8_t coarse = 0; (channels >> c & 1) && coarse < 2; coarse++) {
      for (uint8_t i = 0; i * args.slice_bins < sizes[coarse]; i++) {
        slices.push_back({c, coarse, i, 0, 0});
        shares += share(slices.back());
      }
    }
  }
  for (Slice slice : slices) {
    slice.n_blocks = uint8_t(count_blocks(args.rect, MIN(device->n_processors, MAX_SLICE_BLOCKS) *
                                                         share(slice) / shares));
    for (; slice.block < slice.n_blocks; slice.block++)
      args.slices[n++] = slice;
  }
  bool rgba16 = format.type == GC_U16 && format.channels == 4 && !format.linear &&
                !args.mask.data && !args.counts.coarse[GC_CHANNEL_LUMA] &&
                args.in.pitch == size_t(args.rect.w) * 8;
  if (n > 0 && args.rect.w > 0)
    gc_launch(run, rgba16 ? count_slice<true> : count_slice<false>, n, THREADS,
              sizeof(uint32_t) * (args.slice_bins + GC_COUNTS_N_EXTRAS), args);
}

} // namespace
