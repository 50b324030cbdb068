/* The blind noise estimate: from the counts of a picture's patches to one strength. */
#pragma once

#include "engine/filters/denoise/denoise-counts.h"

G_BEGIN_DECLS

/* False for a drawing, and for a picture that has no patch in which noise could show. */
bool gc_noise_is_present(const GcNoiseCounts *counts);

/* False for a black-and-white picture, also one that is stored as RGB. */
bool gc_noise_has_colour(const GcNoiseCounts *counts);

/* The standard deviation of the white noise that takes as much averaging to remove. */
double gc_noise_strength(const GcNoiseCounts *counts);

G_END_DECLS
