/* Direct and separable convolution. */
#include "engine/cpu/weighting.h"

/* Above this many weights the FFT is faster. On two AMD EPYC cores at 24 MP the two tie here. */
#define MAX_DIRECT_WEIGHTS (15 * 15)

enum { TILE_W = 256, TILE_H = 128 };

/* Two pixels. */
typedef float Pair __attribute__((vector_size(32), aligned(16)));
enum { PAIRS = 8, STEP = 2 * PAIRS, LINE = 64 / sizeof(GcVec) };

typedef struct {
  const GcConvolution *convolution;
  const GcView *in, *out;
} Args;

/* @n weighted sums over rows that lie @stride pixels apart. Sums stay in registers. */
GC_VECTORISED static void sum_weighted(const GcVec *pixels, size_t stride, const float *weights,
                                       int width, int height, int n, GcVec *sums) {
  int i = 0;

  for (; i + STEP <= n; i += STEP) {
    Pair sum[PAIRS] = {0};
    size_t line = (size_t)i;

    /* One loop. With one for each axis, GCC keeps pixels in the registers and spills the sums. */
    for (int w = 0, x = 0; w < width * height; w++) {
      const Pair *from = (const Pair *)(pixels + line + x);

#pragma GCC unroll 8
      for (int p = 0; p < PAIRS; p++)
        sum[p] += from[p] * weights[w];
      if (++x == width) {
        x = 0;
        line += stride;
      }
    }
#pragma GCC unroll 8
    for (int p = 0; p < PAIRS; p++)
      ((Pair *)(sums + i))[p] = sum[p];
  }
  for (; i < n; i++) {
    sums[i] = gc_splat(0);
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++)
        sums[i] += pixels[(size_t)y * stride + (size_t)(i + x)] * weights[y * width + x];
  }
}

/* An odd number of cache lines, against conflicts in the cache. */
static size_t ring_stride(const GcConvolution *k, int width) {
  return (size_t)(gc_div_up(k->row ? width : width + k->width - 1, LINE) | 1) * LINE;
}

/* Rows are read just before they are needed, into a ring that is stored twice over, so that any
 * `height` consecutive rows lie at one stride. */
static void convolve_tile(const void *data, GcRect tile, void *scratch) {
  const Args *args = data;
  const GcConvolution *k = args->convolution;
  int span = tile.w + k->width - 1;
  size_t stride = ring_stride(k, tile.w);
  GcVec *sums = scratch, *ring = sums + TILE_W, *line = ring + 2 * (size_t)k->height * stride;

  for (int y = 0; y < tile.h + k->height - 1; y++) {
    GcVec *row = ring + (size_t)(y % k->height) * stride;
    int left = tile.x - k->origin_x, top = tile.y + y - k->origin_y;

    if (k->row)
      sum_weighted(gc_cpu_peek_row(args->in, k->weighting.reading, left, top, span, line), 0,
                   k->row, k->width, 1, tile.w, row);
    else
      gc_cpu_read_row(args->in, k->weighting.reading, left, top, span, row);
    memcpy(row + (size_t)k->height * stride, row, stride * sizeof *row);
    if (y < k->height - 1)
      continue;
    sum_weighted(ring + (size_t)((y + 1) % k->height) * stride, stride,
                 k->row ? k->column : k->weights, k->row ? 1 : k->width, k->height, tile.w, sums);
    gc_cpu_finish_row(&k->weighting, args->in, args->out, tile.x, tile.y + y - (k->height - 1),
                      tile.w, sums);
  }
}

void gc_cpu_convolve(GcRun *run, const GcConvolution *convolution, const GcView *in,
                     const GcView *out, GcRect rect) {
  size_t span = (size_t)(MIN(rect.w, TILE_W) + convolution->width);
  size_t ring = 2 * (size_t)convolution->height * ring_stride(convolution, MIN(rect.w, TILE_W));

  if (convolution->weights && convolution->width * convolution->height > MAX_DIRECT_WEIGHTS)
    gc_cpu_convolve_by_fft(run, convolution, in, out, rect);
  else
    gc_cpu_for_tiles(run, rect, TILE_W, MAX(TILE_H, 8 * convolution->height),
                     (TILE_W + span + ring) * sizeof(GcVec), convolve_tile,
                     &(Args){convolution, in, out});
}
