/* Finds the engine's description of a colour space from what a colour library measures of it. */
#pragma once

#include "engine/base/format.h"

enum { GC_CURVE_SAMPLES = 256 };

/* The perceptual value at which a tone curve's sample @i is taken. */
double gc_curve_position(int i);

/* @light holds the samples of each colour's curve, and @luminance the weight of each primary.
 * Returns whether the curves are all one standard's, or all one power, to within @error. If not,
 * @space has the power that passes through their middle. */
bool gc_color_space_fit(double light[GC_CURVE_SAMPLES][3], const double luminance[3], double error,
                        GcColorSpace *space);

/* Primaries are given as red, green and blue, in any one system of linear coordinates. */

/* Each column of @matrix becomes a primary of @from, as a mixture of those of @to. Returns the
 * signed volume that the latter span. If that is 0, @matrix is not set. */
double gc_primaries_mix(double from[3][3], double to[3][3], double matrix[3][3]);

void gc_color_space_set_gamut(GcColorSpace *space, double own[3][3], double srgb[3][3]);
