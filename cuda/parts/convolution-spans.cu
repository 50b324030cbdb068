/* The mean over an aperture, column by column, at a cost that grows with its width alone.
 *
 * A thread makes a run of results down a column. Their spans share a middle, which is added once,
 * mostly from planes that hold the sums of 4, 16 and 64 rows. Nothing is subtracted, as it would be
 * with running sums, so the error is relative to each sum, and a NaN stays local. */
#include "cuda/parts/access.cuh"

namespace {

constexpr int RUN = 8, RADIX_BITS = 2, RADIX = 1 << RADIX_BITS, MAX_LEVELS = 4;

struct Args {
  GcView in, out;
  GcView levels[MAX_LEVELS]; /* each pixel sums RADIX^level pixels, from its own row down */
  int n_levels;
  GcRect rect, slice;
  int width;
  const GcSpan *spans;
  float weight;
  GcWeighting weighting;
};

/* Makes the last of the levels. */
__global__ void add_rows(const Args a) {
  const int level = a.n_levels - 1, step = 1 << RADIX_BITS * (level - 1);
  GcVec sum = gc_splat(0);
  int x, y;

  if (!gc_find_pixel(a.slice, x, y))
    return;
  GC_UNROLL
  for (int i = 0; i < RADIX; i++)
    sum = sum + *gc_plane_at(&a.levels[level - 1], x, y + i * step);
  *gc_plane_at(&a.levels[level], x, y) = sum;
}

/* The spans' heads lie in the RUN - 1 rows from their tops, and their tails in as many from their
 * ends. Each result has the last few of the heads, and the first few of the tails. */
template <bool HEADS>
__device__ __forceinline__ void add_ends(const Args &a, const GcVec *corner, size_t pitch,
                                         GcVec (&sums)[RUN]) {
  GcVec rows[RUN - 1] = {}, sum = gc_splat(0);

  for (int column = 0; column < a.width; column++) {
    const GcSpan span = a.spans[column];
    const GcVec *first = corner + (span.top + (HEADS ? 0 : span.length)) * pitch + column;

    GC_UNROLL
    for (int i = 0; i < RUN - 1 && span.length >= RUN - 1; i++)
      rows[i] = rows[i] + first[i * pitch];
  }
  GC_UNROLL
  for (int i = 1; i < RUN; i++) {
    GcVec &result = sums[HEADS ? RUN - 1 - i : i];

    sum = sum + rows[HEADS ? RUN - 1 - i : i - 1];
    result = result + sum;
  }
}

/* What one level has of the spans' middles: the rows that the levels above it leave over. */
__device__ __forceinline__ GcVec add_middles(const Args &a, int level, size_t offset,
                                             size_t pitch) {
  const GcVec *corner = reinterpret_cast<const GcVec *>(a.levels[level].data) + offset;
  const int bits = RADIX_BITS * level,
            mask = level + 1 < a.n_levels ? (RADIX << bits) - 1 : INT_MAX;
  GcVec sum = gc_splat(0);

  for (int column = 0; column < a.width; column++) {
    const GcSpan span = a.spans[column];
    const int length = max(span.length - (RUN - 1), 0);
    const GcVec *next = corner + (span.top + RUN - 1 + (length & ~mask)) * pitch + column;

    for (int n = (length & mask) >> bits; n > 0;
         n -= RADIX - 1, next += (RADIX - 1) * (pitch << bits)) {
      GcVec loaded[RADIX - 1] = {};

      GC_UNROLL
      for (int i = 0; i < RADIX - 1; i++)
        if (i < n)
          loaded[i] = next[i * (pitch << bits)];
      GC_UNROLL
      for (int i = 0; i < RADIX - 1; i++)
        sum = sum + loaded[i];
    }
  }
  return sum;
}

__device__ __forceinline__ void add_short_spans(const Args &a, const GcVec *corner, size_t pitch,
                                                GcVec (&sums)[RUN]) {
  for (int column = 0; column < a.width; column++) {
    const GcSpan span = a.spans[column];

    for (int j = 0; span.length < RUN - 1 && j < span.length; j++) {
      GC_UNROLL
      for (int i = 0; i < RUN; i++)
        sums[i] = sums[i] + corner[(span.top + i + j) * pitch + column];
    }
  }
}

/* Each part goes through all the columns before the next starts, so that the rows that a
 * multiprocessor is reading fit its cache. */
__global__ void __launch_bounds__(GC_BLOCK_W *GC_BLOCK_H, 3) add_spans(const Args a) {
  const size_t pitch = a.levels[0].pitch / sizeof(GcVec);
  GcVec sums[RUN] = {}, middle = gc_splat(0);
  int x, y;

  if (!gc_find_pixel({a.slice.x, 0, a.slice.w, (a.slice.h + RUN - 1) / RUN}, x, y))
    return;
  y = a.slice.y + y * RUN;

  const size_t offset = (y - a.rect.y) * pitch + (x - a.rect.x);
  const GcVec *corner = reinterpret_cast<const GcVec *>(a.levels[0].data) + offset;

#pragma unroll 1
  for (int level = 0; level < a.n_levels; level++)
    middle = middle + add_middles(a, level, offset, pitch);
  add_ends<true>(a, corner, pitch, sums);
  add_ends<false>(a, corner, pitch, sums);
  add_short_spans(a, corner, pitch, sums);
  GC_UNROLL
  for (GcVec &sum : sums)
    sum = (sum + middle) * a.weight;
  gc_finish_column<GC_ANY, GC_ANY>(a.weighting, a.in, a.out, x, y, a.slice.y + a.slice.h - y, sums);
}

} // namespace

void gc_cuda_convolve_by_spans(GcRun *run, const GcConvolution *k, const GcView *in,
                               const GcView *out, GcRect rect) {
  GcRect padded = {rect.x - k->origin_x, rect.y - k->origin_y, rect.w + k->width - 1,
                   rect.h + k->height - 1};
  size_t used = run->used;
  Args args = {};

  args.in = *in;
  args.out = *out;
  args.rect = rect;
  args.width = k->width;
  args.spans = static_cast<const GcSpan *>(gc_cuda_table(run, k->spans, k->width * sizeof(GcSpan)));
  args.weight = k->span_weight;
  args.weighting = k->weighting;
  args.levels[args.n_levels++] = gc_cuda_pad(run, in, k->weighting.reading, padded);
  /* The last run of a column reads rows that nobody wrote, for sums that nobody keeps. */
  gc_run_scratch(run, args.levels[0].pitch * RUN);
  for (int rows = RADIX; args.n_levels < MAX_LEVELS && k->height >= 3 * rows; rows *= RADIX) {
    args.levels[args.n_levels++] = gc_run_own_plane(run, in, padded.w, padded.h, false);
    args.slice = {0, 0, padded.w, padded.h - rows + 1};
    gc_launch_pixels(run, add_rows, args.slice, args);
  }
  /* A rough cost for each column of the kernel, which only sizes the slices. */
  gc_for_slices_if_costly(run, rect, 50.0 * k->width, [&](GcRect slice) {
    args.slice = slice;
    gc_launch_pixels(run, add_spans, {0, 0, slice.w, gc_div_up(slice.h, RUN)}, args);
  });
  run->used = used;
}
