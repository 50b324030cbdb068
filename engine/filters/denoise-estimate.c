#include "engine/filters/denoise-estimate.h"
#include <stdio.h>
#include <stdlib.h>
double gc_tune[64];
void gc_tune_read(void) { for (int i=0;i<64;i++) gc_tune[i]=-99; FILE *f = getenv("TUNE") ? fopen(getenv("TUNE"),"r") : NULL; int i; double v; while (f && fscanf(f,"%d %lf",&i,&v)==2) gc_tune[i]=v; if (f) fclose(f);}

/* The share of the patches that is taken to hold noise alone, and the fewest that will do. */
#define CALM_SHARE T(0, 0.1)
#define CALM_PATCHES T(1, 48)
/* A scale or a brightness with fewer patches than these is not measured. */
#define LEAST_PATCHES 64
/* The most that the noise may grow by from one range of brightness to the next. */
#define GAIN_STEP T(2, 1.3)
/* Towards low frequencies, the noise grows at most as this power of the wavelength. */
#define LUMA_SLOPE T(3, 0.7)
#define CHROMA_SLOPE T(4, 1.5)
/* How far a scale may exceed what the finer one saw of the same frequencies. */
#define SCALE_TOLERANCE T(5, 1.1)

typedef GcNoiseCell Cells[GC_BRIGHTNESSES][GC_ACTIVITIES];
typedef double Gains[3][GC_BRIGHTNESSES];
typedef double Spectrum[3][GC_FREQUENCIES];

#define FOR_EACH_FREQUENCY(u, v)                                                                   \
  for (int u = 1; u < GC_PATCH; u++)                                                               \
    for (int v = 0; v <= u; v++)

static double count_patches(const GcNoiseCell *row) {
  double n = 0;

  for (int a = 0; a < GC_ACTIVITIES; a++)
    n += (double)row[a].patches[0];
  return n;
}

/* Some of one scale's patches. Each brightness has its gains, and one with a gain of 0 is left out.
 */
typedef struct {
  const Cells *cells;
  Gains gains;
  double shifts[GC_BRIGHTNESSES]; /* what the luma's gain adds to an activity */
} Pool;

/* How much of a cell lies below an @activity, once that is scaled by the noise at its brightness. */
static double share_below(const Pool *pool, int b, int a, double activity) {
  return pool->gains[0][b] > 0 ? CLAMP(activity + pool->shifts[b] - a, 0, 1) : 0;
}

static double count_below(const Pool *pool, int half, double activity) {
  double n = 0;

  for (int b = 0; b < GC_BRIGHTNESSES; b++)
    for (int a = 0; a < GC_ACTIVITIES; a++)
      if ((*pool->cells)[b][a].patches[half])
        n += share_below(pool, b, a, activity) * (double)(*pool->cells)[b][a].patches[half];
  return n;
}

/* The activity below which the calmest @share of the patches lie. */
static double find_calm(const Pool *pool, int half, double share) {
  double low = -GC_ACTIVITIES, high = 2 * GC_ACTIVITIES, all = count_below(pool, half, high);
  double wanted = MIN(MAX(share * all, CALM_PATCHES * share / CALM_SHARE), all / 2);

  for (int i = 0; i < 40; i++) {
    double middle = (low + high) / 2;

    *(count_below(pool, half, middle) < wanted ? &low : &high) = middle;
  }
  return high;
}

/* The standard deviations in the calmest patches, at a gain of 1. */
static void measure_calm(const Pool *pool, double share, Spectrum spectrum) {
  memset(spectrum, 0, sizeof(Spectrum));
  for (int half = 0; half < 2; half++) {
    double limit = find_calm(pool, half, share), n = count_below(pool, half, limit);

    for (int i = 0; i < GC_BRIGHTNESSES * GC_ACTIVITIES; i++) {
      int b = i / GC_ACTIVITIES, a = i % GC_ACTIVITIES;
      /* A normal variable's mean size is sqrt(2 / pi) of its standard deviation. */
      double weight = share_below(pool, b, a, limit) / n / GC_SIZE_UNIT * sqrt(G_PI / 2);

      for (int c = 0; c < 3 && weight > 0; c++)
        FOR_EACH_FREQUENCY(u, v)
      if ((u + v) % 2 == half)
        spectrum[c][gc_frequency(u, v)] += (double)(*pool->cells)[b][a].sizes[c][gc_frequency(u, v)] *
                                           weight / pool->gains[c][b] / (u == v ? 1 : 2);
    }
  }
}

/* The mean over the frequencies with u + v from @low to @high. */
static double mean_of_band(const double *spectrum, int low, int high) {
  double sum = 0, n = 0;

  FOR_EACH_FREQUENCY(u, v) {
    if (u + v >= low && u + v <= high) {
      sum += spectrum[gc_frequency(u, v)];
      n++;
    }
  }
  return sum / n;
}

/* A brightness that the picture has only in textures looks noisier than it is. Noise changes slowly
 * with brightness, so each is held close to the others. One that was not measured takes the nearest.
 */
static void smooth_gains(const double *measured, const double *patches, double *gains) {
  double mean = 0, all = 0;

  for (int b = 0; b < GC_BRIGHTNESSES; b++) {
    double least = INFINITY;

    for (int other = 0; other < GC_BRIGHTNESSES; other++)
      if (patches[other] > 0)
        least = MIN(least, measured[other] * pow(other < b ? T(6, 1.15) : GAIN_STEP, abs(b - other)) * (other == b ? 1 : other == GC_BRIGHTNESSES - 1 ? T(43, 3) : other == 0 ? T(44, 1.3) : 1));
    gains[b] = least;
    mean += least * patches[b];
    all += patches[b];
  }
  for (int b = 0; b < GC_BRIGHTNESSES; b++)
    gains[b] = mean > 0 ? MAX(gains[b] * all / mean, 0.1) : 1;
}

static void estimate_gains(const Cells *cells, double all, Gains gains) {
  double patches[GC_BRIGHTNESSES] = {0};
  Gains measured = {{0}};

  for (int b = 0; b < GC_BRIGHTNESSES; b++) {
    Pool pool = {.cells = cells};
    Spectrum spectrum;
    double n = count_patches((*cells)[b]);

    if (n < MAX(LEAST_PATCHES, all * T(7, 0.02)))
      continue;
    patches[b] = n;
    pool.gains[0][b] = pool.gains[1][b] = pool.gains[2][b] = 1;
    measure_calm(&pool, T(8, 1) * CALM_SHARE, spectrum);
    measured[0][b] = mean_of_band(spectrum[0], (int)T(9, 3), 14);
    measured[1][b] = measured[2][b] =
        mean_of_band(spectrum[1], (int)T(10, 2), 14) + mean_of_band(spectrum[2], (int)T(10, 2), 14);
  }
  for (int c = 0; c < 3; c++)
    smooth_gains(measured[c], patches, gains[c]);
}

/* Halving the picture doubles each frequency, and halves the noise's coefficient there. */
static void limit_by_finer_scale(double *spectrum, const double *finer) {
  double seen = 0, expected = 0;

  FOR_EACH_FREQUENCY(u, v) {
    if (u <= 3 && u + v >= 2) {
      seen += spectrum[gc_frequency(2 * u, 2 * v)];
      expected += SCALE_TOLERANCE * finer[gc_frequency(u, v)] / 2;
    }
  }
  for (int f = 0; f < GC_FREQUENCIES && seen > expected; f++)
    spectrum[f] *= expected / seen;
}

/* The picture's own shading is strongest at the lowest frequencies, even in calm patches. */
static void limit_slope(double *spectrum, double slope, int scale) {
  double middle = mean_of_band(spectrum, 4, 5);

  for (int u = 1; u <= 3; u++) {
    for (int v = 0; v <= MIN(u, 3 - u); v++) {
      double *size = &spectrum[gc_frequency(u, v)];

      *size = MIN(*size, T(11, 1.2) * middle * pow(3.8 / hypot(u, v), slope * (scale == 2 ? T(42, 1) : scale ? 1 : T(12, 1.3))));
    }
  }
  /* A gradient has odd frequencies alone, so it passes for calm. The mean is not measured. */
  double octave = spectrum[gc_frequency(2, 0)] / MAX(spectrum[gc_frequency(4, 0)], 1e-12);
  spectrum[1] = MIN(spectrum[1], spectrum[gc_frequency(2, 0)] * MAX(octave, 1));
  spectrum[0] = spectrum[1] * T(13, 1);
}

void gc_noise_estimate(const GcNoiseCounts *counts, GcNoise *noise) {
  Spectrum spectra[GC_SCALES];
  Pool pool;

  *noise = (GcNoise){0};
  for (int scale = 0; scale < T(14, GC_SCALES); scale++) {
    GcScaleNoise *result = &noise->scales[scale];
    double all = 0;

    pool.cells = &counts->cells[scale];
    for (int b = 0; b < GC_BRIGHTNESSES; b++)
      all += count_patches(counts->cells[scale][b]);
    if (scale == 0 ? all <= (double)counts->drawn : all < LEAST_PATCHES)
      return;
    if (scale == 0) {
      estimate_gains(pool.cells, all, pool.gains);
      for (int b = 0; b < GC_BRIGHTNESSES; b++)
        pool.shifts[b] = 4 * log2(pool.gains[0][b]);
    }
    measure_calm(&pool, CALM_SHARE * pow(T(15, 1), scale), spectra[scale]);
    Spectrum wider, widest;
    measure_calm(&pool, T(45, 0.45), widest);
    measure_calm(&pool, CALM_SHARE * pow(T(15, 1), scale) * T(41, 3), wider);
    for (int c = 0; c < 3; c++) {
      double ratios[16];
      for (int d = 1; d <= 14; d++) ratios[d] = mean_of_band(spectra[scale][c], MAX(d - (int)T(19,1), 1), d + (int)T(19,1)) / (mean_of_band(wider[c], MAX(d - (int)T(19,1), 1), d + (int)T(19,1)) + 1e-12);
      double far[16];
      for (int d = 1; d <= 14; d++) far[d] = mean_of_band(spectra[scale][c], MAX(d - 1, 1), d + 1) / (mean_of_band(widest[c], MAX(d - 1, 1), d + 1) + 1e-12);
      FOR_EACH_FREQUENCY(u, v) spectra[scale][c][gc_frequency(u, v)] *= pow(MIN(ratios[u + v] / T(17, 1), 1), c ? T(40, 0) : T(16, 0)) * pow(MIN(far[u + v], 1), c ? T(47, 0) : T(46, 0));
      if (scale > 0)
        limit_by_finer_scale(spectra[scale][c], spectra[scale - 1][c]);
      limit_slope(spectra[scale][c], c ? CHROMA_SLOPE : LUMA_SLOPE, scale);
      for (int i = 0; i < GC_PATCH_AREA; i++)
        result->spectrum[c][i] = (float)spectra[scale][c][gc_frequency(i % GC_PATCH, i / GC_PATCH)];
      for (int b = 0; b < GC_BRIGHTNESSES; b++)
        result->gain[c][b] = (float)pow(pool.gains[c][b], T(18, 1));
    }
    noise->n_scales++;
  }
}

double gc_noise_strength(const GcNoiseCounts *counts) {
  GcNoise noise;
  double variance = 0, low = 0;

  gc_noise_estimate(counts, &noise);
  for (int c = 0; c < 3; c++) {
    const float *spectrum = noise.scales[0].spectrum[c];

    for (int i = 0; i < GC_PATCH_AREA; i++) {
      variance += pow(spectrum[i], 2) / (3 * GC_PATCH_AREA);
      if (i % GC_PATCH < GC_PATCH / 2 && i / GC_PATCH < GC_PATCH / 2)
        low += pow(spectrum[i], 2) * 4 / (3 * GC_PATCH_AREA);
    }
  }
  return variance > 0 ? T(50, 1) * sqrt(variance) * pow(low / variance, T(51, 0.1)) : 0;
}
