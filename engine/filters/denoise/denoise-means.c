/* Non-local means on the CPU, in planes of floats, one for each channel, so that it vectorises.
 * Loops run on to a multiple of LANES, and nothing uses what they find there. */
#include "engine/cpu/cpu.h"
#include "engine/filters/denoise/denoise.h"

enum { TILE_W = 256, TILE_H = 64, LANES = GC_CPU_LANES };
enum { SPAN = TILE_W + GC_DENOISE_MAX_SEARCH / 2 + GC_DENOISE_MAX_PATCH + 2 * LANES - 1 };
/* This many neighbouring offsets go down the tile together, and share its rows in the cache. */
enum { GROUP = 11 };

typedef struct {
  const GcDenoise *denoise;
  const GcView *in, *out;
} Task;

typedef struct {
  float sums[TILE_H][4][TILE_W];
  float squares[GROUP][GC_DENOISE_MAX_PATCH][SPAN]; /* the last rows, in rotation */
  float weights[GROUP][SPAN];
  float planes[]; /* then a row of GcVecs */
} Scratch;

/* A tile with its margin, in a scratch's planes. */
typedef struct {
  int w, h;
  ptrdiff_t pitch, plane;
  const float *corner; /* the red of the tile's first pixel */
} Planes;

GC_INLINE int whole_vectors(int n) {
  return gc_div_up(n, LANES) * LANES;
}

GC_INLINE void square_row(float *restrict squares, const float *a, const float *b, ptrdiff_t plane,
                          int n) {
  for (ptrdiff_t x = 0; x < whole_vectors(n); x++) {
    float red = a[x] - b[x], green = a[plane + x] - b[plane + x],
          blue = a[2 * plane + x] - b[2 * plane + x];

    squares[x] = red * red + green * green + blue * blue;
  }
}

/* 2^@y, but at most 1, to 1e-7. This hot spot takes fewer steps than gc_exp2(). */
GC_INLINE float fast_exp2(float y) {
  const float shifter = 12582912.f + 127; /* adding it rounds to an exponent */

  y = y < 0 ? y : 0;
  y = y > -127.f ? y : -127.f;
  float whole = y + shifter, f = y - (whole - shifter), f2 = f * f;
  float series = (1 + f * 0.693146978f) + f2 * ((0.240222421f + f * 0.0555073375f) +
                                                f2 * (0.00967151305f + f * 0.00132647273f));
  return series * gc_bits_float(gc_float_bits(whole) << 23);
}

/* Each patch is summed afresh, since a running sum would carry a NaN or rounding along. */
GC_INLINE void weigh_row(float *restrict weights, const float *const *squares, GcDenoise d,
                         int patch, int n) {
  const float lift = d.expected * d.falloff;
  const float whole_slope = -d.whole * d.falloff, middle_slope = -d.middle * d.falloff;
  float wholes[SPAN], middles[SPAN];

  for (int x = 0; x < whole_vectors(n) + whole_vectors(2 * patch); x++) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the caller sets 2 * patch + 1 rows
    float sum = squares[patch][x];

    if (patch > 0)
      sum += squares[patch - 1][x] + squares[patch + 1][x];
    middles[x] = sum;
#pragma GCC unroll 8
    for (int i = 2; i <= patch; i++)
      sum += squares[patch - i][x] + squares[patch + i][x];
    wholes[x] = sum;
  }
  for (int x = 0; x < whole_vectors(n); x++) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the loop above has set more
    float whole = wholes[x + patch], middle = middles[x + patch];

    if (patch > 0)
      middle += middles[x + patch - 1] + middles[x + patch + 1];
#pragma GCC unroll 8
    for (int i = 1; i <= patch; i++)
      whole += wholes[x + patch - i] + wholes[x + patch + i];
    weights[x] = lift + whole * whole_slope + middle * middle_slope;
  }
  for (int x = 0; x < whole_vectors(n); x++)
    weights[x] = fast_exp2(weights[x]);
}

/* Adds @count weighted pixels, which lie @step apart, to each of @n sums. */
GC_INLINE void add_rows(float (*sums)[TILE_W], const float *pixels, ptrdiff_t step,
                        const float *const *weights, int count, ptrdiff_t plane, int n) {
  for (ptrdiff_t x = 0; x < n; x += LANES) {
    GcLanes lanes[4];

#pragma GCC unroll 4
    for (ptrdiff_t c = 0; c < 4; c++)
      lanes[c] = *(GcLanes *)(sums[c] + x);
    for (ptrdiff_t i = 0; i < count; i++) {
#pragma GCC unroll 4
      for (ptrdiff_t c = 0; c < 4; c++)
        lanes[c] += *(const GcLanes *)(pixels + c * plane + i * step + x) *
                    *(const GcLanes *)(weights[i] + x);
    }
#pragma GCC unroll 4
    for (ptrdiff_t c = 0; c < 4; c++)
      *(GcLanes *)(sums[c] + x) = lanes[c];
  }
}

GC_INLINE void weigh_row_of_any_patch(float *weights, const float *const *squares, GcDenoise d,
                                      int n) {
  switch (d.patch) {
#define CASE(patch)                                                                                \
  case patch:                                                                                      \
    weigh_row(weights, squares, d, patch, n);                                                      \
    break
    CASE(0);
    CASE(1);
    CASE(2);
    CASE(3);
    CASE(4);
    CASE(5);
    CASE(6);
  default:
    weigh_row(weights, squares, d, GC_DENOISE_MAX_PATCH / 2, n);
  }
}

/* Two pixels weigh the same for each other, so one weight serves both. Adds the pairs that lie (dx,
 * @dy) apart and touch the tile, for @count values of dx from @first. @dy is not negative. */
GC_VECTORISED static void add_pairs(const GcDenoise *shared, Scratch *s, Planes p, int first,
                                    int count, int dy) {
  const GcDenoise d = *shared;
  const int side = 2 * d.patch + 1;
  const float *forward[GROUP], *backward[GROUP], *squares[GC_DENOISE_MAX_PATCH] = {NULL};

  for (int i = 0; i < count; i++) {
    forward[i] = s->weights[i] + MAX(first + i, 0);
    backward[i] = forward[i] - (first + i);
  }
  for (int row = 0; row < dy + p.h + side - 1; row++) {
    const int y = row - (side - 1) - dy, newest = row % side;

    for (int i = 0; i < count; i++) {
      const int dx = first + i, n = p.w + abs(dx);
      const float *last = p.corner + (y + d.patch) * p.pitch - MAX(dx, 0) - d.patch;

      square_row(s->squares[i][newest], last, last + dy * p.pitch + dx, p.plane, n + side - 1);
      if (row < side - 1)
        continue;
      for (int k = 0, at = newest; k < side; k++)
        squares[k] = s->squares[i][at = at + 1 < side ? at + 1 : 0];
      weigh_row_of_any_patch(s->weights[i], squares, d, n);
    }
    if (y >= 0)
      add_rows(s->sums[y], p.corner + (y + dy) * p.pitch + first, 1, forward, count, p.plane, p.w);
    if (y + dy >= 0 && y + dy < p.h)
      add_rows(s->sums[y + dy], p.corner + y * p.pitch - first, -1, backward, count, p.plane, p.w);
  }
}

static size_t plane_size(const GcDenoise *d, int w, int h) {
  GcRect padded = gc_rect_pad((GcRect){0, 0, w, h}, d->patch + d->search);

  return (size_t)padded.w * (size_t)padded.h;
}

static void filter_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcDenoise *d = task->denoise;
  GcRect padded = gc_rect_pad(tile, d->patch + d->search);
  size_t pitch = (size_t)padded.w, plane = plane_size(d, tile.w, tile.h);
  Scratch *s = scratch;
  GcVec *row = (GcVec *)(s->planes + 4 * plane);

  for (size_t y = 0; y < (size_t)padded.h; y++) {
    gc_cpu_read_row(task->in, d->reading, padded.x, padded.y + (int)y, padded.w, row);
    for (size_t i = 0; i < 4 * pitch; i++)
      s->planes[i % 4 * plane + y * pitch + i / 4] = row[i / 4][i % 4];
  }
  Planes planes = {tile.w, tile.h, padded.w, (ptrdiff_t)plane,
                   s->planes + (size_t)(d->patch + d->search) * (pitch + 1)};

  /* A pixel weighs 1 for itself. */
  for (size_t y = 0; y < (size_t)tile.h; y++)
    for (size_t c = 0; c < 4; c++)
      memcpy(s->sums[y][c], planes.corner + c * plane + y * pitch, sizeof(float) * (size_t)tile.w);
  for (int dy = 0; dy <= d->search; dy++)
    for (int dx = dy ? -d->search : 1; dx <= d->search; dx += GROUP)
      add_pairs(d, s, planes, dx, MIN(GROUP, d->search + 1 - dx), dy);
  for (int y = 0; y < tile.h; y++) {
    gc_cpu_read_row(task->in, gc_plain_reading(d->reading.linear), tile.x, tile.y + y, tile.w, row);
    for (int x = 0; x < tile.w; x++)
      row[x] = gc_denoise_finish(
          gc_vec(s->sums[y][0][x], s->sums[y][1][x], s->sums[y][2][x], s->sums[y][3][x]), row[x]);
    gc_cpu_write_row(task->out, d->reading.linear, tile.x, tile.y + y, tile.w, row);
  }
}

void gc_cpu_means(GcRun *run, const GcDenoise *d, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H,
                   sizeof(Scratch) + sizeof(GcVec) * plane_size(d, TILE_W, TILE_H + 1), filter_tile,
                   &(Task){d, in, out});
}
