#pragma once

#include "engine/parts/points.h"

typedef enum { GC_GREY_WEIGHTED, GC_GREY_LIGHTNESS, GC_GREY_VALUE } GcGreyRule;

typedef struct {
  GcColorSpace space;
  GcGreyRule rule;
  float red, blue;                 /* green has the rest of the weight */
  bool stored_linear, rule_linear; /* the spaces of the layer, and of the rule */
} GcDesaturate;

/* On values in the rule's space. */
GC_INLINE float gc_desaturate(const GcDesaturate *d, float r, float g, float b) {
  float most = MAX(MAX(r, g), b), least = MIN(MIN(r, g), b);

  return d->rule == GC_GREY_WEIGHTED ? g + d->red * (r - g) + d->blue * (b - g)
         : d->rule == GC_GREY_VALUE  ? most
                                     : (most + least) / 2;
}

/* Pixels come and go in the layer's own space, so that greys keep every bit. */
GC_INLINE GcVec gc_desaturate_finish(GcVec stored, float grey) {
  grey = ((stored[0] == stored[1]) & (stored[1] == stored[2])) ? stored[1] : grey;
  return gc_vec(grey, grey, grey, stored[3]);
}

GC_INLINE GcVec gc_make_grey(const GcDesaturate *d, GcMapInput in) {
  GcVec p = gc_to_space(&d->space, in.a, d->stored_linear, d->rule_linear);

  p = gc_splat(gc_desaturate(d, p[0], p[1], p[2]));
  return gc_desaturate_finish(in.a, gc_to_space(&d->space, p, d->rule_linear, d->stored_linear)[0]);
}
GC_POINT(gc_make_grey, GcDesaturate);
