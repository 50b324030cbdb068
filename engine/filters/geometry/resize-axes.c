#include "engine/filters/geometry/resize.h"

#include <complex.h>

/* sinc(x) sinc(x / 3), with the first sine from the second, @s. */
static double lanczos3(double x, double s) {
  const double angle = G_PI * x / 3;

  return fabs(x) < 1e-5 ? 1 : s * s * (3 - 4 * s * s) / (3 * angle * angle);
}

/* The kernel at @x output pixels from its middle, or input pixels if those are larger. @sine is
 * that of pi x / 3. */
static double weigh(GcResizeMethod method, double x, double sine) {
  double d = fabs(x);

  if (method == GC_LANCZOS3)
    return d < 3 ? lanczos3(d, sine) : 0;
  if (method == GC_MITCHELL)
    return d < 1   ? ((21 * d - 36) * d * d + 16) / 18
           : d < 2 ? (((36 - 7 * d) * d - 60) * d + 32) / 18
                   : 0;
  return 1;
}

/* The part of a tent of area 1, from -1 to 1, that lies below @x. */
static double tent_below(double x) {
  const double rest = 1 - MIN(fabs(x), 1);

  return x < 0 ? rest * rest / 2 : 1 - rest * rest / 2;
}

/* An input pixel's share in an output pixel that lies @distance away and is @step wide. The input
 * pixel is a square when shrinking, and a tent when enlarging, so that no steps show. */
static double share_area(double distance, double step) {
  const double low = distance - step / 2, high = distance + step / 2;

  return step >= 1 ? CLAMP(high, -0.5, 0.5) - CLAMP(low, -0.5, 0.5)
                   : tent_below(high) - tent_below(low);
}

/* Whether the step asks for linear light, and its kernel has negative lobes. */
static bool is_limited(const GcStage *stage, GcResizeMethod method) {
  return method <= GC_MITCHELL && gc_step_works_in_linear(stage->step, FALSE);
}

/* The pixels of @reach within @radius of @centre. */
static GcReach find_core(GcReach reach, double centre, double radius) {
  const int end = reach.first + reach.count;
  const int first = CLAMP((int)(centre - radius + 0.5 + 1e-6), reach.first, end - 1);

  return (GcReach){first, CLAMP((int)(centre + radius + 0.5 - 1e-6) - first, 1, end - first)};
}

static GcAxis make_axis(GcStage *stage, GcResizeMethod method, GcWindow window, int inputs,
                        int size) {
  static const double radii[] = {
      [GC_LANCZOS3] = 3, [GC_MITCHELL] = 2, [GC_BOX] = 0.5, [GC_NEAREST] = 0};
  const double step = window.length / size, widening = MAX(step, 1);
  const double radius =
      method == GC_AREA ? step / 2 + (step >= 1 ? 0.5 : 1) : radii[method] * widening;
  const int taps = MIN((int)ceil(2 * radius) + 1, inputs);
  GcReach *reaches = gc_stage_alloc(stage, (size_t)size * sizeof *reaches);
  GcReach *cores =
      is_limited(stage, method) ? gc_stage_alloc(stage, (size_t)size * sizeof *cores) : NULL;
  float *weights = method == GC_NEAREST
                       ? NULL
                       : gc_stage_alloc(stage, (size_t)size * (size_t)taps * sizeof(float));
  g_autofree double *unscaled = g_new(double, taps);
  /* A sine for each weight would take longer than the card takes for the picture. */
  const double complex turn = cexp(I * G_PI / 3 / widening);

  for (int i = 0; i < size; i++) {
    const double centre = window.start + (i + 0.5) * window.length / size;
    const int first = CLAMP((int)(weights ? centre - radius + 0.5 : centre), 0, inputs - 1);
    const int count = CLAMP((int)(centre + radius + 0.5) - first, 1, MIN(taps, inputs - first));
    double complex phase = cexp(I * G_PI / 3 * (first + 0.5 - centre) / widening);
    double sum = 0;

    reaches[i] = (GcReach){first, count};
    if (cores)
      cores[i] = find_core(reaches[i], centre, widening);
    for (int k = 0; weights && k < count; k++, phase *= turn) {
      const double distance = first + k + 0.5 - centre;

      sum += unscaled[k] = method == GC_AREA ? share_area(distance, step)
                                             : weigh(method, distance / widening, cimag(phase));
    }
    for (int k = 0; weights && k < count; k++)
      weights[(size_t)i * (size_t)taps + (size_t)k] = (float)(unscaled[k] / sum);
  }
  return (GcAxis){size, taps, step, reaches, weights, cores};
}

void gc_resize_prepare(GcStage *stage, GcResizeMethod method, GcWindow x_window, GcWindow y_window,
                       int width, int height) {
  gboolean only_moves = x_window.length == width && y_window.length == height &&
                        x_window.start == floor(x_window.start) &&
                        y_window.start == floor(y_window.start);

  method = only_moves ? GC_NEAREST : method;
  /* A limit would add to a star's total. */
  if (is_limited(stage, method) && gc_is_measured(&stage->input))
    method = GC_AREA;
  if (!stage->only_sizes)
    *gc_stage_new_state(stage, GcResize) =
        (GcResize){make_axis(stage, method, x_window, stage->width, width),
                   make_axis(stage, method, y_window, stage->height, height)};
  stage->windows[0] = x_window;
  stage->windows[1] = y_window;
  stage->out_width = width;
  stage->out_height = height;
  stage->idle = only_moves && width == stage->width && height == stage->height;
  if (method == GC_NEAREST)
    stage->linear = stage->input.linear;
}

GcRect gc_resize_needs(const GcStage *stage, GcRect rect) {
  return gc_resize_reach(stage->state, rect);
}
