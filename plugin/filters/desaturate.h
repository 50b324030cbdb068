/* Desaturate: the maths. */
#pragma once

#include "engine/pixel.h"

typedef enum { GC_GREY_WEIGHTED, GC_GREY_LIGHTNESS, GC_GREY_VALUE } GcGreyRule;

typedef struct {
  GcColorSpace space;
  GcGreyRule rule;
  float red, blue; /* green has the rest of the weight */
  bool decode;     /* the rule wants linear light and the pixels are perceptual... */
  bool encode;     /* ...or the reverse */
} GcDesaturate;

/* Takes and gives values in the layer's own space, so that greys come back bit for bit. */
GC_INLINE float gc_desaturate(const GcDesaturate *d, float r, float g, float b) {
  float x = r, y = g, z = b;

  if (d->decode) {
    x = gc_decode(&d->space, r);
    y = gc_decode(&d->space, g);
    z = gc_decode(&d->space, b);
  } else if (d->encode) {
    x = gc_encode(&d->space, r);
    y = gc_encode(&d->space, g);
    z = gc_encode(&d->space, b);
  }
  float most = MAX(MAX(x, y), z), least = MIN(MIN(x, y), z);
  float grey = d->rule == GC_GREY_WEIGHTED ? y + d->red * (x - y) + d->blue * (z - y)
               : d->rule == GC_GREY_VALUE  ? most
                                           : (most + least) / 2;

  if (d->decode)
    grey = gc_encode(&d->space, grey);
  else if (d->encode)
    grey = gc_decode(&d->space, grey);
  return ((r == g) & (g == b)) ? g : grey;
}
