/* The blind noise estimate: from the counts of a picture's patches to a model of its noise. */
#pragma once

#include "engine/filters/denoise/denoise-counts.h"

G_BEGIN_DECLS

/* The noise in one coefficient of a patch has the standard deviation spectrum times gain. */
typedef struct {
  float spectrum[3][GC_PATCH_AREA]; /* for luma and the chromas, at 8 v + u */
  float gain[3][GC_BRIGHTNESSES];   /* at the middle of each range of brightness */
} GcScaleNoise;

typedef struct {
  int n_scales; /* the scales with enough patches; 0 if no noise was found */
  GcScaleNoise scales[GC_SCALES];
} GcNoise;

/* The gains are scaled to a mean of 1 over the picture. */
void gc_noise_estimate(const GcNoiseCounts *counts, GcNoise *noise);

/* The standard deviation of the white noise that takes as much averaging to remove. */
double gc_noise_strength(const GcNoiseCounts *counts);

G_END_DECLS
