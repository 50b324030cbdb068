/* Histograms. Each block counts into private 32-bit bins in shared memory, and adds them to the
 * 64-bit counters at the end. A bin that overflows passes its carry on at once. */
#include "parts/tally.h"

#include "kernels/launch.cuh"

#include <vector>

namespace {

constexpr int THREADS = 1024;
/* A block is worth its flush only if it has this many pixels to count. */
constexpr int MIN_BLOCK_PIXELS = 32 << 10;

/* A block of count_slice: its table, which part of that, and its place among that part's blocks. */
struct Slice {
  uint8_t channel, coarse, index, block, n_blocks;
};

constexpr int MAX_SLICE_BLOCKS = 255;

struct Args {
  GcTally tally;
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
  auto *totals = reinterpret_cast<unsigned long long *>(a.counters + channel * GC_TALLY_N_EXTRAS);

  GC_UNROLL
  for (int i = 0; i < GC_TALLY_N_EXTRAS; i++) {
    if (extras[i] && i < GC_TALLY_MAX)
      atomicAdd(shared + i, extras[i]);
    else if (extras[i])
      atomicMax(shared + i, extras[i]);
  }
  __syncthreads();
  if (threadIdx.x < GC_TALLY_MAX)
    atomicAdd(totals + threadIdx.x, static_cast<unsigned long long>(shared[threadIdx.x]));
  else if (threadIdx.x < GC_TALLY_N_EXTRAS)
    atomicMax(totals + threadIdx.x, static_cast<unsigned long long>(shared[threadIdx.x]));
}

/* Walks a grid of @w x @h items with all the threads of some blocks, without dividing. */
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

/* ---- Any format: a table too large for shared memory is counted in slices, each by its own
 * blocks. They run side by side, so all but the first read of a pixel come from the cache. */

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

  /* @index may lie outside the slice. At most 2^31 may be added between two calls of settle(). */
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

  __device__ void settle() {
    if (pending >> 31) {
      flush();
      pending = 0;
    }
  }
};

__device__ __forceinline__ void count_any(const Args &a, Slice slice, uint32_t first,
                                          Counter &counter, uint32_t *extras) {
  const GcTally &tally = a.tally;
  const char *corner = gc_view_at(&a.in, a.rect.x, a.rect.y);

  for (Walk walk(a.rect.w, slice.block, slice.n_blocks); walk.y < a.rect.h; walk.advance()) {
    const char *pixel = corner + walk.y * a.in.pitch + walk.x * gc_pixel_bytes(&tally.format);
    const float *selected =
        a.mask.data ? reinterpret_cast<const float *>(a.mask.data + walk.y * a.mask.pitch) + walk.x
                    : nullptr;

    if (selected && !(*selected > 0))
      continue;
    GcSample sample = gc_tally_sample(&tally, tally.format.type, slice.channel, pixel);
    uint32_t weight = gc_tally_weight(&tally, tally.format.type, slice.channel, pixel, selected);
    if (gc_tally_by_level(&tally, slice.channel) || gc_tally_note(extras, sample.value, weight))
      counter.add((slice.coarse ? sample.coarse : sample.fine) - first, weight);
    counter.settle();
  }
}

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
    return value == 0 ? 0 : gc_tally_exact_luma(&a.tally, (1u << BITS) - 1, r, g, b).fine;
  }

  __device__ void note(uint32_t *extras) const {
    gc_tally_note(extras, gc_saturate(float(least) * 0x1p-31f), least <= most);
    gc_tally_note(extras, gc_saturate(float(most) * 0x1p-31f), least <= most);
  }
};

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
    counter.settle();
  }
  for (; i < n; i += THREADS) {
    count(pairs[i].x, pairs[i].y, 1);
    count(pairs[i].z, pairs[i].w, 1);
  }
  luma.note(extras);
}

template <bool RGBA16> __global__ void __launch_bounds__(THREADS) count_slice(const Args a) {
  const Slice slice = a.slices[blockIdx.x];
  const int channel = slice.channel;
  uint32_t first = uint32_t(slice.index * a.slice_bins);
  uint32_t size = uint32_t(slice.coarse ? a.tally.bins : gc_tally_size(&a.tally, channel));
  uint32_t extras[GC_TALLY_N_EXTRAS] = {};
  uint32_t *bins = gc_shared<uint32_t>() + GC_TALLY_N_EXTRAS;
  Counter counter = {bins,
                     a.counters + (slice.coarse ? a.tally.coarse : a.tally.fine)[channel] + first,
                     MIN(size - first, uint32_t(a.slice_bins)), RGBA16 ? 8 : 0};

  clear(gc_shared<uint32_t>(), GC_TALLY_N_EXTRAS + int(counter.n_bins));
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

/* ---- 8-bit colour with no mask: every table at once. Each table of levels has many copies, among
 * which a warp's lanes are spread, so no image makes them queue. Luma's bins are 16 bits wide, to
 * fit. */

constexpr int N_LEVEL_TABLES = GC_CHANNEL_LUMA;
constexpr int LUMA_WORDS = GC_FINE_BINS / 2 + GC_TALLY_N_EXTRAS;
/* Counts are in levels of alpha. */
constexpr int WEIGHT_SHIFT = 16;

constexpr __host__ __device__ int copies(bool with_luma) {
  return with_luma ? 16 : 8;
}

constexpr __host__ __device__ int level_words(bool with_luma) {
  return N_LEVEL_TABLES * 256 * copies(with_luma);
}

/* A carry out of a word's low bin lands in its high one, and is taken back from that one's total.
 */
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
  uint64_t *luma_totals = a.counters + a.tally.fine[GC_CHANNEL_LUMA];

  /* Blocks start at different bins, so that they do not queue at one counter after another. */
  for (uint32_t i = threadIdx.x; i < GC_FINE_BINS; i += THREADS) {
    uint32_t bin = (i + blockIdx.x * 512) % GC_FINE_BINS;
    uint64_t sum = luma[bin / 2] >> 16 * (bin & 1) & 0xffffu;

    if (sum)
      gc_count(luma_totals + bin, sum << WEIGHT_SHIFT);
  }
  uint32_t extras[GC_TALLY_N_EXTRAS] = {};
  seen.note(extras);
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

template <int CHANNELS, bool LUMA>
__global__ void __launch_bounds__(THREADS) count_bytes(const Args a) {
  constexpr int COPIES = copies(LUMA), TABLE = 256 * COPIES;
  uint32_t *levels = gc_shared<uint32_t>(), *mine = levels + threadIdx.x % COPIES;
  uint32_t *luma = levels + level_words(LUMA);
  uint64_t *luma_totals = a.counters + a.tally.fine[GC_CHANNEL_LUMA];
  const char *corner = gc_view_at(&a.in, a.rect.x, a.rect.y);
  Luma<8> seen;

  auto count = [&](uint32_t pixel, uint32_t times) {
    uint32_t r = pixel & 255, g = __byte_perm(pixel, 0, 0x4441), b = __byte_perm(pixel, 0, 0x4442);
    uint32_t alpha = pixel >> 24, weight = alpha * times;

    atomicAdd(mine + GC_CHANNEL_VALUE * TABLE + MAX(r, MAX(g, b)) * COPIES, weight);
    atomicAdd(mine + GC_CHANNEL_RED * TABLE + r * COPIES, weight);
    atomicAdd(mine + GC_CHANNEL_GREEN * TABLE + g * COPIES, weight);
    atomicAdd(mine + GC_CHANNEL_BLUE * TABLE + b * COPIES, weight);
    atomicAdd(mine + GC_CHANNEL_ALPHA * TABLE + alpha * COPIES, times);
    if (LUMA && weight)
      add_luma(luma, luma_totals, seen.bin(a, r, g, b), weight);
  };

  Walk walk(a.rect.w / 4, blockIdx.x, gridDim.x);
  Quad<CHANNELS> next;
  auto fetch = [&] {
    next.load(corner + size_t(MIN(walk.y, a.rect.h - 1)) * a.in.pitch + walk.x * 4 * CHANNELS);
  };
  fetch();
  clear(levels, level_words(LUMA) + (LUMA ? LUMA_WORDS : 0));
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
  __syncthreads();

  for (int i = int(threadIdx.x); i < N_LEVEL_TABLES * 256; i += THREADS) {
    uint32_t start = a.tally.fine[i / 256];
    uint64_t sum = 0;

    for (int copy = 0; copy < COPIES; copy++)
      sum += levels[i * COPIES + (copy + i / 2) % COPIES];
    if (sum && start)
      gc_count(a.counters + start + i % 256, (i / 256 == GC_CHANNEL_ALPHA ? 255 * sum : sum)
                                                 << WEIGHT_SHIFT);
  }
  if (LUMA)
    flush_luma(a, luma, seen);
}

int count_blocks(GcRect rect, int most) {
  return int(CLAMP(int64_t(rect.w) * rect.h / MIN_BLOCK_PIXELS, 1, MAX(most, 1)));
}

void launch_slices(GcRun *run, Args args, unsigned channels) {
  const GcDevice *device = gc_cuda(run)->device;
  const GcFormat &format = args.tally.format;
  std::vector<Slice> parts;
  int shares = 0, n = 0;
  /* Luma takes longer, so it gets more blocks. */
  auto share = [](Slice part) { return part.channel == GC_CHANNEL_LUMA ? 7 : 4; };

  args.slice_bins = 8 << 10;
  while (2 * sizeof(uint32_t) * args.slice_bins < size_t(device->shared_bytes))
    args.slice_bins *= 2;
  for (uint8_t c = 0; c < GC_N_CHANNELS; c++) {
    int sizes[] = {args.tally.fine[c] ? gc_tally_size(&args.tally, c) : 0,
                   args.tally.coarse[c] ? args.tally.bins : 0};

    for (uint8_t coarse = 0; (channels >> c & 1) && coarse < 2; coarse++) {
      for (uint8_t i = 0; i * args.slice_bins < sizes[coarse]; i++) {
        parts.push_back({c, coarse, i, 0, 0});
        shares += share(parts.back());
      }
    }
  }
  for (Slice part : parts) {
    part.n_blocks = uint8_t(count_blocks(args.rect, MIN(device->n_processors, MAX_SLICE_BLOCKS) *
                                                        share(part) / shares));
    for (; part.block < part.n_blocks; part.block++)
      args.slices[n++] = part;
  }
  bool rgba16 = format.type == GC_U16 && format.channels == 4 && !format.linear &&
                !args.mask.data && !args.tally.coarse[GC_CHANNEL_LUMA] &&
                args.in.pitch == size_t(args.rect.w) * 8;
  if (n > 0 && args.rect.w > 0)
    gc_launch(run, rgba16 ? count_slice<true> : count_slice<false>, n, THREADS,
              sizeof(uint32_t) * (args.slice_bins + GC_TALLY_N_EXTRAS), args);
}

/* Returns the channels that it has counted. */
unsigned launch_bytes(GcRun *run, Args args) {
  const GcDevice *device = gc_cuda(run)->device;
  const GcTally &tally = args.tally;
  bool luma = tally.fine[GC_CHANNEL_LUMA] && !tally.coarse[GC_CHANNEL_LUMA] &&
              !tally.format.linear &&
              sizeof(uint32_t) * (level_words(true) + LUMA_WORDS) <= size_t(device->shared_bytes);
  /* A copy of a table must not reach 2^32 / 255 pixels. */
  int fewest = int(int64_t(args.rect.w) * args.rect.h >> 26) + 1;

  gc_launch(run,
            tally.format.alpha ? (luma ? count_bytes<4, true> : count_bytes<4, false>)
                               : (luma ? count_bytes<3, true> : count_bytes<3, false>),
            MAX(count_blocks(args.rect, device->n_processors), fewest), THREADS,
            sizeof(uint32_t) * (level_words(luma) + (luma ? LUMA_WORDS : 0)), args);
  return (1u << (luma ? GC_N_CHANNELS : N_LEVEL_TABLES)) - 1;
}

} // namespace

void gc_cuda_tally(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                   GcRect rect, uint64_t *counters) {
  Args args = {*static_cast<const GcTally *>(stage->state),
               *in,
               mask ? *mask : GcView{},
               rect,
               counters,
               {},
               0,
               {}};

  for (int c = 0, levels = args.tally.levels; levels && c < 3; c++)
    args.luma[c] =
        uint32_t(ceil(in->format.space.luma[c] * 0x1p32 * levels / (levels - 1) / GC_LUMA_UNIT));
  if (in->format.type == GC_U8 && !gc_is_grey(&in->format) && !mask && rect.w >= 4 &&
      gc_view_column(in, rect.x) % 4 == 0) {
    args.rect.w = rect.w / 4 * 4;
    launch_slices(run, args, ~launch_bytes(run, args));
    args.rect = {rect.x + args.rect.w, rect.y, rect.w % 4, rect.h};
  }
  launch_slices(run, args, ~0u);
}
