/* The noise estimate's pass over the picture. It transforms a sample of patches at each scale, and
 * adds up the sizes of their coefficients, apart for how busy the patch is.
 *
 * Were a patch judged by the coefficients that are then measured, the calmest patches would be
 * those whose noise is small by chance. So the coefficients of odd u + v are filed by the energy of
 * those of even u + v, and the other way round. In noise the two halves are uncorrelated, while an
 * edge or a texture raises both. */
#pragma once

#include "engine/filters/denoise/denoise-planes.h"

G_BEGIN_DECLS

/* A patch's activity is its energy, in bins of half an octave from GC_MIN_ACTIVITY up. */
#define GC_ACTIVITIES 48
#define GC_MIN_ACTIVITY 0x1p-19f
/* The frequencies (u, v) and (v, u) are counted as one. */
#define GC_FREQUENCIES (GC_PATCH * (GC_PATCH + 1) / 2)
#define GC_SIZE_UNIT 0x1p18f

GC_INLINE int gc_frequency(int u, int v) {
  return u > v ? u * (u + 1) / 2 + v : v * (v + 1) / 2 + u;
}

/* The counts for one scale and activity. */
typedef struct {
  uint64_t patches[2];               /* how many even halves and odd halves were counted */
  uint64_t sizes[3][GC_FREQUENCIES]; /* for luma and the chromas, in 1 / GC_SIZE_UNIT */
} GcNoiseCell;

typedef struct {
  GcNoiseCell cells[GC_SCALES][GC_ACTIVITIES];
  /* At the finest scale: all patches, those that lie outside 0..1, and those of a drawing. */
  uint64_t patches, outside, drawn;
} GcNoiseCounts;

#define GC_NOISE_COUNTERS (sizeof(GcNoiseCounts) / sizeof(uint64_t))
/* How far beyond a rectangle the patches that start in it reach. */
#define GC_NOISE_MARGIN (GC_PATCH << (GC_SCALES - 1))

GC_INLINE void gc_noise_add(uint64_t *counter, uint32_t amount) {
#ifdef __CUDA_ARCH__
  atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
#else
  __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

/* Whether noise can show in a patch: not where the picture is clipped, hidden or blank, nor in a
 * drawing, which has strong edges while most pixels equal their neighbours. */
GC_INLINE bool gc_noise_screen(const GcPlanes *planes, const float *corner, int scale,
                               GcNoiseCounts *counts) {
  const float black = 5e-4f, white = 1 - black;
  float least = corner[0], most = corner[0];
  int clipped = 0, repeats = 0;

  for (int y = 0; y < GC_PATCH; y++) {
    for (int x = 0; x < GC_PATCH; x++) {
      const float *luma = corner + (y * planes->region.w + x);
      const GcVec p = gc_from_opponent(gc_planes_get(planes, luma));

      least = *luma < least ? *luma : least;
      most = *luma > most ? *luma : most;
      for (int c = 0; c < 3; c++)
        clipped += p[c] < black || p[c] > white;
      repeats += x > 0 && *luma == luma[-1];
    }
  }
  bool drawn = repeats > GC_PATCH_AREA / 2 && most - least > 0.1f;
  if (scale == 0) {
    gc_noise_add(&counts->patches, 1);
    if (clipped > 3 * GC_PATCH_AREA / 2)
      gc_noise_add(&counts->outside, 1);
    if (drawn)
      gc_noise_add(&counts->drawn, 1);
  }
  return !drawn && clipped <= 3 * GC_PATCH_AREA / 5 && most - least > 1e-5f;
}

GC_INLINE int gc_noise_activity(float energy) {
  /* A float's exponent and its next bit are its logarithm, in steps of about a half. */
  int bin = (int)(gc_float_bits(energy) >> 22) - (int)(gc_float_bits(GC_MIN_ACTIVITY) >> 22);

  return CLAMP(bin, 0, GC_ACTIVITIES - 1);
}

/* Counts the patch whose corner is (@x, @y). */
GC_INLINE void gc_noise_count(const GcPlanes *planes, int scale, int x, int y,
                              GcNoiseCounts *counts) {
  const float *corner = gc_planes_at(planes, x, y);
  float sizes[3][GC_FREQUENCIES] = {{0}}, energies[2] = {0, 0};

  if (!gc_noise_screen(planes, corner, scale, counts))
    return;
  for (int c = 0; c < planes->n; c++) {
    float patch[GC_PATCH][GC_PATCH];

    GC_UNROLLED
    for (int i = 0; i < GC_PATCH; i++)
      gc_dct(corner + (size_t)c * planes->step + i, planes->region.w, &patch[0][i], GC_PATCH);
    GC_UNROLLED
    for (int v = 0; v < GC_PATCH; v++) {
      gc_dct(patch[v], 1, patch[v], 1);
      GC_UNROLLED
      for (int u = 0; u < GC_PATCH; u++) {
        sizes[c][gc_frequency(u, v)] += fabsf(patch[v][u]);
        if (u + v > 0)
          energies[(u + v) % 2] += gc_mul(patch[v][u], patch[v][u]);
      }
    }
  }
  GcNoiseCell *row = counts->cells[scale];
  GcNoiseCell *cells[2] = {row + gc_noise_activity(energies[1]),
                           row + gc_noise_activity(energies[0])};

  gc_noise_add(&cells[0]->patches[0], 1);
  gc_noise_add(&cells[1]->patches[1], 1);
  for (int c = 0; c < planes->n; c++) {
    for (int u = 1; u < GC_PATCH; u++) {
      for (int v = 0; v <= u; v++) {
        int f = gc_frequency(u, v);

        gc_noise_add(&cells[(u + v) % 2]->sizes[c][f],
                     (uint32_t)(gc_mul(MIN(sizes[c][f], 64.f), GC_SIZE_UNIT) + 0.5f));
      }
    }
  }
}

/* The patches to count: their corners are @points times @stride. */
typedef struct {
  GcPlanes planes;
  int scale, stride;
  GcRect points;
  GcNoiseCounts *counts;
} GcNoiseSample;

/* Adds the patches that start in @rect to @counts, through a back end's two loops. */
void gc_noise_measure(GcRun *run, GcReadPlanes read, void (*count)(GcRun *, const GcNoiseSample *),
                      const GcStage *stage, const GcView *in, GcRect rect, GcNoiseCounts *counts);

/* The GcFilter.saturates of both denoisers. */
gboolean gc_noise_saturates(const GcStage *stage, const guint64 *counters);

/* A GcMeasure, whose counters are a GcNoiseCounts. */
void gc_cpu_measure_noise(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                          GcRect rect, uint64_t *counters);

G_END_DECLS
