/* The constants were tuned by trial on simulated cameras (tests/support/camera.py), with other
 * pictures than those of the tests and the benchmark. None comes from a paper. */
#include "engine/filters/denoise/denoise-estimate.h"

/* The share of the patches that is taken to hold noise alone, and their least number. More patches
 * steady the estimate, but let texture in. */
#define CALM_SHARE 0.04
#define CALM_PATCHES 48
/* A scale or a brightness needs this many patches to be measured, and a brightness this share
 * too. */
#define MIN_PATCHES 64
#define MIN_SHARE 0.02
/* The most that noise may grow from one range of brightness to the next darker or brighter. */
#define DARKER_STEP 1.12
#define BRIGHTER_STEP 1.2
/* The tilt is the middle frequencies' variance over the highest frequencies'. Noise counts as white
 * up to the first tilt, and as a camera's from the second. */
#define WHITE_TILT 1.4
#define COLOURED_TILT 2.0
/* The best strength for white noise, over its standard deviation. */
#define WHITE_STRENGTH 1.08

typedef GcNoiseCell Cells[GC_BRIGHTNESSES][GC_ACTIVITIES];
typedef double Gains[3][GC_BRIGHTNESSES];
typedef double Spectrum[3][GC_FREQUENCIES];

// NOLINTBEGIN(bugprone-macro-parentheses): u and v are declared
#define FOR_EACH_FREQUENCY(u, v)                                                                   \
  for (int u = 1; (u) < GC_PATCH; (u)++)                                                           \
    for (int v = 0; (v) <= (u); (v)++)
// NOLINTEND(bugprone-macro-parentheses)

static double count_patches(const GcNoiseCell *row) {
  double n = 0;

  for (int a = 0; a < GC_ACTIVITIES; a++)
    n += (double)row[a].patches[0];
  return n;
}

/* Some of one scale's patches. A brightness with a gain of 0 is left out. */
typedef struct {
  const Cells *cells;
  Gains gains;
  double shifts[GC_BRIGHTNESSES]; /* what the luma's gain adds to an activity */
} Pool;

/* The share of a cell below @activity, which is scaled by the noise at the cell's brightness. */
static double share_below(const Pool *pool, int b, int a, double activity) {
  return pool->gains[0][b] > 0 ? CLAMP(activity + pool->shifts[b] - a, 0, 1) : 0;
}

static double count_below(const Pool *pool, int half, double activity) {
  double n = 0;

  for (int b = 0; b < GC_BRIGHTNESSES; b++)
    for (int a = 0; a < GC_ACTIVITIES && pool->gains[0][b] > 0; a++)
      n += share_below(pool, b, a, activity) * (double)(*pool->cells)[b][a].patches[half];
  return n;
}

/* The activity below which the calmest @share of the patches lie. */
static double find_calm(const Pool *pool, int half, double share) {
  double low = -GC_ACTIVITIES, high = 2 * GC_ACTIVITIES, all = count_below(pool, half, high);
  double wanted = MIN(MAX(share * all, CALM_PATCHES * share / CALM_SHARE), all / 2);

  for (int i = 0; i < 24; i++) {
    double middle = (low + high) / 2;

    *(count_below(pool, half, middle) < wanted ? &low : &high) = middle;
  }
  return high;
}

static void add_cell(const GcNoiseCell *cell, int half, int c, double weight, double *spectrum) {
  FOR_EACH_FREQUENCY (u, v) {
    if ((u + v) % 2 == half)
      spectrum[gc_frequency(u, v)] +=
          (double)cell->sizes[c][gc_frequency(u, v)] * weight / (u == v ? 1 : 2);
  }
}

/* The standard deviations in the calmest patches, at a gain of 1. */
static void measure_calm(const Pool *pool, double share, Spectrum spectrum) {
  memset(spectrum, 0, sizeof(Spectrum));
  for (int half = 0; half < 2; half++) {
    double limit = find_calm(pool, half, share), n = count_below(pool, half, limit);

    for (int i = 0; i < GC_BRIGHTNESSES * GC_ACTIVITIES && n > 0; i++) {
      int b = i / GC_ACTIVITIES, a = i % GC_ACTIVITIES;
      /* A normal variable's mean size is sqrt(2 / pi) of its standard deviation. */
      double weight = share_below(pool, b, a, limit) / n / GC_SIZE_UNIT * sqrt(G_PI / 2);

      for (int c = 0; c < 3 && weight > 0; c++)
        add_cell(&(*pool->cells)[b][a], half, c, weight / pool->gains[c][b], spectrum[c]);
    }
  }
}

/* The mean over the frequencies with u + v from @low to @high. */
static double mean_of_band(const double *spectrum, int low, int high) {
  double sum = 0, n = 0;

  FOR_EACH_FREQUENCY (u, v) {
    if (u + v >= low && u + v <= high) {
      sum += spectrum[gc_frequency(u, v)];
      n++;
    }
  }
  return sum / n;
}

/* A brightness that occurs only in textures looks noisier than it is. Noise changes slowly with
 * brightness, so each gain is limited by the others. The darkest and brightest ranges limit less
 * strictly, as a camera's tone curve flattens there. */
static double limit_gain(const double *measured, const double *patches, int b) {
  static const double slack[GC_BRIGHTNESSES] = {2, 1.3, 1, 1, 1, 1, 1, 3};
  double least = measured[b];

  for (int other = 0; other < GC_BRIGHTNESSES; other++)
    if (patches[other] > 0 && other != b)
      least = MIN(least, measured[other] * slack[other] *
                             pow(other < b ? BRIGHTER_STEP : DARKER_STEP, abs(b - other)));
  return least;
}

static int nearest_measured(const double *patches, int b) {
  int nearest = b;

  for (int other = 0; other < GC_BRIGHTNESSES; other++)
    if (patches[other] > 0 && (patches[nearest] == 0 || abs(other - b) < abs(nearest - b)))
      nearest = other;
  return nearest;
}

static void smooth_gains(const double *measured, const double *patches, double *gains) {
  double mean = 0, all = 0;

  for (int b = 0; b < GC_BRIGHTNESSES; b++) {
    gains[b] = limit_gain(measured, patches, nearest_measured(patches, b));
    mean += gains[b] * patches[b];
    all += patches[b];
  }
  for (int b = 0; b < GC_BRIGHTNESSES; b++)
    gains[b] = mean > 0 ? MAX(gains[b] * all / mean, 0.1) : 1;
}

static void estimate_gains(Pool *whole, double all) {
  double patches[GC_BRIGHTNESSES] = {0};
  Gains measured = {{0}};

  for (int b = 0; b < GC_BRIGHTNESSES; b++) {
    Pool pool = {.cells = whole->cells};
    Spectrum spectrum;
    double n = count_patches((*pool.cells)[b]);

    if (n < MAX(MIN_PATCHES, all * MIN_SHARE))
      continue;
    patches[b] = n;
    pool.gains[0][b] = pool.gains[1][b] = pool.gains[2][b] = 1;
    measure_calm(&pool, CALM_SHARE, spectrum);
    measured[0][b] = mean_of_band(spectrum[0], 3, 2 * GC_PATCH);
    measured[1][b] = measured[2][b] =
        mean_of_band(spectrum[1], 2, 2 * GC_PATCH) + mean_of_band(spectrum[2], 2, 2 * GC_PATCH);
  }
  for (int c = 0; c < 3; c++)
    smooth_gains(measured[c], patches, whole->gains[c]);
  for (int b = 0; b < GC_BRIGHTNESSES; b++)
    whole->shifts[b] = 4 * log2(whole->gains[0][b]);
}

/* Noise is the same in busier patches, and texture is not. So a frequency that grows towards the
 * busier patches is partly texture even in the calmest, and its estimate is lowered. */
static void measure_noise(const Pool *pool, Spectrum noise) {
  static const struct {
    double share, powers[3];
  } busier[] = {{3 * CALM_SHARE, {1.5, 2, 2}}, {0.45, {0.5, 0.3, 0.3}}};
  Spectrum calm, other;

  measure_calm(pool, CALM_SHARE, calm);
  memcpy(noise, calm, sizeof calm);
  for (size_t i = 0; i < G_N_ELEMENTS(busier); i++) {
    measure_calm(pool, busier[i].share, other);
    for (int c = 0; c < 3; c++) {
      FOR_EACH_FREQUENCY (u, v) {
        double ratio = mean_of_band(calm[c], u + v - 1, u + v + 1) /
                       (mean_of_band(other[c], u + v - 1, u + v + 1) + 1e-12);

        noise[c][gc_frequency(u, v)] *= pow(MIN(ratio, 1), busier[i].powers[c]);
      }
    }
  }
}

/* Halving the picture doubles each frequency, and halves the noise's coefficient there. */
static void limit_by_finer_scale(double *spectrum, const double *finer) {
  double seen = 0, expected = 0;

  FOR_EACH_FREQUENCY (u, v) {
    if (u <= 3 && u + v >= 2) {
      seen += spectrum[gc_frequency(2 * u, 2 * v)];
      expected += finer[gc_frequency(u, v)] / 2;
    }
  }
  for (int f = 0; f < GC_FREQUENCIES && seen > expected; f++)
    spectrum[f] *= expected / seen;
}

/* The picture's own shading is strongest at the lowest frequencies, even in calm patches. There the
 * noise may grow at most as the power @slope of the wavelength. */
static void limit_slope(double *spectrum, double slope) {
  const double middle = mean_of_band(spectrum, 4, 5), middle_frequency = 3.8, tolerance = 1.2;

  for (int u = 1; u <= 3; u++) {
    for (int v = 0; v <= MIN(u, 3 - u); v++) {
      double *size = &spectrum[gc_frequency(u, v)];

      *size = MIN(*size, tolerance * middle * pow(middle_frequency / hypot(u, v), slope));
    }
  }
  /* A gradient has odd frequencies alone, so it passes for calm. The mean is not measured. */
  double octave = spectrum[gc_frequency(2, 0)] / MAX(spectrum[gc_frequency(4, 0)], 1e-12);
  spectrum[0] = spectrum[1] = MIN(spectrum[1], spectrum[gc_frequency(2, 0)] * MAX(octave, 1));
}

void gc_noise_estimate(const GcNoiseCounts *counts, GcNoise *noise) {
  static const double slopes[GC_SCALES][3] = {{0.4, 1.5, 1.5}, {0.35, 1.5, 1.5}, {0.1, 0.4, 0.4}};
  Spectrum spectra[GC_SCALES];
  Pool pool;

  *noise = (GcNoise){0};
  for (int scale = 0; scale < GC_SCALES; scale++) {
    GcScaleNoise *result = &noise->scales[scale];
    double all = 0;

    pool.cells = &counts->cells[scale];
    for (int b = 0; b < GC_BRIGHTNESSES; b++)
      all += count_patches(counts->cells[scale][b]);
    if (scale == 0 ? all <= (double)counts->drawn : all < MIN_PATCHES)
      return;
    if (scale == 0)
      estimate_gains(&pool, all);
    measure_noise(&pool, spectra[scale]);
    for (int c = 0; c < 3; c++) {
      if (scale > 0)
        limit_by_finer_scale(spectra[scale][c], spectra[scale - 1][c]);
      limit_slope(spectra[scale][c], slopes[scale][c]);
      for (int i = 0; i < GC_PATCH_AREA; i++)
        result->spectrum[c][i] = (float)spectra[scale][c][gc_frequency(i % GC_PATCH, i / GC_PATCH)];
      for (int b = 0; b < GC_BRIGHTNESSES; b++)
        result->gain[c][b] = (float)pool.gains[c][b];
    }
    noise->n_scales++;
  }
}

/* The mean variance of the three channels' frequencies with u + v from @low to @high. */
static double band_variance(const GcScaleNoise *noise, int low, int high) {
  double sum = 0;
  int n = 0;

  for (int i = 0; i < GC_PATCH_AREA; i++) {
    int band = i % GC_PATCH + i / GC_PATCH;

    for (int c = 0; c < 3 && band >= low && band <= high; c++, n++)
      sum += pow(noise->spectrum[c][i], 2);
  }
  return sum / n;
}

/* Noise at low frequencies is harder to tell from the picture, and needs more strength. But where
 * the high frequencies are level, the noise is white, and any excess at low ones is the
 * picture's. */
double gc_noise_strength(const GcNoiseCounts *counts) {
  GcNoise noise;
  const GcScaleNoise *finest = &noise.scales[0];
  double low = 0;

  gc_noise_estimate(counts, &noise);
  double all = band_variance(finest, 0, 2 * GC_PATCH),
         top = band_variance(finest, 10, 2 * GC_PATCH);
  if (all == 0)
    return 0;
  for (int i = 0; i < GC_PATCH_AREA; i++)
    for (int c = 0; c < 3 && i % GC_PATCH < GC_PATCH / 2 && i / GC_PATCH < GC_PATCH / 2; c++)
      low += pow(finest->spectrum[c][i], 2) * 4 / (3 * GC_PATCH_AREA);
  double coloured = sqrt(all) * pow(low / all, 0.35);
  double tilt = band_variance(finest, 5, 8) / MAX(top, 1e-20);
  double whiteness = CLAMP((COLOURED_TILT - tilt) / (COLOURED_TILT - WHITE_TILT), 0, 1);

  return coloured + whiteness * (WHITE_STRENGTH * sqrt(top) - coloured);
}
