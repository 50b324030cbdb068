/* A true Gaussian blur, whose cost does not grow with sigma.
 *
 * Up to sigma 10 it is a separable convolution. Above that the image is shrunk by a cubic B-spline,
 * blurred, and expanded by the same spline. Unlike a recursive filter, this has no negative weights
 * and a finite reach, so alpha edges stay clean, a NaN stays local and bands show no seams. */
#pragma once

#include "engine/parts/convolution.h"

G_BEGIN_DECLS

typedef struct {
  GcConvolution convolution; /* at the small scale, if there is one */
  GcWeighting weighting;
  int factor_x, factor_y; /* pixels to a cell of the small image */
  int margin_x, margin_y;
} GcGaussian;

void gc_gaussian_init(GcGaussian *gaussian, GcStage *stage, double sigma_x, double sigma_y,
                      GcWeighting weighting);
void gc_gaussian_run(GcRun *run, const GcGaussian *gaussian, const GcView *in, const GcView *out,
                     GcRect rect);

/* The entry point, on either back end, of a filter whose state is a GcGaussian. */
void gc_gaussian_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                       GcRect rect);

/* One change of scale along one axis. The small image is a plane of its own, whose cell j stands at
 * the pixel (first + j) * factor. Cells are anchored to the layer, not to the band. */
struct GcResampling {
  bool shrink, vertical;
  int factor, first;
  /* The first pass (the vertical shrink) reads by `weighting`. The last pass (the vertical
   * expansion) finishes by `weighting` and `source`. */
  GcWeighting weighting;
  GcView source;
};

/* The weights of four cells for a pixel @t of the way from the second cell to the third. */
GC_INLINE GcVec gc_spline(float t) {
  float u = 1 - t;

  return gc_vec(u * u * u, (3 * t - 6) * t * t + 4, (3 * u - 6) * u * u + 4, t * t * t) * (1.f / 6);
}

/* A cell of a horizontal shrink, from a plane. */
GC_INLINE GcVec gc_shrink_x(const GcResampling *r, const GcView *in, int cell, int y) {
  GcReading reading = {r->weighting.reading.border, in->format.linear, false};
  int centre = (r->first + cell) * r->factor;
  GcVec sum = gc_splat(0);

  if (r->factor == 1)
    return gc_read(in, reading, centre, y);
  for (int i = 0; i < r->factor; i++) {
    GcVec weights = gc_spline((float)i / (float)r->factor);

    for (int k = 0; k < 4; k++) {
      int x = gc_border_index(reading.border, centre + (1 - k) * r->factor + i, in->width);

      if (x >= 0)
        sum = sum + *gc_plane_at(in, x, y) * weights[k];
    }
  }
  return sum * (1 / (float)r->factor);
}

/* The pixel at @position on the axis, from cells that lie @stride GcVecs apart from @cells on. */
GC_INLINE GcVec gc_expand(const GcResampling *r, const GcVec *cells, size_t stride, int position) {
  const GcVec *near = cells + (size_t)(position / r->factor - r->first) * stride;

  if (r->factor == 1)
    return *near;
  GcVec weights = gc_spline((float)(position % r->factor) / (float)r->factor);
  return *(near - stride) * weights[0] + *near * weights[1] + near[stride] * weights[2] +
         near[2 * stride] * weights[3];
}

G_END_DECLS
