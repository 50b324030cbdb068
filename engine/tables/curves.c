#include "engine/tables/curves.h"

enum { LAST = GC_CURVE_LENGTH - 1 };

static int sample_at(double x) {
  return (int)(x * LAST + 0.5);
}

/* A third of what the line between two points rises over @run. */
static double handle_rise(const double *from, const double *to, double run) {
  return (to[1] - from[1]) / (to[0] - from[0]) * run / 3;
}

/* Plots a cubic from point @i to the next. At an inner point the tangent is parallel to the line
 * between the two neighbours. At an end the curvature is 0. */
static void plot_segment(float *samples, const double *points, size_t n, size_t i) {
  const double *from = points + 2 * i, *to = from + 2, run = to[0] - from[0];
  const gboolean first = i == 0, last = i + 2 == n;
  double leaving = from[1] + (to[1] - from[1]) / 3, arriving = to[1] - (to[1] - from[1]) / 3;

  if (run < 1e-6)
    return;
  if (!first)
    leaving = from[1] + handle_rise(from - 2, to, run);
  if (!last)
    arriving = to[1] - handle_rise(from, to + 2, run);
  if (first && !last)
    leaving = (from[1] + arriving) / 2;
  if (last && !first)
    arriving = (leaving + to[1]) / 2;
  for (int k = 0; k <= sample_at(run) && sample_at(from[0]) + k <= LAST; k++) {
    double t = k / (run * LAST), s = 1 - t;
    double y = s * s * (s * from[1] + 3 * t * leaving) + t * t * (3 * s * arriving + t * to[1]);

    samples[sample_at(from[0]) + k] = (float)CLAMP(y, 0, 1);
  }
}

void gc_curves_plot(GcCurves *curves, int curve, const double *points, int n) {
  float *samples = curves->samples[curve];
  const size_t count = (size_t)n;

  if (n == 0)
    return;
  for (int i = 0; i <= LAST; i++)
    samples[i] = (float)points[i < sample_at(points[0]) ? 1 : 2 * n - 1];
  for (size_t i = 0; i + 1 < count; i++)
    plot_segment(samples, points, count, i);
  for (size_t i = 0; i < count; i++)
    samples[sample_at(points[2 * i])] = (float)points[2 * i + 1];
  gc_curves_update_bent(curves, curve);
}

/* GIMP's older files give a sample to six decimals. */
void gc_curves_update_bent(GcCurves *curves, int curve) {
  for (int i = 0; i <= LAST; i++)
    if (fabs(curves->samples[curve][i] - (double)i / LAST) > 1e-6)
      curves->bent |= 1u << curve;
}
