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
