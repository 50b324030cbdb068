#include "icc/profiles.h"

#include "engine/base/space.h"

#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmsToneCurve, cmsFreeToneCurve)

/* A curve that is stored as a table of 16 bits is evaluated to about a third of this. */
#define CURVE_ERROR 1e-4
/* A third of the step between the brightest levels of 8 bits. The short tables of compact sRGB
 * profiles are within it. */
#define CURVE_ERROR_OF_BYTES 3e-3

static const cmsTagSignature curve_tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag,
                                             cmsSigGrayTRCTag};

typedef enum { NOT_ASKED, NO, YES } Answer;

/* What has been found out about a profile. Each answer takes a millisecond or so, and a batch asks
 * about the same few profiles for every file. */
typedef struct {
  GBytes *profile;
  Answer srgb, linear, followed;
  GcFormat format; /* that `followed` is for */
} Facts;

/* They hold until the thread asks about other profiles. */
static Facts *find_facts(GBytes *profile) {
  static _Thread_local Facts recent[4];
  static _Thread_local size_t n_seen;

  for (size_t i = 0; i < MIN(n_seen, G_N_ELEMENTS(recent)); i++)
    if (g_bytes_equal(recent[i].profile, profile))
      return &recent[i];

  Facts *facts = &recent[n_seen++ % G_N_ELEMENTS(recent)];

  g_bytes_unref(facts->profile);
  *facts =
      (Facts){.profile = g_bytes_new(g_bytes_get_data(profile, NULL), g_bytes_get_size(profile))};
  return facts;
}

GcProfile *gc_profile_open(GBytes *bytes) {
  return bytes ? cmsOpenProfileFromMem(g_bytes_get_data(bytes, NULL),
                                       (cmsUInt32Number)g_bytes_get_size(bytes))
               : NULL;
}

/* Whether the profile is just primaries and curves, without a table of colours. */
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

static gboolean test_linear(GBytes *bytes) {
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

/* The light of a value of BT.2100's curves, where BT.2408's diffuse white is 1. */
static double hdr_light(int curve, double v) {
  const double root = pow(v, 1 / 78.84375);
  const double scene =
      v <= 0.5 ? v * v / 3 : (exp((v - 0.55991073) / 0.17883277) + 0.28466892) / 12;

  if (curve == GC_CURVE_HLG)
    return 1000 * pow(scene, 1.2) / 203;
  return 10000 * pow(fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578) /
         203;
}

/* Light is kept up to the knee, and nears 1 above it by Reinhard's curve. */
static cmsToneCurve *make_hdr_curve(int curve) {
  enum { POINTS = 1024 };
  const double knee = 0.5;
  cmsUInt16Number table[POINTS];

  for (int i = 0; i < POINTS; i++) {
    const double light = hdr_light(curve, i / (POINTS - 1.0)), over = (light - knee) / (1 - knee);

    table[i] = (cmsUInt16Number)round(G_MAXUINT16 *
                                      (over < 0 ? light : knee + (1 - knee) * over / (1 + over)));
  }
  return cmsBuildTabulatedToneCurve16(NULL, POINTS, table);
}

static cmsToneCurve *make_curve(double gamma) {
  const GcColorSpace srgb = GC_SRGB;
  const double parameters[] = {srgb.gamma, 1 / (1.0 + srgb.offset),
                               srgb.offset / (1.0 + srgb.offset), 1.0 / srgb.slope, srgb.knee};

  if (gamma < 0)
    return make_hdr_curve((int)gamma);
  return gamma > 0 ? cmsBuildGamma(NULL, gamma) : cmsBuildParametricToneCurve(NULL, 4, parameters);
}

gboolean gc_profile_is_linear(GBytes *bytes) {
  Facts *facts = find_facts(bytes);

  if (!facts->linear)
    facts->linear = test_linear(bytes) ? YES : NO;
  return facts->linear == YES;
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
  /* A fixed date keeps output files reproducible. */
  cmsICCHeader *header = data;
  header->date =
      (cmsDateTimeNumber){GUINT16_TO_BE(2000), GUINT16_TO_BE(1), GUINT16_TO_BE(1), 0, 0, 0};
  return g_bytes_new_take(data, size);
}

static GBytes *make_with_curve(GBytes *bytes, gboolean grey, gboolean linear) {
  g_autoptr(GcProfile) profile = open_with_curve(bytes, grey, linear);
  g_autoptr(GString) name = g_string_new(bytes ? "Original primaries" : grey ? "Gray" : "sRGB");

  if (linear || bytes || grey)
    g_string_append(name, linear ? ", linear" : ", sRGB curve");
  return save(profile, name->str);
}

GBytes *gc_profile_with_curve(GBytes *bytes, gboolean grey, gboolean linear) {
  static GBytes *srgb;

  if (bytes || grey || linear)
    return make_with_curve(bytes, grey, linear);
  if (g_once_init_enter(&srgb))
    g_once_init_leave(&srgb, make_with_curve(NULL, FALSE, FALSE));
  return g_bytes_ref(srgb);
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

static gboolean test_srgb(GBytes *bytes) {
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

/* The files of a batch mostly share one profile, so the last answer is kept. */
gboolean gc_profile_is_srgb(GBytes *bytes) {
  Facts *facts = find_facts(bytes);

  if (!facts->srgb)
    facts->srgb = test_srgb(bytes) ? YES : NO;
  return facts->srgb == YES;
}

/* To XYZ. NULL unless the profile is a sound one for grey or RGB. */
static GcTransform *open_transform(GcProfile *profile) {
  g_autoptr(GcProfile) xyz = cmsCreateXYZProfile();

  return profile ? cmsCreateTransform(profile, is_grey(profile) ? TYPE_GRAY_DBL : TYPE_RGB_DBL, xyz,
                                      TYPE_XYZ_DBL, INTENT_RELATIVE_COLORIMETRIC, 0)
                 : NULL;
}

static double luminance_of(GcTransform *transform, double red, double green, double blue) {
  cmsCIEXYZ colour = {0};

  cmsDoTransform(transform, (const double[]){red, green, blue}, &colour, 1);
  return colour.Y;
}

/* A profile that is a table of colours has no curves, so the luminance of its greys stands in. */
GcLight *gc_profile_sample_curves(GBytes *bytes, int steps) {
  g_autoptr(GcProfile) profile = gc_profile_open(bytes);
  g_autoptr(GcTransform) transform = open_transform(profile);
  GcLight *light = g_new0(GcLight, steps + 1);

  if (!transform)
    return light;

  const double black = luminance_of(transform, 0, 0, 0), white = luminance_of(transform, 1, 1, 1);

  for (int c = 0; c < 3; c++) {
    const cmsToneCurve *curve = is_matrix(profile) ? gc_profile_curve(profile, c) : NULL;

    for (int i = 0; i <= steps; i++) {
      const double v = (double)i / steps;

      light[i][c] = curve ? cmsEvalToneCurveFloat(curve, (float)v)
                          : (luminance_of(transform, v, v, v) - black) / (white - black);
    }
  }
  return light;
}

static void measure_gamut(GcTransform *to_xyz, GcColorSpace *space) {
  static const double PRIMARIES[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  g_autoptr(GcProfile) usual = cmsCreate_sRGBProfile();
  g_autoptr(GcTransform) usual_to_xyz = open_transform(usual);
  double own[3][3], srgb[3][3];

  cmsDoTransform(to_xyz, PRIMARIES, own, 3);
  cmsDoTransform(usual_to_xyz, PRIMARIES, srgb, 3);
  gc_color_space_set_gamut(space, own, srgb);
}

static gboolean describe(GBytes *bytes, GcFormat *format) {
  g_autoptr(GcProfile) profile = gc_profile_open(bytes);
  g_autoptr(GcTransform) transform = profile ? open_transform(profile) : NULL;
  double luminance[3] = {0};

  if (!transform)
    return TRUE;
  for (int c = 0; c < 3 && !is_grey(profile); c++) {
    const cmsCIEXYZ *primary = is_matrix(profile) ? gc_profile_primary(profile, c) : NULL;

    luminance[c] = primary ? primary->Y : luminance_of(transform, c == 0, c == 1, c == 2);
  }

  g_autoptr(GBytes) seen =
      format->linear ? gc_profile_with_curve(NULL, FALSE, FALSE) : g_bytes_ref(bytes);
  g_autofree GcLight *light = gc_profile_sample_curves(seen, GC_CURVE_SAMPLES);

  const gboolean follows =
      gc_color_space_fit(light + 1, luminance, CURVE_ERROR, &format->space) ||
      (format->type == GC_U8 &&
       gc_color_space_fit(light + 1, luminance, CURVE_ERROR_OF_BYTES, &format->space));

  if (!is_grey(profile))
    measure_gamut(transform, &format->space);
  return follows;
}

gboolean gc_profile_describe(GBytes *bytes, GcFormat *format) {
  format->space = GC_SRGB;
  if (!bytes || gc_profile_is_srgb(bytes))
    return TRUE;

  Facts *facts = find_facts(bytes);

  if (!facts->followed || facts->format.type != format->type ||
      facts->format.linear != format->linear) {
    facts->format = *format;
    facts->followed = describe(bytes, &facts->format) ? YES : NO;
  }
  format->space = facts->format.space;
  return facts->followed == YES;
}
