/* The constants were fitted to the best strength for the simulated cameras of training/. Among fits
 * that were about as good, real photographs and the tests' cameras chose. None comes from a paper.
 */
#include "engine/filters/denoise/denoise-estimate.h"

/* Shares of the patches, from the calmest up. More steady an estimate, but let texture in. */
#define CALM 0.04
#define ORDINARY 0.4
/* In a small picture, the calm share has this many patches if it can. */
#define CALM_PATCHES 48
/* The tilt is the middle frequencies' variance over the highest frequencies'. Noise counts as white
 * up to the first tilt, and from the second as that of a camera that smooths and compresses. */
#define WHITE_TILT 1.3
#define CAMERA_TILT 6.0

/* The frequencies whose u + v lies in a range. */
typedef struct {
  int low, high;
} Band;

static const Band middle = {4, 7}, top = {8, 2 * GC_PATCH};

static double count_patches(const GcNoiseCell *cells, int half) {
  double n = 0;

  for (int a = 0; a < GC_ACTIVITIES; a++)
    n += (double)cells[a].patches[half];
  return n;
}

/* The standard deviation of one coefficient in the calmest @share of the patches. */
static double measure_frequency(const GcNoiseCell *cells, double share, int c, int u, int v) {
  const int half = (u + v) % 2;
  const double all = count_patches(cells, half);
  const double wanted = MIN(share * MAX(all, CALM_PATCHES / CALM), all / 2);
  double sum = 0, left = wanted;

  for (const GcNoiseCell *cell = cells; cell < cells + GC_ACTIVITIES && left > 0; cell++) {
    const double n = (double)cell->patches[half];

    sum += (double)cell->sizes[c][gc_frequency(u, v)] * MIN(left / MAX(n, 1), 1);
    left -= n;
  }
  /* A normal variable's mean size is sqrt(2 / pi) of its standard deviation. */
  return sum / wanted / (u == v ? 1 : 2) / GC_SIZE_UNIT * sqrt(G_PI / 2);
}

/* The standard deviation of the white noise that would have as much in @band at @scale. */
static double measure(const GcNoiseCounts *counts, int scale, double share, Band band) {
  double sum = 0;
  int n = 0;

  for (int u = 1; u < GC_PATCH; u++)
    for (int v = MAX(band.low - u, 0); v <= MIN(band.high - u, u); v++)
      for (int c = 0; c < 3; c++, n++)
        sum += pow(measure_frequency(counts->cells[scale], share, c, u, v), 2);
  return sqrt(sum / n + 1e-12) * (1 << scale);
}

bool gc_noise_is_present(const GcNoiseCounts *counts) {
  return count_patches(counts->cells[0], 0) > (double)counts->drawn;
}

bool gc_noise_has_colour(const GcNoiseCounts *counts) {
  for (const GcNoiseCell *cell = counts->cells[0]; cell < counts->cells[0] + GC_ACTIVITIES; cell++)
    for (int f = 0; f < GC_FREQUENCIES; f++)
      if (cell->sizes[1][f] || cell->sizes[2][f])
        return true;
  return false;
}

double gc_noise_strength(const GcNoiseCounts *counts) {
  if (!gc_noise_is_present(counts))
    return 0;

  /* Strong white noise is best left a little, as more averaging would cost more detail. */
  const double sigma = measure(counts, 0, CALM, middle);
  const double white = 1.05 * sigma * pow(MAX(sigma, 0.02) / 0.04, -0.07);

  if (count_patches(counts->cells[1], 0) < CALM_PATCHES)
    return white;

  /* A camera's noise is coarse, so it is measured at half the size. Its calmest patches are those
   * that it has smoothed most, so ordinary ones count too. */
  const double camera =
      1.2 * sqrt(measure(counts, 1, CALM, middle) * measure(counts, 1, ORDINARY, top));
  const double tilt = pow(sigma / measure(counts, 0, CALM, top), 2);
  const double share = log(tilt / WHITE_TILT) / log(CAMERA_TILT / WHITE_TILT);

  return white * pow(camera / white, CLAMP(share, 0, 1));
}
