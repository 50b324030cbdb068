/* Morphology: the maths. It compares keys, which are a sample's bits in an order that integers
 * have, so that it is exact at any depth. With every key inverted, an erosion is a dilation. */
#pragma once

#include "engine/filters/rank/median.h"

G_BEGIN_DECLS

typedef enum { GC_PLAIN, GC_OTHER_MINUS, GC_MINUS_OTHER } GcDifference;

/* One erosion or dilation. */
typedef struct {
  int radius;
  bool square;
  const int *extent; /* the window's half height, 0 to `radius` columns from its middle */
  GcBorder border;
  bool dilate;
  GcView in, out;
  GcRect rect;
  /* The result may be subtracted from @other, a view like @in, or @other from the result. */
  GcDifference difference;
  GcView other;
  bool linear; /* the space of that difference */
} GcErosion;

GC_INLINE uint64_t gc_max_key(GcType type) {
  return UINT64_MAX >> (64 - 8 * gc_type_bytes(type));
}

/* A sample that is hidden or not a number is ignored, and stays as it is. */
GC_INLINE bool gc_erosion_skips(GcType type, const GcFormat *format, const char *pixel, int c) {
  return (format->alpha && gc_load_sample(type, pixel, (size_t)format->channels - 1) == 0) ||
         (type >= GC_HALF && isnan(gc_load_sample(type, pixel, (size_t)c)));
}

/* @pixel is NULL beyond a transparent border. */
GC_INLINE uint64_t gc_erosion_key(GcType type, const GcFormat *format, bool dilate,
                                  const char *pixel, int c) {
  if (pixel ? gc_erosion_skips(type, format, pixel, c) : format->alpha)
    return gc_max_key(type);
  return gc_median_key(type, format, pixel, c) ^ (dilate ? gc_max_key(type) : 0);
}

/* @a - @b, as samples' bits. Integers stop at 0. */
GC_INLINE uint64_t gc_erosion_subtract(GcType type, uint64_t a, uint64_t b) {
  double wide[2];

  if (type < GC_HALF)
    return a > b ? a - b : 0;
  if (type == GC_HALF)
    return gc_float_to_half(gc_half_to_float((uint32_t)a) - gc_half_to_float((uint32_t)b));
  if (type == GC_FLOAT)
    return gc_float_bits(gc_bits_float((uint32_t)a) - gc_bits_float((uint32_t)b));
  memcpy(&wide[0], &a, sizeof a);
  memcpy(&wide[1], &b, sizeof b);
  wide[0] -= wide[1];
  memcpy(&a, &wide[0], sizeof a);
  return a;
}

GC_INLINE float gc_erosion_convert(const GcColorSpace *space, float v, bool from_linear,
                                   bool to_linear) {
  return from_linear == to_linear ? v : to_linear ? gc_decode(space, v) : gc_encode(space, v);
}

/* Writes the pixel whose window has these least @keys, one for each colour. */
GC_INLINE void gc_erosion_put(const GcErosion *e, GcType type, int x, int y,
                              const uint64_t keys[3]) {
  const GcFormat *from = &e->in.format, *to = &e->out.format;
  const bool linear = e->difference ? e->linear : from->linear;
  const bool same = type == to->type && from->linear == to->linear && linear == from->linear;
  const char *own = gc_view_at(&e->in, x, y),
             *other = e->difference ? gc_view_at(&e->other, x, y) : own;
  const size_t last = (size_t)from->channels - 1;
  char *result = gc_view_at(&e->out, x, y);

  for (size_t c = 0; c < 3; c++) {
    if (c > 0 && gc_is_grey(from))
      break;
    uint64_t a = gc_median_flip(type, keys[c] ^ (e->dilate ? gc_max_key(type) : 0), false);
    uint64_t b = gc_load_bits(type, other, c);

    a = gc_erosion_skips(type, from, own, (int)c) ? gc_load_bits(type, own, c) : a;
    if (same) {
      gc_store_bits(type, result, c,
                    !e->difference                    ? a
                    : e->difference == GC_OTHER_MINUS ? gc_erosion_subtract(type, b, a)
                                                      : gc_erosion_subtract(type, a, b));
      continue;
    }
    float v = gc_erosion_convert(&from->space, gc_bits_value(type, a), from->linear, linear);
    float w = gc_erosion_convert(&from->space, gc_bits_value(type, b), from->linear, linear);

    v = !e->difference ? v : e->difference == GC_OTHER_MINUS ? w - v : v - w;
    gc_store_sample(to->type, result, c, gc_erosion_convert(&from->space, v, linear, to->linear));
  }
  if (from->alpha && type == to->type)
    gc_store_bits(type, result, last, gc_load_bits(type, own, last));
  else if (to->channels % 2 == 0)
    gc_store_sample(to->type, result, (size_t)to->channels - 1,
                    from->alpha ? gc_load_sample(type, own, last) : 1);
}

typedef void (*GcErode)(GcRun *run, const GcErosion *erosion);

void gc_cpu_erode(GcRun *run, const GcErosion *erosion);

void gc_morphology_apply(GcRun *run, GcErode erode, const GcStage *stage, const GcView *in,
                         const GcView *out, GcRect rect);

G_END_DECLS
