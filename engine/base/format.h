/* How pixels are stored. Plain data, which C and CUDA both compile. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GC_INLINE static __host__ __device__ __forceinline__
#else
#define GC_INLINE static inline __attribute__((always_inline))
#endif

typedef enum { GC_U8, GC_U16, GC_U32, GC_HALF, GC_FLOAT, GC_DOUBLE, GC_N_TYPES } GcType;

/* The tone curve, the luminance weights and the gamut of a colour space. A perceptual value v
 * stands for the light v / slope up to knee, and ((v + offset) / (1 + offset)) ^ gamma above it. */
typedef struct {
  float gamma, offset, slope, knee;
  float over_gamma, over_scale, over_slope; /* 1 / gamma, 1 / (1 + offset) and 1 / slope */
  uint32_t luma[3];                         /* in units of 1 / GC_LUMA_UNIT, which is their sum */
  /* In linear light, what each colour gains from sRGB's red and blue beyond its green. */
  float gamut[3][2];
} GcColorSpace;

#define GC_LUMA_UNIT 100000000u

#define GC_COLOR_SPACE(gamma, offset, slope, knee, red, green, blue)                               \
  ((GcColorSpace){gamma,                                                                           \
                  offset,                                                                          \
                  slope,                                                                           \
                  knee,                                                                            \
                  1 / (gamma),                                                                     \
                  1 / (1 + (offset)),                                                              \
                  1 / (slope),                                                                     \
                  {red, green, blue},                                                              \
                  {{0}}})

/* sRGB as GIMP 2.10 has it. The weights are adapted to D50, so they are not those of Rec. 709. */
#define GC_SRGB GC_COLOR_SPACE(2.4f, 0.055f, 12.92f, 0.04045f, 22248840, 71690369, 6060791)

/* Measured data have no tone curve, so their linear and perceptual values are the same numbers. */
#define GC_MEASURED GC_COLOR_SPACE(1.f, 0.f, 1.f, FLT_MAX, 22248840, 71690369, 6060791)

typedef struct {
  GcType type;
  int channels; /* samples in a pixel: Y, YA, RGB or RGBA */
  bool alpha;   /* false with 4 channels: RGB, padded */
  bool linear;  /* linear light, not perceptual values */
  GcColorSpace space;
  /* For numbers that were converted from a file's own. */
  float levels;   /* how many of the file's levels lie between 0 and 1; 0 leaves that to the type */
  bool is_signed; /* they were integers with a sign, and run from -1 to 1 */
} GcFormat;

static inline bool gc_is_measured(const GcFormat *format) {
  return format->space.knee == FLT_MAX;
}

GC_INLINE int gc_type_bytes(GcType type) {
  return type == GC_U8 ? 1 : type == GC_U16 || type == GC_HALF ? 2 : type == GC_DOUBLE ? 8 : 4;
}

/* The stored number that stands for 1. */
static inline double gc_type_white(GcType type) {
  return type == GC_U8 ? 255 : type == GC_U16 ? 65535 : type == GC_U32 ? UINT32_MAX : 1;
}

/* A photograph in floats counts as one of 8 bits. */
static inline double gc_format_levels(const GcFormat *format) {
  return format->levels > 0       ? format->levels
         : format->type < GC_HALF ? gc_type_white(format->type)
                                  : 255;
}

GC_INLINE size_t gc_pixel_bytes(const GcFormat *format) {
  return (size_t)gc_type_bytes(format->type) * (size_t)format->channels;
}

static inline bool gc_format_equal(const GcFormat *a, const GcFormat *b) {
  const GcColorSpace *s = &a->space, *t = &b->space;

  for (int c = 0; c < 3; c++)
    if (s->gamut[c][0] != t->gamut[c][0] || s->gamut[c][1] != t->gamut[c][1])
      return false;
  return a->type == b->type && a->channels == b->channels && a->alpha == b->alpha &&
         a->linear == b->linear && a->levels == b->levels && a->is_signed == b->is_signed &&
         s->gamma == t->gamma && s->offset == t->offset && s->slope == t->slope &&
         s->knee == t->knee && s->luma[0] == t->luma[0] && s->luma[1] == t->luma[1];
}

static inline GcFormat gc_format_with_alpha(GcFormat format) {
  format.channels += format.channels % 2;
  format.alpha = true;
  return format;
}

GC_INLINE bool gc_is_grey(const GcFormat *format) {
  return format->channels < 3;
}
