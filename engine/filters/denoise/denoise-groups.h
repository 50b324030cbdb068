/* The maths of collaborative filtering, after BM3D (Dabov, Foi, Katkovnik and Egiazarian 2007).
 *
 * Each reference patch is stacked with those near it that are most like it. Such a group is
 * transformed along all three axes, where the picture lies in a few large coefficients and the
 * noise in all. What is taken for noise is transformed back and averaged where patches overlap. */
#pragma once

#include "engine/filters/denoise/denoise-estimate.h"

G_BEGIN_DECLS

#define GC_GROUP 16
/* Reference patches have their corners at multiples of this. */
#define GC_GROUP_STEP 4
/* How far from them others are sought. A row of candidates is padded to whole vectors. */
#define GC_GROUP_SEARCH 7
#define GC_GROUP_LANES (2 * GC_GROUP_SEARCH + 2)
/* How far from a pixel one pass reads. */
#define GC_GROUP_REACH (2 * GC_GROUP_SEARCH + GC_PATCH - 1)

/* The sums are integers, so that they do not depend on the order of the groups. */
#define GC_GROUP_UNIT 0x1p18f

/* One pass at one scale. */
typedef struct {
  GcPlanes noisy;
  /* What patches are compared on: the noisy picture, or in the second pass the first one's result,
   * which then also steers a Wiener filter. Its region is that of @sums, a column wider. */
  GcPlanes guide;
  bool wiener;
  /* In the first pass, the thresholds. It lasts as long as the stage. */
  const GcScaleNoise *noise;
  float aloofness;   /* what is added to the distance of the patch next to a reference */
  float unit[3];     /* about the largest noise in each plane */
  GcRect references; /* in steps */
  size_t room;       /* the most references that a band of this size can have */
  GcPlanes sums;     /* of integers: the weighted noise, and in one more plane the weights */
} GcGroupPass;

typedef struct {
  uint16_t places[GC_GROUP]; /* among the candidates; the reference itself is the first */
  float brightness;
} GcGroup;

/* Where a group's patch lies in @planes, given its reference's corner. */
GC_INLINE float *gc_group_patch(const GcPlanes *planes, int x, int y, int place) {
  return gc_planes_at(planes, x + place % GC_GROUP_LANES - GC_GROUP_SEARCH,
                      y + place / GC_GROUP_LANES - GC_GROUP_SEARCH);
}

/* The squared distances in luma from the patch at @own to a row of candidates from @other on. */
GC_INLINE void gc_group_distances(const float *own, const float *other, int pitch,
                                  float distances[GC_GROUP_LANES]) {
  for (int i = 0; i < GC_GROUP_LANES; i++)
    distances[i] = 0;
  for (int y = 0; y < GC_PATCH; y++, own += pitch, other += pitch) {
    for (int i = 0; i < GC_GROUP_LANES; i++) {
      GC_UNROLLED
      for (int x = 0; x < GC_PATCH; x++)
        distances[i] += gc_mul(other[i + x] - own[x], other[i + x] - own[x]);
    }
  }
}

/* Puts @key among the smallest so far, which are in order. */
GC_INLINE void gc_group_insert(uint32_t best[GC_GROUP], uint32_t key) {
  GC_UNROLLED
  for (int i = GC_GROUP - 1; i > 0; i--)
    best[i] = MIN(best[i], MAX(best[i - 1], key));
}

/* Patches that overlap share their noise, and would match for that reason alone. */
GC_INLINE GcGroup gc_group_match(const GcPlanes *guide, int x, int y, float aloofness) {
  const uint32_t place_bits = 1023, middle = GC_GROUP_SEARCH * (GC_GROUP_LANES + 1);
  const int pitch = guide->region.w;
  const float *own = gc_planes_at(guide, x, y);
  uint32_t best[GC_GROUP];
  GcGroup group;

  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++)
    best[i] = i ? UINT32_MAX : 0;
  for (int row = 0; row <= 2 * GC_GROUP_SEARCH; row++) {
    float distances[GC_GROUP_LANES];

    gc_group_distances(own, gc_group_patch(guide, x, y, row * GC_GROUP_LANES), pitch, distances);
    GC_UNROLLED
    for (int i = 0; i <= 2 * GC_GROUP_SEARCH; i++) {
      /* The place stands in for a distance's last bits, so no two keys are equal. */
      uint32_t place = (uint32_t)(row * GC_GROUP_LANES + i);
      int dx = i - GC_GROUP_SEARCH, dy = row - GC_GROUP_SEARCH;
      uint32_t key = (gc_float_bits(distances[i] + aloofness / (float)MAX(dx * dx + dy * dy, 1)) &
                      ~place_bits) |
                     place;

      if (key < best[GC_GROUP - 1] && place != middle)
        gc_group_insert(best, key);
    }
  }
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++)
    group.places[i] = (uint16_t)(i ? best[i] & place_bits : middle);

  float sum = 0;
  for (int i = 0; i < GC_PATCH_AREA; i++)
    sum += own[i / GC_PATCH * pitch + i % GC_PATCH];
  group.brightness = gc_mul(sum, 1 / (GC_PATCH_AREA * GC_LUMA_GAIN));
  return group;
}

GC_INLINE float gc_group_gain(const float gain[GC_BRIGHTNESSES], float brightness) {
  float at = CLAMP(gc_mul(brightness, GC_BRIGHTNESSES) - 0.5f, 0.f, GC_BRIGHTNESSES - 1.f);
  int below = MIN((int)at, GC_BRIGHTNESSES - 2);

  return gain[below] + gc_mul(gain[below + 1] - gain[below], at - (float)below);
}

/* One level of the orthonormal Haar transform, in place. It is its own inverse. */
GC_INLINE void gc_haar_level(float values[GC_GROUP], int distance) {
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i += 2 * distance) {
    float a = values[i], b = values[i + distance];

    values[i] = gc_mul(a + b, 0.70710678f);
    values[i + distance] = gc_mul(a - b, 0.70710678f);
  }
}

GC_INLINE void gc_haar(const float *from, int step, float values[GC_GROUP]) {
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++)
    values[i] = from[i * step];
  gc_haar_level(values, 1);
  gc_haar_level(values, 2);
  gc_haar_level(values, 4);
  gc_haar_level(values, 8);
}

GC_INLINE void gc_inverse_haar(float values[GC_GROUP], float *to, int step) {
  gc_haar_level(values, 8);
  gc_haar_level(values, 4);
  gc_haar_level(values, 2);
  gc_haar_level(values, 1);
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++)
    to[i * step] = values[i];
}

/* Replaces one coefficient of every patch, @step apart, by the noise in it. Returns in 256ths how
 * many coefficients' worth of noise are left in the picture. */
GC_INLINE int gc_group_shrink(bool wiener, float *noisy, const float *guide, int step,
                              float sigma) {
  float values[GC_GROUP], steering[GC_GROUP], left = 0;

  gc_haar(noisy, step, values);
  if (wiener)
    gc_haar(guide, step, steering);
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++) {
    /* Shared noise gathers in the mean of the patches. */
    float s = i || wiener ? sigma : gc_mul(sigma, 1.2f), variance = gc_mul(s, s);
    float share = wiener ? variance / (variance + gc_mul(steering[i], steering[i]) + 1e-30f)
                  : fabsf(values[i]) < s ? 1.f
                                         : 0.f;

    values[i] = gc_mul(values[i], share);
    left += gc_mul(1 - share, 1 - share);
  }
  gc_inverse_haar(values, noisy, step);
  return (int)gc_mul(left, 256);
}

/* A patch counts for less towards its edges. */
GC_INLINE float gc_group_window(int i) {
  int inset = MIN(i, GC_PATCH - 1 - i);

  return inset == 0 ? 0.44f : inset == 1 ? 0.68f : inset == 2 ? 0.88f : 1;
}

/* The weight of pixel (@i, @j) of a group's patches. It is higher the less noise is @left in the
 * group's luma. */
GC_INLINE float gc_group_weight(int left, int i, int j) {
  return gc_mul(256 * GC_GROUP_UNIT / (256 + (float)left),
                gc_mul(gc_group_window(i), gc_group_window(j)));
}

/* Rounds to the nearest integer, for a sum that may wrap on its way. */
GC_INLINE uint32_t gc_group_fixed(float value) {
  return (uint32_t)(int32_t)(value + copysignf(0.5f, value));
}

/* Turns the sums at a pixel into floats, in place: the picture after the first pass, and the noise
 * after the second. */
GC_INLINE void gc_group_resolve(const GcGroupPass *pass, int x, int y) {
  float *sum = gc_planes_at(&pass->sums, x, y);
  const float *noisy = gc_planes_at(&pass->noisy, x, y);
  int32_t weight, total;

  memcpy(&weight, sum + (size_t)pass->sums.n * pass->sums.step, sizeof weight);
  for (int c = 0; c < pass->sums.n; c++, sum += pass->sums.step, noisy += pass->noisy.step) {
    memcpy(&total, sum, sizeof total);
    float noise = gc_mul((float)total / (float)weight, pass->unit[c]);

    *sum = pass->wiener ? noise : *noisy - noise;
  }
}

G_END_DECLS
