/* Resize of 8- and 16-bit samples in one kernel. A block has a tile of the output. Each thread sums
 * four neighbouring samples down the input for all the tile's rows, and the sums pass through
 * shared memory to the threads that sum along the rows. */
#pragma once

#include "cuda/parts/access.cuh"
#include "engine/filters/geometry/resize.h"

#include <type_traits>

namespace tiles {

/* A GcVec holds one sample of four rows, so a tile of eight rows has two halves. */
constexpr int THREADS = 256, SAMPLES = 4 * THREADS, HALVES = 2, ROWS = 4 * HALVES;
constexpr int MAX_COLUMNS = THREADS / HALVES, MIN_COLUMNS = 8, IN_FLIGHT = 4, BANKS = 32;

/* The gaps spread the threads of a warp over the banks. */
GC_INLINE int spread(int sample) {
  return sample + (sample >> 3);
}
constexpr int SPREAD_SAMPLES = SAMPLES + SAMPLES / 8;

struct Args {
  GcResize resize;
  GcView in, out;
  GcRect rect;
  bool linear;
  int columns, lines; /* the most output columns and input lines of a tile */
};

struct Shared {
  GcVec *sums, *y_weights; /* the weights of each line, for each row */
  float *x_weights;
  /* Each 8-bit level in the resize's space, once for each bank. The sums later overwrite them. */
  float *levels;
};

GC_DEVICE Shared find_shared(const Args &a) {
  GcVec *sums = gc_shared<GcVec>(), *weights = sums + HALVES * SPREAD_SAMPLES;

  return {sums, weights, reinterpret_cast<float *>(weights + HALVES * a.lines), gc_shared<float>()};
}

static inline size_t shared_bytes(const Args &a) {
  return sizeof(GcVec) * HALVES * (SPREAD_SAMPLES + size_t(a.lines)) +
         sizeof(float) * a.columns * a.resize.x.taps;
}

GC_DEVICE float convert(const Args &a, float v) {
  const GcFormat &format = a.in.format;

  return format.linear == a.linear ? v
         : a.linear                ? gc_decode(&format.space, v)
                                   : gc_encode(&format.space, v);
}

GC_DEVICE void load_tables(const Args &a, const Shared &shared, GcRect tile, int first_line) {
  const GcAxis &x_axis = a.resize.x, &y_axis = a.resize.y;
  const int thread = int(threadIdx.x), row = tile.y + MIN(thread % ROWS, tile.h - 1);
  const GcReach reach = y_axis.reaches[row];

  for (int i = thread; i < tile.w * x_axis.taps; i += THREADS)
    shared.x_weights[i] = x_axis.weights[size_t(tile.x) * x_axis.taps + i];
  for (int i = thread; i < a.lines * ROWS; i += THREADS) {
    const int tap = first_line + i / ROWS - reach.first;

    shared.y_weights[i / 4][i % 4] =
        unsigned(tap) < unsigned(reach.count) ? y_axis.weights[size_t(row) * y_axis.taps + tap] : 0;
  }
  if (a.in.format.type != GC_U8)
    return;
  const GcVec level = gc_splat(convert(a, float(thread) * (1.f / 255)));
  GC_UNROLL
  for (int i = 0; i < BANKS / 4; i++)
    reinterpret_cast<GcVec *>(shared.levels + thread * BANKS)[(thread + i) % (BANKS / 4)] = level;
}

template <int CHANNELS> GC_DEVICE bool is_alpha(int sample) {
  return CHANNELS % 2 == 0 && sample % CHANNELS == CHANNELS - 1;
}

template <int CHANNELS> GC_DEVICE GcVec unpack(const Args &, const Shared &shared, uint32_t raw) {
  const float *levels = shared.levels + threadIdx.x % BANKS;
  GcVec samples;

  GC_UNROLL
  for (int i = 0; i < 4; i++)
    samples[i] = is_alpha<CHANNELS>(i) ? GcAccess<GC_RGBA8>::sample(raw, i)
                                       : levels[__byte_perm(raw, 0, 0x4440 + i) * BANKS];
  return samples;
}

template <int CHANNELS> GC_DEVICE GcVec unpack(const Args &a, const Shared &, uint2 raw) {
  GcVec samples = gc_unpack_words(raw);

  if (a.in.format.linear != a.linear) {
    GC_UNROLL
    for (int i = 0; i < 4; i++)
      samples[i] = is_alpha<CHANNELS>(i) ? samples[i] : convert(a, samples[i]);
  }
  return samples;
}

template <int CHANNELS, typename Raw>
GC_DEVICE GcVec premultiply(const Args &a, const Shared &shared, Raw raw) {
  GcVec samples = unpack<CHANNELS>(a, shared, raw);

  GC_UNROLL
  for (int s = 0; CHANNELS % 2 == 0 && s < 4; s++)
    samples[s] *= is_alpha<CHANNELS>(s) ? 1 : samples[s | (CHANNELS - 1)];
  return samples;
}

/* The lesser of each pair of samples. */
GC_DEVICE uint32_t lesser(uint32_t a, uint32_t b) {
  return __vminu4(a, b);
}

GC_DEVICE uint2 lesser(uint2 a, uint2 b) {
  return {__vminu2(a.x, b.x), __vminu2(a.y, b.y)};
}

/* Applies gc_resize_limit() to the vertical sums at @offset bytes into each line. The lines are
 * read again from the cache, since their minima do not fit in the registers. */
template <int CHANNELS, typename Raw>
GC_DEVICE void limit_columns(const Args &a, const Shared &shared, GcRect tile, size_t offset,
                             GcVec (&sums)[HALVES][4]) {
  GC_UNROLL
  for (int row = 0; row < ROWS; row++) {
    const GcReach core = a.resize.y.cores[tile.y + MIN(row, tile.h - 1)];
    const char *line = gc_view_row(&a.in, core.first) + offset;
    Raw darkest = *reinterpret_cast<const Raw *>(line);
    GcVec least = gc_splat(INFINITY);

    /* Without alpha, the least stored sample is the darkest. */
    for (int k = 1; k < core.count; k++) {
      const Raw raw = *reinterpret_cast<const Raw *>(line += a.in.pitch);

      if (CHANNELS % 2 == 1)
        darkest = lesser(darkest, raw);
      else
        least = gc_lesser_vec(premultiply<CHANNELS>(a, shared, raw), least);
    }
    least = gc_lesser_vec(premultiply<CHANNELS>(a, shared, darkest), least);
    GC_UNROLL
    for (int s = 0; s < 4; s++)
      sums[row / 4][s][row % 4] = gc_resize_limit(sums[row / 4][s][row % 4], least[s]);
  }
}

/* A thread's samples in the lines that it has yet to sum. */
template <typename Raw> struct Lines {
  const char *last; /* the last line that was fetched */
  int next, count;
  Raw ahead[IN_FLIGHT];
};

/* Adds the lines up to @end to the halves FIRST to LAST. Lines past the last weigh 0. */
template <int CHANNELS, int FIRST, int LAST, typename Raw>
GC_DEVICE void sum_lines(const Args &a, const Shared &shared, Lines<Raw> &lines, int end,
                         GcVec (&sums)[HALVES][4]) {
#pragma unroll 1
  while (lines.next < end) {
    GC_UNROLL
    for (int i = 0; i < IN_FLIGHT; i++, lines.next++) {
      const GcVec samples = premultiply<CHANNELS>(a, shared, lines.ahead[i]);

      if (lines.next + IN_FLIGHT < lines.count)
        lines.ahead[i] = *reinterpret_cast<const Raw *>(lines.last += a.in.pitch);
      GC_UNROLL
      for (int half = FIRST; half <= LAST; half++) {
        const GcVec weights = shared.y_weights[lines.next * HALVES + half];

        GC_UNROLL
        for (int s = 0; s < 4; s++)
          sums[half][s] = sums[half][s] + weights * samples[s];
      }
    }
  }
}

/* @start is the input's sample that the first of the sums stands for. */
template <int CHANNELS>
GC_DEVICE void sum_rows(const Args &a, const Shared &shared, GcRect tile, int start) {
  const int column = int(threadIdx.x) % MAX_COLUMNS, half = int(threadIdx.x) / MAX_COLUMNS;
  GcVec sums[CHANNELS] = {}, pixels[4];

  if (column >= tile.w)
    return;
  const GcReach reach = a.resize.x.reaches[tile.x + column];
  const float *weights = shared.x_weights + column * a.resize.x.taps;
  int sample = gc_view_column(&a.in, reach.first) * CHANNELS - start;

#pragma unroll 2
  for (int k = 0; k < reach.count; k++) {
    GC_UNROLL
    for (GcVec &sum : sums)
      sum = sum + shared.sums[half * SPREAD_SAMPLES + spread(sample++)] * weights[k];
  }
  if (a.resize.x.cores) {
    const GcReach core = a.resize.x.cores[tile.x + column];
    const int first = gc_view_column(&a.in, core.first) * CHANNELS - start;

    GC_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      GcVec least = gc_splat(INFINITY);

      for (int k = 0; k < core.count; k++)
        least = gc_lesser_vec(shared.sums[half * SPREAD_SAMPLES + spread(first + k * CHANNELS + c)],
                              least);
      sums[c] = gc_resize_limit_vec(sums[c], least);
    }
  }
  GC_UNROLL
  for (int i = 0; i < 4; i++)
    pixels[i] = gc_resize_finish(gc_vec(sums[0][i], sums[CHANNELS < 3 ? 0 : 1][i],
                                        sums[CHANNELS < 3 ? 0 : 2][i], sums[CHANNELS - 1][i]),
                                 CHANNELS % 2 == 0);
  gc_convert_all(a.out.format.space, pixels, a.linear, a.out.format.linear);

  char *pixel = gc_view_at(&a.out, tile.x + column, tile.y) + 4 * half * a.out.pitch;
  GC_UNROLL
  for (int i = 0; i < 4; i++, pixel += a.out.pitch)
    if (4 * half + i < tile.h)
      gc_store(&a.out.format, pixel, pixels[i]);
}

template <typename Sample, int CHANNELS>
__global__ void __launch_bounds__(THREADS, 4) resize(const Args a) {
  using Raw = std::conditional_t<sizeof(Sample) == 1, uint32_t, uint2>;
  const int x = int(blockIdx.x) * a.columns, y = gc_block_row() * ROWS;
  const GcRect tile = {a.rect.x + x, a.rect.y + y, MIN(a.rect.w - x, a.columns),
                       MIN(a.rect.h - y, ROWS)};
  const Shared shared = find_shared(a);

  if (tile.h <= 0)
    return;
  const GcRect needed = gc_resize_reach(&a.resize, tile);
  const int left = gc_view_column(&a.in, needed.x), start = left * CHANNELS / 4 * 4;
  const int own = start + 4 * int(threadIdx.x);
  const GcReach upper = a.resize.y.reaches[tile.y + MIN(3, tile.h - 1)];
  const GcReach lower = a.resize.y.reaches[tile.y + MIN(4, tile.h - 1)];
  const bool has_samples = own < (left + needed.w) * CHANNELS;
  Lines<Raw> lines = {gc_view_row(&a.in, needed.y) + own * sizeof(Sample), 0, needed.h, {}};
  GcVec sums[HALVES][4] = {};

  GC_UNROLL
  for (int i = 0; i < IN_FLIGHT; i++)
    if (has_samples && i < needed.h)
      lines.ahead[i] = *reinterpret_cast<const Raw *>(lines.last += i ? a.in.pitch : 0);
  load_tables(a, shared, tile, needed.y);
  __syncthreads();
  if (has_samples) {
    sum_lines<CHANNELS, 0, 0>(a, shared, lines, lower.first - needed.y - (IN_FLIGHT - 1), sums);
    sum_lines<CHANNELS, 0, 1>(a, shared, lines, upper.first + upper.count - needed.y, sums);
    sum_lines<CHANNELS, 1, 1>(a, shared, lines, needed.h, sums);
    if (a.resize.y.cores)
      limit_columns<CHANNELS, Raw>(a, shared, tile, own * sizeof(Sample), sums);
  }
  __syncthreads();
  GC_UNROLL
  for (int i = 0; i < HALVES * 4; i++)
    shared.sums[i / 4 * SPREAD_SAMPLES + spread(4 * int(threadIdx.x)) + i % 4] = sums[i / 4][i % 4];
  __syncthreads();
  sum_rows<CHANNELS>(a, shared, tile, start);
}

template <typename Sample> static auto kernel_for(int channels) {
  static void (*const kernels[])(Args) = {resize<Sample, 1>, resize<Sample, 2>, resize<Sample, 3>,
                                          resize<Sample, 4>};

  return kernels[channels - 1];
}

/* False for deeper samples, and where an output pixel reaches too far for a tile. */
static inline bool try_resize(GcRun *run, Args a) {
  const GcFormat &format = a.in.format;
  const GcAxis &x_axis = a.resize.x;

  a.columns = MAX_COLUMNS;
  while (a.columns > 0 && gc_axis_span(&x_axis, a.columns) > (SAMPLES - 3) / format.channels)
    a.columns--;
  a.lines = gc_div_up(gc_axis_span(&a.resize.y, ROWS), IN_FLIGHT) * IN_FLIGHT;
  if (format.type > GC_U16 || format.alpha != (format.channels % 2 == 0) ||
      a.columns < MIN_COLUMNS || shared_bytes(a) > size_t(gc_cuda(run)->device->shared_bytes))
    return false;
  gc_launch(run,
            format.type == GC_U8 ? kernel_for<uint8_t>(format.channels)
                                 : kernel_for<uint16_t>(format.channels),
            gc_grid(a.rect, a.columns, ROWS), THREADS, shared_bytes(a), a);
  return true;
}

} // namespace tiles
