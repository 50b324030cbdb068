/* Deconvolve: the maths of Richardson-Lucy.
 *
 * All four lanes of the premultiplied image are restored, and the colour is their quotient, so what
 * hides under transparent pixels has no part in it. */
#pragma once

#include "engine/parts/convolution.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

/* Added to the colours during the iterations. They multiply, so a black pixel could never change,
 * and divide, which would magnify rounding next to black. `space=stored` has no pedestal: values
 * that sank into it would come back as light that was never there. */
#define GC_PEDESTAL 0.001f
/* A blurred estimate up to this is not divided by. */
#define GC_MIN_BLURRED 1e-20f

typedef struct {
  GcConvolution blur, flipped;
  int iterations;
  int radius; /* of a narrow Gaussian, which goes by planes; else 0 */
  double sigma;
  float pedestal;
} GcDeconvolve;

GC_INLINE GcVec gc_deconvolve_start(const GcDeconvolve *d, GcMapInput in) {
  return gc_premultiply(gc_lift_colors(in.a, d->pedestal));
}
GC_MAP(gc_deconvolve_start, GcDeconvolve);

/* From the image and the blurred estimate. */
GC_INLINE GcVec gc_deconvolve_ratio(const GcDeconvolve *d, GcMapInput in) {
  return gc_divide_above(gc_deconvolve_start(d, in), in.b, GC_MIN_BLURRED);
}
GC_MAP(gc_deconvolve_ratio, GcDeconvolve);

/* From the estimate and the blurred ratio. */
GC_INLINE GcVec gc_deconvolve_update(G_GNUC_UNUSED const GcDeconvolve *d, GcMapInput in) {
  return in.a * in.b;
}
GC_MAP(gc_deconvolve_update, GcDeconvolve);

/* From the image and the last estimate. */
GC_INLINE GcVec gc_deconvolve_finish(const float *pedestal, GcMapInput in) {
  GcVec p = in.b[3] <= 1e-20f ? in.a : in.b * (1 / in.b[3]) - gc_splat(*pedestal);

  /* The estimate stays above 0, but not always above the pedestal. */
  for (int c = 0; c < 3; c++)
    p[c] = p[c] < 0 ? 0 : p[c];
  p[3] = in.a[3];
  return p;
}
GC_MAP(gc_deconvolve_finish, float);

/* A narrow Gaussian takes each whole iteration a tile at a time, so that only the estimate goes
 * through memory, in planes of one channel. */
#define GC_DECONVOLVE_MAX_RADIUS 8

/* The border rule is applied once, as the planes are filled: a mirrored or repeated picture stays
 * so, and 0 stays 0. Beyond the planes their edges repeat, which is the rule `extend`. */
typedef struct {
  GcRect area; /* in the layer's coordinates */
  int n_colors;
  bool with_alpha; /* in one more plane */
  float pedestal;
  int pitch;
  size_t size;
  /* The observed picture is also the first estimate. */
  float *observed, *estimate, *next;
  float *estimates[2];
} GcDeconvolvePlanes;

/* How far away a pixel can change a result in @iterations. */
int gc_deconvolve_reach(const GcDeconvolve *d, int iterations);

GcDeconvolvePlanes gc_deconvolve_planes(GcRun *run, const GcStage *stage, GcRect rect);

/* Swaps the planes for iteration @index, and returns the region of them that @rect needs. */
GcRect gc_deconvolve_advance(GcDeconvolvePlanes *planes, const GcDeconvolve *d, GcRect rect,
                             int index);

GC_INLINE size_t gc_deconvolve_index(const GcDeconvolvePlanes *planes, int x, int y) {
  return (size_t)(y - planes->area.y) * (size_t)planes->pitch + (size_t)(x - planes->area.x);
}

/* Beyond a transparent border there is nothing, even if @in has no alpha. */
GC_INLINE void gc_deconvolve_observe(const GcDeconvolvePlanes *planes, const GcView *in,
                                     GcBorder border, int x, int y, GcVec pixel) {
  bool inside = (unsigned)x < (unsigned)in->width && (unsigned)y < (unsigned)in->height;
  GcVec p = inside || border != GC_BORDER_TRANSPARENT
                ? gc_premultiply(gc_lift_colors(pixel, planes->pedestal))
                : gc_splat(0);
  float *to = planes->observed + gc_deconvolve_index(planes, x, y);

  for (int c = 0; c < 3; c++)
    if (c < planes->n_colors)
      to[(size_t)c * planes->size] = p[c];
  if (planes->with_alpha)
    to[(size_t)planes->n_colors * planes->size] = p[3];
}

/* After the last iteration. */
GC_INLINE GcVec gc_deconvolve_result(const GcDeconvolvePlanes *planes, int x, int y, GcVec pixel) {
  const float *from = planes->next + gc_deconvolve_index(planes, x, y);
  size_t step = planes->n_colors > 1 ? planes->size : 0;
  float alpha = planes->with_alpha ? from[(size_t)planes->n_colors * planes->size] : 1;
  GcMapInput in = {pixel, gc_vec(from[0], from[step], from[2 * step], alpha), pixel, 0, 0, NULL};

  return gc_deconvolve_finish(&planes->pedestal, in);
}

void gc_cpu_deconvolve_by_planes(GcRun *run, const GcStage *stage, const GcView *in,
                                 const GcView *out, GcRect rect);

/* For any kernel, on either back end. */
void gc_deconvolve_by_parts(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                            GcRect rect);

G_END_DECLS
