#include "engine/base/space.h"

#include <math.h>

typedef struct {
  double gamma, offset, slope, knee;
} Curve;

double gc_curve_position(int i) {
  return (i + 1.0) / GC_CURVE_SAMPLES;
}

static bool fits(Curve curve, double light[GC_CURVE_SAMPLES][3], double error) {
  for (int i = 0; i < GC_CURVE_SAMPLES; i++) {
    double v = gc_curve_position(i);
    double wanted = v > curve.knee ? pow((v + curve.offset) / (1 + curve.offset), curve.gamma)
                                   : v / curve.slope;

    for (int c = 0; c < 3; c++)
      if (!(fabs(light[i][c] - wanted) <= error))
        return false;
  }
  return true;
}

static GcColorSpace make_space(Curve curve, const double luminance[3]) {
  /* An imaginary primary has a negative luminance, which the engine's weights cannot hold. */
  double red = fmax(luminance[0], 0), green = fmax(luminance[1], 0), blue = fmax(luminance[2], 0);
  double sum = red + green + blue;
  uint32_t luma[3] = {GC_SRGB.luma[0], 0, GC_SRGB.luma[2]};

  if (sum > 0 && isfinite(sum)) {
    luma[0] = (uint32_t)(red / sum * GC_LUMA_UNIT);
    luma[2] = (uint32_t)(blue / sum * GC_LUMA_UNIT);
  }
  luma[1] = GC_LUMA_UNIT - luma[0] - luma[2];
  return GC_COLOR_SPACE((float)curve.gamma, (float)curve.offset, (float)curve.slope,
                        (float)curve.knee, luma[0], luma[1], luma[2]);
}

bool gc_color_space_fit(double light[GC_CURVE_SAMPLES][3], const double luminance[3], double error,
                        GcColorSpace *space) {
  /* The curves of sRGB, of BT.709 and BT.2020, of L* as in eciRGB, and of ROMM RGB. */
  static const Curve standards[] = {{2.4, 0.055, 12.92, 0.04045},
                                    {1 / 0.45, 0.0992968, 4.5, 0.0812429},
                                    {3, 0.16, 24389.0 / 2700, 0.08},
                                    {1.8, 0, 16, 1.0 / 32}};
  double gamma = log(light[GC_CURVE_SAMPLES / 2 - 1][1]) / log(0.5);
  Curve curve = {.gamma = gamma >= 0.2 && gamma <= 5 ? gamma : 1, .slope = 1};

  if (fits(standards[0], light, error))
    curve = standards[0];
  for (size_t i = 1; i < sizeof standards / sizeof *standards && !fits(curve, light, error); i++)
    if (fits(standards[i], light, error))
      curve = standards[i];
  *space = make_space(curve, luminance);
  return fits(curve, light, error);
}

static double determinant(const double *a, const double *b, const double *c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* By Cramer's rule. */
double gc_primaries_mix(double from[3][3], double to[3][3], double matrix[3][3]) {
  const double volume = determinant(to[0], to[1], to[2]);

  for (int row = 0; row < 3 && volume != 0; row++)
    for (int c = 0; c < 3; c++)
      matrix[row][c] = determinant(from[c], to[(row + 1) % 3], to[(row + 2) % 3]) / volume;
  return volume;
}

/* Primaries that span no space leave the gamut sRGB's. */
void gc_color_space_set_gamut(GcColorSpace *space, double own[3][3], double srgb[3][3]) {
  double matrix[3][3] = {{0}};
  const double volume = gc_primaries_mix(srgb, own, matrix);

  for (int c = 0; c < 3 && fabs(volume) > 1e-3; c++) {
    for (int side = 0; side < 2; side++) {
      const int primary = 2 * side;
      const double gain = matrix[c][primary] - (c == primary);

      /* Less than that is the rounding of a profile's numbers. */
      space->gamut[c][side] = fabs(gain) > 5e-4 && fabs(gain) < 100 ? (float)gain : 0;
    }
  }
}
