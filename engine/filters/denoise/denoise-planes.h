/* What the noise estimate works on: a picture's opponent colours at two scales, and the cosine
 * transform of its patches.
 *
 * One bit of rounding can put a patch into another bin. So the back ends do the same operations in
 * the same order, and never fuse a product with a sum. Include this header before any code that
 * must not fuse. */
#pragma once

#include "engine/networks/network.h"

#if defined __clang__
#pragma STDC FP_CONTRACT OFF
#elif !defined __CUDACC__
#pragma GCC optimize("fp-contract=off")
#endif

#ifdef __CUDA_ARCH__
#define GC_UNROLLED _Pragma("unroll")
#elif defined __CUDACC__
#define GC_UNROLLED
#else
#define GC_UNROLLED _Pragma("GCC unroll 32")
#endif

G_BEGIN_DECLS

/* A product and a sum that the compiler may not fuse. */
GC_INLINE float gc_mul(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

GC_INLINE float gc_add(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fadd_rn(a, b);
#else
  return a + b;
#endif
}

/* A pixel of scale s is the mean of 2^s x 2^s pixels of the layer. */
#define GC_SCALES 2
#define GC_PATCH 8
#define GC_PATCH_AREA (GC_PATCH * GC_PATCH)

/* Planes of floats over one region of one scale. The region may reach beyond the layer. */
typedef struct {
  float *data;
  GcRect region;
  int n;       /* 1 for luma alone, or 3 with the two chromas */
  size_t step; /* from one plane to the next */
} GcPlanes;

GC_INLINE float *gc_planes_at(const GcPlanes *planes, int x, int y) {
  return planes->data + (ptrdiff_t)(y - planes->region.y) * planes->region.w +
         (x - planes->region.x);
}

/* @at points into the first plane. */
GC_INLINE GcVec gc_planes_get(const GcPlanes *planes, const float *at) {
  return planes->n > 1 ? gc_vec(at[0], at[planes->step], at[2 * planes->step], 0)
                       : gc_vec(at[0], 0, 0, 0);
}

/* The three axes are orthonormal. */
GC_INLINE GcVec gc_to_opponent(GcVec p) {
  return gc_vec(gc_mul(p[0] + p[1] + p[2], 0.57735027f), gc_mul(p[0] - p[2], 0.70710678f),
                gc_mul((p[0] - p[1]) + (p[2] - p[1]), 0.40824829f), 0);
}

GC_INLINE GcVec gc_from_opponent(GcVec p) {
  float grey = gc_mul(p[0], 0.57735027f), red = gc_mul(p[1], 0.70710678f);
  float magenta = gc_mul(p[2], 0.40824829f);

  return gc_vec(grey + magenta + red, grey - magenta - magenta, grey + magenta - red, 0);
}

/* Adds a layer's pixel to the sum for a scale's pixel. An unusable pixel counts as black. */
GC_INLINE GcVec gc_planes_add(GcVec sum, GcVec p) {
  if (!gc_is_usable(p))
    return sum;
  return gc_vec(gc_add(sum[0], p[0]), gc_add(sum[1], p[1]), gc_add(sum[2], p[2]), 0);
}

GC_INLINE void gc_planes_put(const GcPlanes *planes, int scale, int x, int y, GcVec sum) {
  GcVec p = gc_to_opponent(sum);
  float *to = gc_planes_at(planes, x, y), share = 1.f / (float)(1 << 2 * scale);

  to[0] = gc_mul(p[0], share);
  if (planes->n > 1) {
    to[planes->step] = gc_mul(p[1], share);
    to[2 * planes->step] = gc_mul(p[2], share);
  }
}

/* Half the cosine of n pi / 16. */
#define GC_COS1 0.49039264f
#define GC_COS2 0.46193977f
#define GC_COS3 0.41573481f
#define GC_COS4 0.35355339f
#define GC_COS5 0.27778512f
#define GC_COS6 0.19134172f
#define GC_COS7 0.09754516f

/* The odd frequencies' half of the transform. */
GC_INLINE void gc_dct_odd(float a, float b, float c, float d, float to[4]) {
  to[0] = (gc_mul(a, GC_COS1) + gc_mul(b, GC_COS3)) + (gc_mul(c, GC_COS5) + gc_mul(d, GC_COS7));
  to[1] = (gc_mul(a, GC_COS3) - gc_mul(b, GC_COS7)) - (gc_mul(c, GC_COS1) + gc_mul(d, GC_COS5));
  to[2] = (gc_mul(a, GC_COS5) - gc_mul(b, GC_COS1)) + (gc_mul(c, GC_COS7) + gc_mul(d, GC_COS3));
  to[3] = (gc_mul(a, GC_COS7) - gc_mul(b, GC_COS5)) + (gc_mul(c, GC_COS3) - gc_mul(d, GC_COS1));
}

/* The orthonormal DCT-II of 8 values that lie @step apart. It may work in place. */
GC_INLINE void gc_dct(const float *from, ptrdiff_t step, float *to, ptrdiff_t to_step) {
  float sums[4], differences[4], odd[4];

  GC_UNROLLED
  for (int i = 0; i < 4; i++) {
    sums[i] = from[i * step] + from[(7 - i) * step];
    differences[i] = from[i * step] - from[(7 - i) * step];
  }
  float outer = sums[0] + sums[3], inner = sums[1] + sums[2];
  float a = sums[0] - sums[3], b = sums[1] - sums[2];

  gc_dct_odd(differences[0], differences[1], differences[2], differences[3], odd);
  to[0] = gc_mul(outer + inner, GC_COS4);
  to[2 * to_step] = gc_mul(a, GC_COS2) + gc_mul(b, GC_COS6);
  to[4 * to_step] = gc_mul(outer - inner, GC_COS4);
  to[6 * to_step] = gc_mul(a, GC_COS6) - gc_mul(b, GC_COS2);
  GC_UNROLLED
  for (int i = 0; i < 4; i++)
    to[(2 * i + 1) * to_step] = odd[i];
}

/* Quotients that are rounded down and up, for any sign of @n. */
static inline int gc_floor_div(int n, int unit) {
  return n >= 0 ? n / unit : -gc_div_up(-n, unit);
}

static inline int gc_ceil_div(int n, int unit) {
  return -gc_floor_div(-n, unit);
}

/* The points of @rect at multiples of @unit, counted in @unit. There may be none. */
static inline GcRect gc_lattice_in(GcRect rect, int unit) {
  int x = gc_ceil_div(rect.x, unit), y = gc_ceil_div(rect.y, unit);
  GcRect points = {x, y, gc_ceil_div(rect.x + rect.w, unit) - x,
                   gc_ceil_div(rect.y + rect.h, unit) - y};

  return points;
}

/* Scratch for @n planes. It always takes @w x @h for each, which @region must not exceed. */
GcPlanes gc_run_planes(GcRun *run, GcRect region, int w, int h, int n);

/* Fills @planes, which are at @scale, from the layer. */
typedef void (*GcReadPlanes)(GcRun *run, const GcView *in, GcReading reading, int scale,
                             const GcPlanes *planes);

void gc_cpu_read_planes(GcRun *run, const GcView *in, GcReading reading, int scale,
                        const GcPlanes *planes);

G_END_DECLS
