#include "icc/profiles.h"

#include "engine/base/space.h"

#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmsToneCurve, cmsFreeToneCurve)

/* A curve that is stored as a table of 16 bits is evaluated to about a third of this. */
#define CURVE_ERROR 1e-4

static const cmsTagSignature curve_tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag,
                                             cmsSigGrayTRCTag};

GcProfile *gc_profile_open(GBytes *bytes) {
  return bytes ? cmsOpenProfileFromMem(g_bytes_get_data(bytes, NULL),
                                       (cmsUInt32Number)g_bytes_get_size(bytes))
               : NULL;
}

static gboolean is_matrix(GcProfile *profile) {
  return profile && cmsIsMatrixShaper(profile) &&
         !cmsIsCLUT(profile, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT);
}

static gboolean is_grey(GcProfile *profile) {
  return cmsGetColorSpace(profile) == cmsSigGrayData;
}

const cmsToneCurve *gc_profile_curve(GcProfile *profile, int colour) {
  return cmsReadTag(profile, is_grey(profile) ? cmsSigGrayTRCTag : curve_tags[colour]);
}

const cmsCIEXYZ *gc_profile_primary(GcProfile *profile, int colour) {
  static const cmsTagSignature primary_tags[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                                 cmsSigBlueColorantTag};

  return cmsReadTag(profile, primary_tags[colour]);
}

gboolean gc_profile_is_matrix(GBytes *bytes) {
  g_autoptr(GcProfile) profile = gc_profile_open(bytes);

  return is_matrix(profile);
}

gboolean gc_profile_is_linear(GBytes *bytes) {
  g_autoptr(GcProfile) profile = gc_profile_open(bytes);

  if (!is_matrix(profile))
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS(curve_tags); i++) {
    const cmsToneCurve *curve = cmsReadTag(profile, curve_tags[i]);

    if (curve && !cmsIsToneCurveLinear(curve))
      return FALSE;
  }
  return TRUE;
}

static cmsToneCurve *make_curve(double gamma) {
  const GcColorSpace srgb = GC_SRGB;
  const double parameters[] = {srgb.gamma, 1 / (1.0 + srgb.offset),
                               srgb.offset / (1.0 + srgb.offset), 1.0 / srgb.slope, srgb.knee};

  return gamma > 0 ? cmsBuildGamma(NULL, gamma) : cmsBuildParametricToneCurve(NULL, 4, parameters);
}

static GcProfile *open_with_curve(GBytes *bytes, gboolean grey, gboolean linear) {
  g_autoptr(cmsToneCurve) curve = make_curve(linear ? 1 : 0);
  GcProfile *profile = gc_profile_open(bytes);

  if (!profile)
    profile = grey ? cmsCreateGrayProfile(cmsD50_xyY(), curve) : cmsCreate_sRGBProfile();
  for (size_t i = 0; i < G_N_ELEMENTS(curve_tags); i++)
    if (cmsIsTag(profile, curve_tags[i]))
      cmsWriteTag(profile, curve_tags[i], curve);
  return profile;
}

static GBytes *save(GcProfile *profile, const char *name) {
  cmsMLU *description = cmsMLUalloc(NULL, 1);
  cmsUInt32Number size = 0;

  cmsMLUsetASCII(description, "en", "US", name);
  cmsWriteTag(profile, cmsSigProfileDescriptionTag, description);
  cmsMLUfree(description);
  cmsSaveProfileToMem(profile, NULL, &size);

  void *data = g_malloc0(size);

  cmsSaveProfileToMem(profile, data, &size);
  /* With the present time in it, no two runs would write the same file. */
  cmsICCHeader *header = data;
  header->date =
      (cmsDateTimeNumber){GUINT16_TO_BE(2000), GUINT16_TO_BE(1), GUINT16_TO_BE(1), 0, 0, 0};
  return g_bytes_new_take(data, size);
}

GBytes *gc_profile_with_curve(GBytes *bytes, gboolean grey, gboolean linear) {
  g_autoptr(GcProfile) profile = open_with_curve(bytes, grey, linear);
  g_autoptr(GString) name = g_string_new(bytes ? "Original primaries" : grey ? "Gray" : "sRGB");

  if (linear || bytes || grey)
    g_string_append(name, linear ? ", linear" : ", sRGB curve");
  return save(profile, name->str);
}

GBytes *gc_profile_new(const GcPrimaries *primaries, double gamma, gboolean grey) {
  g_autoptr(cmsToneCurve) curve = make_curve(gamma);
  const double(*xy)[2] = primaries->xy;
  const cmsCIExyY white = {xy[3][0], xy[3][1], 1};
  const cmsCIExyYTRIPLE colours = {
      {xy[0][0], xy[0][1], 1}, {xy[1][0], xy[1][1], 1}, {xy[2][0], xy[2][1], 1}};

  for (int i = 0; i < 4; i++)
    if (!(fabs(xy[i][0]) + fabs(xy[i][1]) <= 2) || white.y < 0.1)
      return NULL;

  g_autoptr(GcProfile) profile =
      grey ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
           : cmsCreateRGBProfile(&white, &colours, (cmsToneCurve *[]){curve, curve, curve});

  return profile ? save(profile, "As the file states") : NULL;
}

gboolean gc_profile_is_srgb(GBytes *bytes) {
  enum { STEPS = 17 };
  g_autoptr(GcProfile) profile = gc_profile_open(bytes);

  if (!profile)
    return FALSE;

  int colours = is_grey(profile) ? 1 : 3;
  cmsUInt32Number type = colours == 1 ? TYPE_GRAY_DBL : TYPE_RGB_DBL;
  g_autoptr(GcProfile) srgb = open_with_curve(NULL, colours == 1, FALSE);
  g_autoptr(GcTransform) transform =
      cmsCreateTransform(profile, type, srgb, type, INTENT_RELATIVE_COLORIMETRIC, 0);

  if (!transform)
    return FALSE;
  /* Greys show the curve, and greys with one colour doubled show the primaries. */
  for (int i = 0; i < 4 * STEPS; i++) {
    int step = i / 4;
    double level = step / (STEPS - 1.0), in[4] = {level, level, level}, out[3] = {0};

    in[i % 4] = MIN(2 * level, 1);
    cmsDoTransform(transform, in, out, 1);
    for (int c = 0; c < colours; c++)
      if (!(fabs(out[c] - in[c]) < 0.5 / 255))
        return FALSE;
  }
  return TRUE;
}

gboolean gc_profile_space(GBytes *bytes, GcColorSpace *space) {
  g_autoptr(GcProfile) profile = gc_profile_open(bytes);
  double light[GC_CURVE_SAMPLES][3], luminance[3];

  for (int c = 0; c < 3; c++) {
    const cmsToneCurve *curve = gc_profile_curve(profile, c);
    const cmsCIEXYZ *primary = gc_profile_primary(profile, c);

    luminance[c] = primary ? primary->Y : 0;
    for (int i = 0; i < GC_CURVE_SAMPLES; i++)
      light[i][c] = curve ? cmsEvalToneCurveFloat(curve, (float)gc_curve_position(i)) : NAN;
  }
  return gc_color_space_fit(light, luminance, CURVE_ERROR, space);
}
