/* Large convolutions through FFTW, tile by tile (overlap-save).
 *
 * The kernel is real, so two channels ride in one complex plane. The transforms are in float64: the
 * error of float32 is relative to the brightest pixel of a tile, and would swamp the colour of a
 * nearly transparent one. */
#include "engine/cpu/weighting.h"

#include <fftw3.h>

typedef struct {
  const GcConvolution *convolution;
  const GcView *in, *out;
  int side;
  size_t pitch; /* in complex numbers; not a power of two, against cache conflicts */
  fftw_complex *spectrum;
} Args;

static size_t plane_size(const Args *args) {
  return args->pitch * (size_t)args->side;
}

/* FFTW's planner is for one thread at a time. Running a plan is safe from many. */
static void transform(const Args *args, fftw_complex *plane, int sign) {
  static fftw_plan plans[2][16];
  static GMutex lock;
  fftw_plan *plan = &plans[sign == FFTW_FORWARD][g_bit_nth_msf((gulong)args->side, -1)];
  int size[] = {args->side, args->side}, stored[] = {args->side, (int)args->pitch};

  g_mutex_lock(&lock);
  if (!*plan)
    *plan = fftw_plan_many_dft(2, size, 1, plane, stored, 1, 0, plane, stored, 1, 0, sign,
                               FFTW_ESTIMATE);
  g_mutex_unlock(&lock);
  fftw_execute_dft(*plan, plane, plane);
}

/* With the kernel flipped and its first weight at (0, 0), the valid sums start at (0, 0) too. */
static void make_spectrum(const Args *args) {
  const GcConvolution *k = args->convolution;
  int side = args->side;

  memset(args->spectrum, 0, plane_size(args) * sizeof(fftw_complex));
  for (int y = 0; y < k->height; y++)
    for (int x = 0; x < k->width; x++)
      args->spectrum[(size_t)((side - y) % side) * args->pitch + (size_t)((side - x) % side)][0] =
          (double)k->weights[y * k->width + x] / side / side;
  transform(args, args->spectrum, FFTW_FORWARD);
}

GC_VECTORISED static void multiply(fftw_complex *restrict plane, fftw_complex *restrict by,
                                   size_t n) {
  for (size_t i = 0; i < n; i++) {
    double re = plane[i][0], im = plane[i][1];

    plane[i][0] = re * by[i][0] - im * by[i][1];
    plane[i][1] = re * by[i][1] + im * by[i][0];
  }
}

/* ORs into each of @n masks, @stride apart, the @reach masks that start there. */
static void dilate_masks(guint8 *masks, size_t stride, int n, int reach) {
  int left[4] = {0};

  for (int i = n - 1; i >= 0; i--) {
    guint8 *mask = masks + (size_t)i * stride;

    for (int c = 0; c < 4; c++) {
      left[c] = *mask >> c & 1 ? reach : MAX(left[c] - 1, 0);
      *mask |= (guint8)((left[c] > 0) << c);
    }
  }
}

static void convolve_tile(const void *data, GcRect tile, void *scratch) {
  const Args *args = data;
  const GcConvolution *k = args->convolution;
  int w = tile.w + k->width - 1, h = tile.h + k->height - 1;
  fftw_complex *planes[2] = {scratch, (fftw_complex *)scratch + plane_size(args)};
  GcVec *row = (GcVec *)(planes[1] + plane_size(args));
  guint8 *masks = (guint8 *)(row + args->side);
  unsigned any_mask = 0;

  memset(scratch, 0, 2 * plane_size(args) * sizeof(fftw_complex));
  for (int y = 0; y < h; y++) {
    gc_cpu_read_row(args->in, k->weighting.reading, tile.x - k->origin_x, tile.y + y - k->origin_y,
                    w, row);
    for (size_t x = 0, at = (size_t)y * args->pitch; x < (size_t)w; x++, at++) {
      any_mask |= masks[at] = (guint8)gc_take_non_finite(&row[x]);
      for (int c = 0; c < 4; c++)
        planes[c / 2][at][c % 2] = row[x][c];
    }
  }
  for (int p = 0; p < 2; p++) {
    transform(args, planes[p], FFTW_FORWARD);
    multiply(planes[p], args->spectrum, plane_size(args));
    transform(args, planes[p], FFTW_BACKWARD);
  }
  for (int y = 0; any_mask && y < h; y++)
    dilate_masks(masks + (size_t)y * args->pitch, 1, w, k->width);
  for (int x = 0; any_mask && x < tile.w; x++)
    dilate_masks(masks + x, args->pitch, h, k->height);

  for (int y = 0; y < tile.h; y++) {
    for (size_t x = 0, at = (size_t)y * args->pitch; x < (size_t)tile.w; x++, at++) {
      GcVec sum = gc_vec((float)planes[0][at][0], (float)planes[0][at][1], (float)planes[1][at][0],
                         (float)planes[1][at][1]);

      if (k->weighting.quotient && fabs(planes[1][at][1]) < GC_FFT_NOISE)
        sum[3] = 0;
      row[x] = any_mask ? gc_put_non_finite(sum, masks[at]) : sum;
    }
    gc_cpu_finish_row(&k->weighting, args->in, args->out, tile.x, tile.y + y, tile.w, row);
  }
}

void gc_cpu_convolve_by_fft(GcRun *run, const GcConvolution *convolution, const GcView *in,
                            const GcView *out, GcRect rect) {
  int reach = MAX(convolution->width, convolution->height);
  /* A larger transform wastes less on overlap, but takes more cache and scratch memory. */
  int side = reach <= 80 ? 256 : reach <= 256 ? 512 : 1024;
  Args args = {convolution, in, out, side, (size_t)side + 4, NULL};
  size_t plane_bytes = plane_size(&args) * sizeof(fftw_complex);
  bool fresh = false;

  args.spectrum = gc_run_cached(run, convolution, plane_bytes, &fresh);
  if (fresh && gc_run_is_live(run))
    make_spectrum(&args);
  gc_cpu_for_tiles(run, rect, side - convolution->width + 1, side - convolution->height + 1,
                   2 * plane_bytes + (size_t)side * sizeof(GcVec) + plane_size(&args),
                   convolve_tile, &args);
}
