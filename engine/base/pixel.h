/* One pixel: loading, storing, the tone curve and the border rules. C and CUDA both compile this,
 * so the two back ends cannot drift apart. */
#pragma once

#include "engine/base/format.h"
#include "engine/base/geometry.h"

#include <math.h>
#include <string.h>

/* Red, green, blue and alpha. A grey pixel has its grey in all three colours. */
#ifdef __CUDACC__
#include "engine/base/vec.cuh"
#else
typedef float GcVec __attribute__((vector_size(16)));
typedef int32_t GcVecBits __attribute__((vector_size(16)));

GC_INLINE GcVec gc_vec(float r, float g, float b, float a) {
  return (GcVec){r, g, b, a};
}

/* @v in the lanes where @distance is within @limit of 0, and 0 in the others. */
GC_INLINE GcVec gc_where_near(GcVec distance, float limit, GcVec v) {
  return (GcVec)((GcVecBits)v & ((GcVec)((GcVecBits)distance & 0x7fffffff) <= limit));
}

/* Adds @lift to the colours, of which a negative one counts as 0. */
GC_INLINE GcVec gc_lift_colors(GcVec p, float lift) {
  return (GcVec)((GcVecBits)p & ~(p < gc_vec(0, 0, 0, -INFINITY))) + gc_vec(lift, lift, lift, 0);
}

/* @a / @b, and 0 in the lanes where @a is 0 or @b is at most @least. */
GC_INLINE GcVec gc_divide_above(GcVec a, GcVec b, float least) {
  return (GcVec)((GcVecBits)(a / b) & ~((a == 0) | (b <= least)));
}
#endif

/* Bits of a channel mask. */
#define GC_ALL_COLORS 7u
#define GC_ALPHA_TOO 8u

GC_INLINE GcVec gc_splat(float v) {
  return gc_vec(v, v, v, v);
}

GC_INLINE uint32_t gc_float_bits(float v) {
  uint32_t bits;

  memcpy(&bits, &v, sizeof bits);
  return bits;
}

GC_INLINE float gc_bits_float(uint32_t bits) {
  float v;

  memcpy(&v, &bits, sizeof v);
  return v;
}

GC_INLINE bool gc_is_finite(float v) {
  return (gc_float_bits(v) & 0x7f800000u) != 0x7f800000u;
}

/* Clamps to 0..1. NaN becomes 0. */
GC_INLINE float gc_saturate(float v) {
#ifdef __CUDA_ARCH__
  return __saturatef(v);
#else
  v = v > 0 ? v : 0;
  return v < 1 ? v : 1;
#endif
}

/* The host's versions have no branches and no calls, so that loops over them are vectorised. */
GC_INLINE float gc_exp2(float y) {
#ifdef __CUDA_ARCH__
  float result;

  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(y));
  return result;
#else
  const float shifter = 12582912.f; /* 1.5 * 2^23: adding it rounds to an integer */

  y = y > -127.f ? y : -127.f;
  y = y < 128.f ? y : 128.f;
  float whole = y + shifter;
  float f = (y - (whole - shifter)) * (float)M_LN2;
  float series =
      1 +
      f * (1 + f * (1.f / 2 + f * (1.f / 6 + f * (1.f / 24 + f * (1.f / 120 + f * (1.f / 720))))));
  return series * gc_bits_float((gc_float_bits(whole) + 127) << 23);
#endif
}

/* For a normal, positive @x. */
GC_INLINE float gc_log2(float x) {
#ifdef __CUDA_ARCH__
  float result;

  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  int32_t exponent = (int32_t)(gc_float_bits(x) - 0x3f3504f3u) >> 23; /* about sqrt(1/2) */
  float m = gc_bits_float(gc_float_bits(x) - ((uint32_t)exponent << 23));
  float t = (m - 1) / (m + 1), s = t * t;
  float log = (float)exponent +
              t * (float)(2 * M_LOG2E) * (1 + s * (1.f / 3 + s * (1.f / 5 + s * (1.f / 7))));
  return x < INFINITY ? log : 1e9f;
#endif
}

/* Within an ulp, for a normal @x. */
GC_INLINE float gc_reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float result;

  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return 1 / x;
#endif
}

GC_INLINE float gc_decode(const GcColorSpace *space, float v) {
  float base = (v + space->offset) * space->over_scale;
  float curve = gc_exp2(space->gamma * gc_log2(base));

  return v > space->knee ? curve : v * space->over_slope;
}

GC_INLINE float gc_encode(const GcColorSpace *space, float v) {
  float power = gc_exp2(gc_log2(v) * space->over_gamma);
  float curve = (power - 1) * space->offset + power;

  return v > space->knee * space->over_slope ? curve : v * space->slope;
}

/* Converts the colours between linear light and perceptual values. */
GC_INLINE GcVec gc_to_space(const GcColorSpace *space, GcVec p, bool from_linear, bool to_linear) {
  if (from_linear == to_linear)
    return p;
  if (to_linear)
    return gc_vec(gc_decode(space, p[0]), gc_decode(space, p[1]), gc_decode(space, p[2]), p[3]);
  return gc_vec(gc_encode(space, p[0]), gc_encode(space, p[1]), gc_encode(space, p[2]), p[3]);
}

GC_INLINE float gc_least_colour(GcVec p) {
  return MIN(p[0], MIN(p[1], p[2]));
}

GC_INLINE float gc_most_colour(GcVec p) {
  return MAX(p[0], MAX(p[1], p[2]));
}

/* Written as differences from green, so that a grey comes back bit for bit. */
GC_INLINE float gc_luma(const GcColorSpace *space, GcVec p) {
  float red = (float)space->luma[0] * (1.f / GC_LUMA_UNIT);
  float blue = (float)space->luma[2] * (1.f / GC_LUMA_UNIT);

  return p[1] + red * (p[0] - p[1]) + blue * (p[2] - p[1]);
}

GC_INLINE float gc_mean_colour(GcVec p) {
  return (p[0] + p[1] + p[2]) * (1.f / 3);
}

/* What hides under a transparent pixel may be anything, NaN included. */
GC_INLINE GcVec gc_premultiply(GcVec p) {
  return p[3] == 0 ? gc_splat(0) : p * gc_vec(p[3], p[3], p[3], 1);
}

GC_INLINE float gc_half_to_float(uint32_t half) {
  uint32_t bits = (half & 0x7fffu) << 13;
  uint32_t finite = gc_float_bits(gc_bits_float(bits) * 0x1p112f);

  return gc_bits_float((bits >= 0x0f800000u ? bits | 0x7f800000u : finite) | (half & 0x8000u)
                                                                                 << 16);
}

GC_INLINE uint16_t gc_float_to_half(float v) {
  uint32_t bits = gc_float_bits(v) & 0x7fffffffu;
  uint32_t normal = (bits - (112u << 23) + 0xfffu + ((bits >> 13) & 1)) >> 13;
  uint32_t subnormal = gc_float_bits(gc_bits_float(bits) + 0.5f) - 0x3f000000u;
  uint32_t huge = bits > 0x7f800000u ? 0x7e00u : 0x7c00u;
  uint32_t half = bits >= 0x47800000u ? huge : bits < 0x38800000u ? subnormal : normal;

  return (uint16_t)(half | ((gc_float_bits(v) >> 16) & 0x8000u));
}

GC_INLINE float gc_load_sample(GcType type, const void *samples, size_t i) {
  switch (type) {
  case GC_U8:
    return (float)((const uint8_t *)samples)[i] * (1.f / 255);
  case GC_U16:
    return (float)((const uint16_t *)samples)[i] * (1.f / 65535);
  case GC_U32:
    return (float)((const uint32_t *)samples)[i] * 0x1p-32f;
  case GC_HALF:
    return gc_half_to_float(((const uint16_t *)samples)[i]);
  case GC_FLOAT:
    return ((const float *)samples)[i];
  default:
    return (float)((const double *)samples)[i];
  }
}

/* Integers are rounded to nearest and clamped. Floats are not. */
GC_INLINE void gc_store_sample(GcType type, void *samples, size_t i, float v) {
  switch (type) {
  case GC_U8:
    ((uint8_t *)samples)[i] = (uint8_t)(int)(gc_saturate(v) * 255 + 0.5f);
    break;
  case GC_U16:
    ((uint16_t *)samples)[i] = (uint16_t)(int)(gc_saturate(v) * 65535 + 0.5f);
    break;
  case GC_U32:
    ((uint32_t *)samples)[i] = v >= 1 ? UINT32_MAX : (uint32_t)(gc_saturate(v) * 0x1p32f);
    break;
  case GC_HALF:
    ((uint16_t *)samples)[i] = gc_float_to_half(v);
    break;
  case GC_FLOAT:
    ((float *)samples)[i] = v;
    break;
  default:
    ((double *)samples)[i] = v;
  }
}

/* A sample's bits, for copies that must be exact. */
GC_INLINE uint64_t gc_load_bits(GcType type, const void *samples, size_t i) {
  switch (gc_type_bytes(type)) {
  case 1:
    return ((const uint8_t *)samples)[i];
  case 2:
    return ((const uint16_t *)samples)[i];
  case 4:
    return ((const uint32_t *)samples)[i];
  default:
    return ((const uint64_t *)samples)[i];
  }
}

GC_INLINE void gc_store_bits(GcType type, void *samples, size_t i, uint64_t bits) {
  switch (gc_type_bytes(type)) {
  case 1:
    ((uint8_t *)samples)[i] = (uint8_t)bits;
    break;
  case 2:
    ((uint16_t *)samples)[i] = (uint16_t)bits;
    break;
  case 4:
    ((uint32_t *)samples)[i] = (uint32_t)bits;
    break;
  default:
    ((uint64_t *)samples)[i] = bits;
  }
}

GC_INLINE GcVec gc_load_as(GcType type, const GcFormat *format, const void *pixel) {
  float first = gc_load_sample(type, pixel, 0);
  float alpha = format->alpha ? gc_load_sample(type, pixel, (size_t)format->channels - 1) : 1;

  if (gc_is_grey(format))
    return gc_vec(first, first, first, alpha);
  return gc_vec(first, gc_load_sample(type, pixel, 1), gc_load_sample(type, pixel, 2), alpha);
}

GC_INLINE void gc_store_as(GcType type, const GcFormat *format, void *pixel, GcVec p) {
  gc_store_sample(type, pixel, 0, p[0]);
  if (!gc_is_grey(format)) {
    gc_store_sample(type, pixel, 1, p[1]);
    gc_store_sample(type, pixel, 2, p[2]);
  }
  if (format->channels % 2 == 0)
    gc_store_sample(type, pixel, (size_t)format->channels - 1, p[3]);
}

/* Expands @code(TYPE) once for each type, so that a loop inside it tests the type only once. */
#define GC_SWITCH_TYPE(type, code)                                                                 \
  do {                                                                                             \
    if ((type) == GC_U8)                                                                           \
      code(GC_U8);                                                                                 \
    else if ((type) == GC_FLOAT)                                                                   \
      code(GC_FLOAT);                                                                              \
    else if ((type) == GC_U16)                                                                     \
      code(GC_U16);                                                                                \
    else if ((type) == GC_HALF)                                                                    \
      code(GC_HALF);                                                                               \
    else if ((type) == GC_U32)                                                                     \
      code(GC_U32);                                                                                \
    else                                                                                           \
      code(GC_DOUBLE);                                                                             \
  } while (0)

/* A pixel's values as they are stored: no change of space, and straight alpha. */
GC_INLINE GcVec gc_load(const GcFormat *format, const void *pixel) {
  GcVec p;

#define GC_LOAD(type) p = gc_load_as(type, format, pixel)
  GC_SWITCH_TYPE(format->type, GC_LOAD);
#undef GC_LOAD
  return p;
}

GC_INLINE void gc_store(const GcFormat *format, void *pixel, GcVec p) {
#define GC_STORE(type) gc_store_as(type, format, pixel, p)
  GC_SWITCH_TYPE(format->type, GC_STORE);
#undef GC_STORE
}
