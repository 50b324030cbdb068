/* The maths of collaborative filtering, after BM3D (Dabov, Foi, Katkovnik and Egiazarian 2007).
 *
 * Each reference patch is stacked with those near it that are most like it. Such a group is
 * transformed along all three axes, where the picture lies in a few large coefficients and the
 * noise in all. What is taken for noise is transformed back and averaged where patches overlap. */
#pragma once

#include "engine/filters/denoise/denoise-estimate.h"

G_BEGIN_DECLS

/* As in BM3D, a group is a power of two for the Haar transform. The step and the search radius
 * trade quality for time. */
#define GC_GROUP 16
/* The grid of the reference patches' corners. */
#define GC_GROUP_STEP 4
/* The search radius. A row of candidates is padded to whole vectors. */
#define GC_GROUP_SEARCH 7
#define GC_GROUP_LANES (2 * GC_GROUP_SEARCH + 2)
/* How far from a pixel one pass reads. */
#define GC_GROUP_REACH (2 * GC_GROUP_SEARCH + GC_PATCH - 1)

/* The sums are integers, so that they do not depend on the order of the groups. */
#define GC_GROUP_UNIT 0x1p18f

/* One pass at one scale. */
typedef struct {
  GcPlanes noisy;
  /* Patches are compared on the guide: the noisy picture, or in the second pass the first pass's
   * result, which also steers the Wiener filter. Its region is that of @sums, a column wider. */
  GcPlanes guide;
  bool wiener;
  /* Thresholds in the first pass, standard deviations in the second. The stage owns them. */
  const GcScaleNoise *noise;
  float overlap_penalty; /* see gc_group_match() */
  float unit[3];         /* about the largest noise in each plane */
  GcRect references;     /* in units of GC_GROUP_STEP */
  size_t max_references; /* for a band of this size */
  GcPlanes sums;         /* of integers: the weighted noise, and in one more plane the weights */
} GcGroupPass;

typedef struct {
  uint16_t indices[GC_GROUP]; /* indices in the search window, the reference's first */
  float brightness;
} GcGroup;

/* Where a group's patch lies in @planes, given its reference's corner. */
GC_INLINE float *gc_group_patch(const GcPlanes *planes, int x, int y, int index) {
  return gc_planes_at(planes, x + index % GC_GROUP_LANES - GC_GROUP_SEARCH,
                      y + index / GC_GROUP_LANES - GC_GROUP_SEARCH);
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

/* Inserts @key into the sorted list of the smallest keys. */
GC_INLINE void gc_group_insert(uint32_t best[GC_GROUP], uint32_t key) {
  GC_UNROLLED
  for (int i = GC_GROUP - 1; i > 0; i--)
    best[i] = MIN(best[i], MAX(best[i - 1], key));
}

/* Patches that overlap share their noise, and would match for that reason alone. So a candidate's
 * distance grows by @overlap_penalty over its squared offset from the reference. */
GC_INLINE GcGroup gc_group_match(const GcPlanes *guide, int x, int y, float overlap_penalty) {
  const uint32_t index_mask = 1023, middle = GC_GROUP_SEARCH * (GC_GROUP_LANES + 1);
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
      /* The index replaces a distance's last bits, so no two keys are equal. */
      uint32_t index = (uint32_t)(row * GC_GROUP_LANES + i);
      int dx = i - GC_GROUP_SEARCH, dy = row - GC_GROUP_SEARCH;
      uint32_t key =
          (gc_float_bits(distances[i] + overlap_penalty / (float)MAX(dx * dx + dy * dy, 1)) &
           ~index_mask) |
          index;

      if (key < best[GC_GROUP - 1] && index != middle)
        gc_group_insert(best, key);
    }
  }
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++)
    group.indices[i] = (uint16_t)(i ? best[i] & index_mask : middle);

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

/* Replaces one coefficient of every patch, @step apart, by its noise. Returns the residual: how
 * many coefficients' worth of noise stay in the picture, in 256ths. */
GC_INLINE int gc_group_shrink(bool wiener, float *noisy, const float *guide, int step,
                              float sigma) {
  float values[GC_GROUP], steering[GC_GROUP], residual = 0;

  gc_haar(noisy, step, values);
  if (wiener)
    gc_haar(guide, step, steering);
  GC_UNROLLED
  for (int i = 0; i < GC_GROUP; i++) {
    /* The noise that patches share gathers in their mean, which so gets a higher threshold. A
     * larger factor removes more blotches, and more texture. */
    float s = i || wiener ? sigma : gc_mul(sigma, 1.2f), variance = gc_mul(s, s);
    float share = wiener ? variance / (variance + gc_mul(steering[i], steering[i]) + 1e-30f)
                  : fabsf(values[i]) < s ? 1.f
                                         : 0.f;

    values[i] = gc_mul(values[i], share);
    residual += gc_mul(1 - share, 1 - share);
  }
  gc_inverse_haar(values, noisy, step);
  return (int)gc_mul(residual, 256);
}

/* BM3D's Kaiser window of beta 2, rounded: a patch counts for less towards its edges. */
GC_INLINE float gc_group_window(int i) {
  int inset = MIN(i, GC_PATCH - 1 - i);

  return inset == 0 ? 0.44f : inset == 1 ? 0.68f : inset == 2 ? 0.88f : 1;
}

/* The weight of pixel (@i, @j) of a group's patches. As in BM3D, a group counts for more the less
 * @residual noise its luma has. */
GC_INLINE float gc_group_weight(int residual, int i, int j) {
  return gc_mul(256 * GC_GROUP_UNIT / (256 + (float)residual),
                gc_mul(gc_group_window(i), gc_group_window(j)));
}

/* Rounds to the nearest integer. The result is unsigned because partial sums may wrap. */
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
