/* ICC profiles: what they say, and new ones. Little CMS does the work. */
#pragma once

#include "engine/base/format.h"

#include <glib.h>
#include <lcms2.h>

G_BEGIN_DECLS

typedef void GcProfile, GcTransform;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcProfile, cmsCloseProfile)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcTransform, cmsDeleteTransform)

/* NULL if @bytes is, or is damaged. */
GcProfile *gc_profile_open(GBytes *bytes);

/* Those of red, green or blue, or a grey profile's curve. NULL if it lacks one. */
const cmsToneCurve *gc_profile_curve(GcProfile *profile, int colour);
const cmsCIEXYZ *gc_profile_primary(GcProfile *profile, int colour);

/* Whether it is just primaries and curves, without a table of colours. */
gboolean gc_profile_is_matrix(GBytes *profile);
gboolean gc_profile_is_linear(GBytes *profile);

/* Whether its colours are sRGB's to within a level of 8 bits, or its greys if it is for grey. */
gboolean gc_profile_is_srgb(GBytes *profile);

/* For a matrix profile. FALSE if the engine cannot follow its curves. */
gboolean gc_profile_space(GBytes *profile, GcColorSpace *space);

/* @profile, or sRGB if that is NULL, with a straight curve or with sRGB's. */
GBytes *gc_profile_with_curve(GBytes *profile, gboolean grey, gboolean linear);

/* The x and y of red, green, blue and white. */
typedef struct {
  double xy[4][2];
} GcPrimaries;

/* A @gamma of 0 stands for sRGB's curve. NULL if the numbers make no colour space. */
GBytes *gc_profile_new(const GcPrimaries *primaries, double gamma, gboolean grey);

G_END_DECLS
