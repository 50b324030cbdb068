/* Lens blur: the maths. It is a convolution with the aperture. To make
 * highlights bloom, each pixel is weighted by its brightness first, and the weights are divided out
 * afterwards. */
#pragma once

#include "engine/parts/convolution.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef struct {
  GcConvolution aperture;
  GcColorSpace space;
  float stops;   /* white weighs 1, which is 2^stops times black's weight */
  float darkest; /* black's weight */
  bool has_alpha;
  bool excess; /* which plane gc_lens_weigh() makes */
} GcLensBlur;

/* The weighted colours, with the weight times alpha in the fourth lane. With `excess`, or without
 * alpha, that lane holds the weight's excess over black's instead, because every plane is 0 beyond
 * a transparent border. */
GC_INLINE GcVec gc_lens_weigh(const GcLensBlur *l, GcMapInput in) {
  float brightness = in.a[3] == 0 ? 0 : gc_saturate(gc_luma(&l->space, in.a));
  float weight = gc_exp2(l->stops * (brightness - 1));
  GcVec p = gc_premultiply(in.a) * weight;

  if (l->excess || !l->has_alpha)
    p[3] = weight - l->darkest;
  return p;
}
GC_MAP(gc_lens_weigh, GcLensBlur);

/* From the image and the two planes, convolved. */
GC_INLINE GcVec gc_lens_divide(const GcLensBlur *l, GcMapInput in) {
  float weight = in.c[3] + l->darkest, covered = l->has_alpha ? in.b[3] : weight;
  GcVec p = covered == 0 ? in.a : in.b * (1 / covered);

  p[3] = covered / weight;
  return p;
}
GC_MAP(gc_lens_divide, GcLensBlur);

G_END_DECLS
