/* ICC profiles: what they say, and new ones. Little CMS does the work. */
#pragma once

#include "engine/base/format.h"

#include <glib.h>
#include <lcms2.h>

G_BEGIN_DECLS

typedef void GcProfile, GcTransform;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcProfile, cmsCloseProfile)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcTransform, cmsDeleteTransform)

/* NULL if @bytes is NULL or damaged. */
GcProfile *gc_profile_open(GBytes *bytes);

/* @colour is 0 to 2; a grey profile has one curve. NULL if the profile lacks the tag. */
const cmsToneCurve *gc_profile_curve(GcProfile *profile, int colour);
const cmsCIEXYZ *gc_profile_primary(GcProfile *profile, int colour);

gboolean gc_profile_is_linear(GBytes *profile);

/* Whether the profile's colours, or greys, are sRGB's to within a level of 8 bits. */
gboolean gc_profile_is_srgb(GBytes *profile);

/* Gives @format the colour space of @profile, or sRGB if that is NULL or of no use. Linear light is
 * seen through sRGB's curve. FALSE if the engine can only come near its curves: see recurve.h. */
gboolean gc_profile_describe(GBytes *profile, GcFormat *format);

/* The light that red, green and blue stand for at 0, 1 / @steps and so on up to 1. */
typedef double GcLight[3];
GcLight *gc_profile_sample_curves(GBytes *profile, int steps);

/* @profile, or sRGB if that is NULL, with a straight curve or with sRGB's. */
GBytes *gc_profile_with_curve(GBytes *profile, gboolean grey, gboolean linear);

/* The x and y of red, green, blue and white. */
typedef struct {
  double xy[4][2];
} GcPrimaries;

/* Values of @gamma for curves that are not powers. HDR video's curves are tone-mapped for an
 * ordinary screen: highlights are compressed below white. */
enum { GC_CURVE_SRGB = 0, GC_CURVE_PQ = -1, GC_CURVE_HLG = -2 };

/* NULL if the numbers make no colour space. */
GBytes *gc_profile_new(const GcPrimaries *primaries, double gamma, gboolean grey);

G_END_DECLS
