/* Medians of any window, tile by tile and channel by channel: see rank/median.h. Four kernels
 * gather the samples, sort them if they are deep, slide the histograms, and store the results. */
#pragma once

#include "cuda/parts/launch.cuh"
#include "engine/filters/rank/median.h"

namespace tiled_median {

/* The memory for the tiles in flight. More keeps the card fuller. */
constexpr size_t GROUP_BYTES = size_t(192) << 20;
/* A block sorts CHUNK samples in its shared memory. */
constexpr int THREADS = 256, CHUNK = 1024;

/* A deep sample: its key, and its position in the tile, y << 16 | x. No two are equal. */
struct Sample {
  uint64_t bits;

  GC_DEVICE Sample make(uint64_t key, uint32_t position) {
    return {key << 32 | position};
  }
  __device__ uint64_t key() const {
    return bits >> 32;
  }
  __device__ uint32_t position() const {
    return uint32_t(bits);
  }
  __device__ bool operator<(Sample other) const {
    return bits < other.bits;
  }
};

/* A Sample of float64. */
struct LongSample {
  uint64_t bits, yx;

  GC_DEVICE LongSample make(uint64_t key, uint32_t position) {
    return {key, position};
  }
  __device__ uint64_t key() const {
    return bits;
  }
  __device__ uint32_t position() const {
    return uint32_t(yx);
  }
  __device__ bool operator<(LongSample other) const {
    return bits < other.bits || (bits == other.bits && yx < other.yx);
  }
};

struct Args {
  GcMedian median;
  GcView in, out;
  GcRect rect;
  int side, columns, first;     /* a tile's side, the tiles in a row, and the group's first item */
  int max_samples, max_results; /* in one item, which is one channel of a tile */
  char *memory;
  size_t tile_bytes, sample_bytes;
  int run, which; /* the sorted runs' length, and which of two lists has them */
};

/* The block's channel of a tile. */
struct Tile {
  GcRect rect;
  int channel, pitch, size; /* the last two with the margins */
  uint64_t *found;          /* for each result, the rank in its bucket << 8 | the bucket */
  char *lists;
  uint16_t *weights; /* if there is alpha */
  uint8_t *buckets;

  __device__ Tile(const Args &a) {
    int item = a.first + int(blockIdx.y), index = item / a.median.n_channels;
    int x = index % a.columns * a.side, y = index / a.columns * a.side;

    rect = {a.rect.x + x, a.rect.y + y, MIN(a.side, a.rect.w - x), MIN(a.side, a.rect.h - y)};
    channel = gc_median_channel(&a.median, &a.in.format, item % a.median.n_channels);
    pitch = rect.w + 2 * a.median.radius;
    size = pitch * (rect.h + 2 * a.median.radius);
    found = reinterpret_cast<uint64_t *>(a.memory + blockIdx.y * a.tile_bytes);
    lists = reinterpret_cast<char *>(found + a.max_results);
    buckets = reinterpret_cast<uint8_t *>(lists + 2 * a.sample_bytes * a.max_samples);
    weights = reinterpret_cast<uint16_t *>(buckets + a.max_samples);
  }

  template <typename S> __device__ S *list(const Args &a, int which) const {
    return reinterpret_cast<S *>(lists) + which * a.max_samples;
  }

  /* Stores the weight of sample @i, and returns its key. */
  __device__ uint64_t gather(const Args &a, GcType type, int i, uint32_t &position) const {
    const GcMedian &m = a.median;
    int x = i % pitch, y = i / pitch;
    const char *pixel = gc_view_find(&a.in, m.border, rect.x - m.radius + x, rect.y - m.radius + y);

    position = uint32_t(y << 16 | x);
    if (a.in.format.alpha)
      weights[i] = uint16_t(gc_median_weight(&m, type, &a.in.format, pixel, channel));
    return gc_median_key(type, &a.in.format, pixel, channel);
  }
};

static __global__ void __launch_bounds__(THREADS) gather_bytes(const Args a) {
  const Tile tile(a);
  uint32_t position;

  for (int i = int(blockIdx.x * THREADS + threadIdx.x); i < tile.size;
       i += int(gridDim.x) * THREADS)
    tile.buckets[i] = uint8_t(tile.gather(a, GC_U8, i, position));
}

/* Where @sample, which is number @i of @n, belongs once its run is merged with its neighbour. */
template <typename S>
GC_DEVICE int merged_index(const S *samples, int n, int run, int i, S sample) {
  const int start = (i & -run) ^ run, end = MIN(start + run, n);
  int at = start;

  for (int step = run / 2; step; step /= 2)
    if (at + step <= end && samples[at + step - 1] < sample)
      at += step;
  at += at < end && samples[at] < sample;
  return (i & ~run) + at - start;
}

/* The pass that leaves a single run also deals the samples into their buckets. */
template <typename S>
GC_DEVICE void put_sample(const Args &a, const Tile &tile, int run, int which, int i, S sample) {
  tile.list<S>(a, which)[i] = sample;
  if (run >= tile.size)
    tile.buckets[gc_median_index(sample.position(), tile.pitch)] =
        uint8_t(i / gc_median_bucket_size(tile.size));
}

template <typename S> __global__ void __launch_bounds__(THREADS) gather_sorted(const Args a) {
  const Tile tile(a);
  const int start = int(blockIdx.x) * CHUNK, n = MIN(CHUNK, tile.size - start);
  S *from = gc_shared<S>(), *to = from + CHUNK;

  if (n <= 0)
    return;
  for (int i = int(threadIdx.x); i < n; i += THREADS) {
    uint32_t position;
    uint64_t key = tile.gather(a, a.in.format.type, start + i, position);

    from[i] = S::make(key, position);
  }
  GC_UNROLL
  for (int run = 1; run < CHUNK; run *= 2) {
    __syncthreads();
    GC_UNROLL
    for (int k = 0; k < CHUNK; k += THREADS) {
      int i = k + int(threadIdx.x);

      if (i < n)
        to[merged_index(from, n, run, i, from[i])] = from[i];
    }
    S *done = to;
    to = from;
    from = done;
  }
  __syncthreads();
  for (int i = int(threadIdx.x); i < n; i += THREADS)
    put_sample(a, tile, CHUNK, 0, start + i, from[i]);
}

template <typename S> __global__ void __launch_bounds__(THREADS) merge(const Args a) {
  const Tile tile(a);
  const S *from = tile.list<S>(a, a.which);

  GC_UNROLL
  for (int k = 0; k < CHUNK; k += THREADS) {
    int i = int(blockIdx.x * CHUNK + threadIdx.x) + k;

    if (i < tile.size)
      put_sample(a, tile, 2 * a.run, !a.which, merged_index(from, tile.size, a.run, i, from[i]),
                 from[i]);
  }
}

/* Counts of 64 bits take twice the shared memory, so their blocks have half the columns. */
template <typename Count> constexpr int COLUMNS = 128 / sizeof(Count);
/* Without alpha, up to this radius, two buckets share a count. */
constexpr int MAX_PAIRED_RADIUS = 127;

constexpr size_t slide_shared_bytes(bool paired) {
  return size_t(128) * ((GC_MEDIAN_BUCKETS >> paired) + 3);
}

/* Each column of results has a histogram, so few blocks fit in shared memory. The threads of a
 * column, which lie along y, therefore share out the window's columns, and the first finds the
 * bucket. */
template <typename Count, bool WEIGHTED, bool PAIRED = false> __global__ void slide(const Args a) {
  constexpr int W = COLUMNS<Count>, ROWS = GC_MEDIAN_BUCKETS >> PAIRED;
  const Tile tile(a);
  const GcMedian &m = a.median;
  const int side = 2 * m.radius + 1, thread = int(threadIdx.y), n_threads = int(blockDim.y);
  const int column = int(blockIdx.x * W + threadIdx.x), x = MIN(column, tile.rect.w - 1);
  Count *counts = gc_shared<Count>() + threadIdx.x;
  /* The bucket that held the last result, the weight before that, and the weight in all. */
  Count *pivot = counts + ROWS * W, *below = pivot + W, *total = below + W;
  Count last_total = 0, rank = 0;
  auto count = [&](uint32_t bucket) {
    return PAIRED ? counts[bucket / 2 * W] >> bucket % 2 * 16 & 0xffff : counts[bucket * W];
  };

  if (int(blockIdx.x) * W >= tile.rect.w)
    return;
  for (int i = thread; i < ROWS + 3; i += n_threads)
    counts[i * W] = 0;
  for (int y = 0, centre = m.radius * tile.pitch + x; y < tile.rect.h; y++, centre += tile.pitch) {
    __syncthreads();
    Count more_below = 0, more = 0;
    uint32_t bucket = uint32_t(*pivot);
    auto add = [&](int i, Count sign) {
      uint32_t own = tile.buckets[i];
      Count weight = WEIGHTED ? sign * tile.weights[i] : sign;

      atomicAdd(counts + (own >> PAIRED) * W, weight << (PAIRED ? own % 2 * 16 : 0));
      more_below += own < bucket ? weight : 0;
      more += weight;
    };

    for (int i = thread; y == 0 && i < side; i += n_threads)
      for (int j = -m.extent[i]; j <= m.extent[i]; j++)
        add(centre + j * tile.pitch + i, 1);
#pragma unroll 4
    for (int i = thread; y > 0 && i < side; i += n_threads) {
      int reach = m.extent[i] * tile.pitch;

      add(centre + i - reach - tile.pitch, Count(-1));
      add(centre + i + reach, 1);
    }
    atomicAdd(below, more_below);
    if (more)
      atomicAdd(total, more);
    __syncthreads();
    if (thread > 0)
      continue;

    Count under = *below;
    if (*total != last_total)
      rank = Count(gc_median_rank(gc_median_share(&m, tile.channel), last_total = *total));
    if (last_total) {
      while (under >= rank)
        under -= count(--bucket);
      for (Count here; under + (here = count(bucket)) < rank; bucket++)
        under += here;
      *pivot = bucket;
      *below = under;
    }
    if (column == x)
      tile.found[y * tile.rect.w + x] = last_total ? uint64_t(rank - under) << 8 | bucket : 0;
  }
}

/* The key of the sample in @bucket at which the window's weight there reaches @rank. */
template <typename S>
GC_DEVICE uint64_t search(const Args &a, const Tile &tile, int x, int y, int bucket,
                          uint64_t rank) {
  for (const S *next = tile.list<S>(a, a.which) + bucket * gc_median_bucket_size(tile.size);;
       next++) {
    S sample = *next;

    if (!gc_median_in_window(&a.median, x, y, sample.position()))
      continue;
    uint32_t weight =
        a.in.format.alpha ? tile.weights[gc_median_index(sample.position(), tile.pitch)] : 1;
    if (weight >= rank)
      return sample.key();
    rank -= weight;
  }
}

template <typename S> __global__ void __launch_bounds__(THREADS) store(const Args a) {
  const Tile tile(a);
  const GcType type = a.in.format.type;

  for (int i = int(blockIdx.x * THREADS + threadIdx.x); i < tile.rect.w * tile.rect.h;
       i += int(gridDim.x) * THREADS) {
    int x = i % tile.rect.w, y = i / tile.rect.w;
    uint64_t found = tile.found[i], bits = found & 255;

    if (type != GC_U8 && found)
      bits = gc_median_flip(type, search<S>(a, tile, x, y, int(bits), found >> 8), false);
    gc_median_store(&a.in.format, &a.out, tile.rect.x + x, tile.rect.y + y, tile.channel, bits);
  }
}

template <typename S> static void run_group(GcRun *run, Args args, int n) {
  const GcMedian &m = args.median;
  const int chunks = gc_div_up(args.max_samples, CHUNK), columns = m.wide ? 16 : 32;
  const bool paired = !args.in.format.alpha && m.radius <= MAX_PAIRED_RADIUS;

  if (args.in.format.type == GC_U8) {
    gc_launch(run, gather_bytes, dim3(gc_div_up(chunks, 4), n), THREADS, 0, args);
  } else {
    gc_launch(run, gather_sorted<S>, dim3(chunks, n), THREADS, 2 * CHUNK * sizeof(S), args);
    for (args.run = CHUNK; args.run < args.max_samples; args.run *= 2, args.which = !args.which)
      gc_launch(run, merge<S>, dim3(chunks, n), THREADS, 0, args);
  }
  gc_launch(run,
            m.wide                 ? slide<unsigned long long, true>
            : args.in.format.alpha ? slide<uint32_t, true>
            : paired               ? slide<uint32_t, false, true>
                                   : slide<uint32_t, false>,
            dim3(args.side / columns, n), dim3(columns, CLAMP(m.radius / 4, 4, 16)),
            slide_shared_bytes(paired), args);
  gc_launch(run, store<S>, dim3(gc_div_up(args.max_results, 4 * THREADS), n), THREADS, 0, args);
}

/* Instructions for one channel of a tile. */
static double tile_cost(const Args &a) {
  double window = 2 * a.median.radius + 1, steps = log2(a.max_samples);
  double sliding = 20 * (window * window * a.side + 2 * window * a.max_results);
  double sorting = 4 * steps * steps * a.max_samples;
  double searching = 12.0 * a.max_results * gc_median_bucket_size(a.max_samples);

  return sliding + (a.in.format.type == GC_U8 ? 0 : sorting + searching);
}

static void run(GcRun *run, const GcMedian &m, const GcView *in, const GcView *out, GcRect rect) {
  const GcType type = in->format.type;
  const int side = gc_median_tile_side(&m), w = MIN(side, rect.w), h = MIN(side, rect.h);
  Args args = {};

  args.median = m;
  args.median.extent =
      static_cast<const int *>(gc_cuda_table(run, m.extent, sizeof(int) * (2 * m.radius + 1)));
  args.in = *in;
  args.out = *out;
  args.rect = rect;
  args.side = side;
  args.columns = gc_div_up(rect.w, side);
  args.max_samples = int(gc_align(size_t(w + 2 * m.radius) * (h + 2 * m.radius), 8));
  args.max_results = w * h;
  args.sample_bytes = type == GC_U8 ? 0 : type == GC_DOUBLE ? sizeof(LongSample) : sizeof(Sample);
  args.tile_bytes = sizeof(uint64_t) * args.max_results +
                    (2 * args.sample_bytes + (in->format.alpha ? 3 : 1)) * args.max_samples;

  /* A smaller rectangle has cheaper tiles, but must not ask for more memory. */
  int n_items = args.columns * gc_div_up(rect.h, side) * m.n_channels;
  size_t bytes = MIN(n_items * args.tile_bytes, GROUP_BYTES);
  double affordable = MAX(gc_slice_pixels(run, tile_cost(args)), 1);
  int n_groups = gc_div_up(n_items, int(MIN(MIN(bytes / args.tile_bytes, 65535), affordable)));
  int most = gc_div_up(n_items, n_groups);

  args.memory = static_cast<char *>(gc_run_scratch(run, bytes));
  for (double since = 0; args.first < n_items && gc_run_is_live(run); args.first += most) {
    if ((since += most) > affordable) {
      gc_run_checkpoint(run, double(args.first) / n_items);
      since = most;
    }
    (type == GC_DOUBLE ? run_group<LongSample>
                       : run_group<Sample>)(run, args, MIN(most, n_items - args.first));
  }
}

} // namespace tiled_median
