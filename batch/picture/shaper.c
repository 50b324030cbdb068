#include "batch/picture/shaper.h"

#include "engine/base/space.h"

#include <math.h>

enum { LEVELS = 1 << 16, STEPS = 1 << 12 };

struct GcShaper {
  float light[3][LEVELS];
  double matrix[3][3];
  float level[3][STEPS + 2]; /* the output curves, by the square root of linear light */
};

static gboolean is_matrix_shaper(GcProfile *profile, cmsUInt32Number direction) {
  if (!profile || cmsGetColorSpace(profile) != cmsSigRgbData || !cmsIsMatrixShaper(profile) ||
      cmsIsCLUT(profile, INTENT_PERCEPTUAL, direction) ||
      cmsIsCLUT(profile, INTENT_RELATIVE_COLORIMETRIC, direction))
    return FALSE;
  for (int c = 0; c < 3; c++) {
    const cmsToneCurve *curve = gc_profile_curve(profile, c);

    if (!curve || cmsEvalToneCurveFloat(curve, 0) != 0)
      return FALSE;
  }
  return TRUE;
}

/* Each row is a primary's XYZ. */
static gboolean read_primaries(GcProfile *profile, double rows[3][3]) {
  for (int c = 0; c < 3; c++) {
    const cmsCIEXYZ *xyz = gc_profile_primary(profile, c);

    if (!xyz)
      return FALSE;
    memcpy(rows[c], (double[]){xyz->X, xyz->Y, xyz->Z}, sizeof rows[c]);
  }
  return TRUE;
}

static gboolean find_matrix(GcProfile *from, GcProfile *to, double matrix[3][3]) {
  double old[3][3], new[3][3];

  return is_matrix_shaper(from, LCMS_USED_AS_INPUT) && is_matrix_shaper(to, LCMS_USED_AS_OUTPUT) &&
         read_primaries(from, old) && read_primaries(to, new) &&
         gc_primaries_mix(old, new, matrix) != 0;
}

static GcShaper *shaper_new(GBytes *from_bytes, GBytes *to_bytes) {
  g_autoptr(GcProfile) from = gc_profile_open(from_bytes);
  g_autoptr(GcProfile) to = gc_profile_open(to_bytes);
  g_autofree GcShaper *shaper = g_new(GcShaper, 1);

  if (!find_matrix(from, to, shaper->matrix))
    return NULL;
  for (int c = 0; c < 3; c++) {
    const cmsToneCurve *curve = gc_profile_curve(from, c);
    cmsToneCurve *inverse = cmsReverseToneCurve(gc_profile_curve(to, c));

    if (!inverse)
      return NULL;
    for (int i = 0; i < LEVELS; i++)
      shaper->light[c][i] = cmsEvalToneCurveFloat(curve, (float)i / (LEVELS - 1));
    for (int i = 0; i < STEPS + 2; i++) {
      float root = (float)MIN(i, STEPS) / STEPS,
            level = cmsEvalToneCurveFloat(inverse, root * root);

      shaper->level[c][i] = level > 0 ? MIN(level, 1) : 0;
    }
    cmsFreeToneCurve(inverse);
  }
  return g_steal_pointer(&shaper);
}

/* Whether @profile differs from *@last, which it then becomes. */
static gboolean is_new(GBytes **last, GBytes *profile) {
  if (*last && g_bytes_equal(*last, profile))
    return FALSE;
  g_bytes_unref(*last);
  *last = g_bytes_new(g_bytes_get_data(profile, NULL), g_bytes_get_size(profile));
  return TRUE;
}

const GcShaper *gc_shaper_find(GBytes *from, GBytes *to) {
  static _Thread_local GBytes *last_from, *last_to;
  static _Thread_local GcShaper *shaper;
  const gboolean has_new_source = is_new(&last_from, from);

  if (is_new(&last_to, to) || has_new_source) {
    g_free(shaper);
    shaper = shaper_new(from, to);
  }
  return shaper;
}

static GcStep *make_step(GBytes *profile) {
  g_autoptr(GBytes) srgb = gc_profile_with_curve(NULL, FALSE, FALSE);
  g_autoptr(GcProfile) from = gc_profile_open(profile);
  g_autoptr(GcProfile) to = gc_profile_open(srgb);
  GcSrgbConversion conversion;
  double matrix[3][3];

  if (!find_matrix(from, to, matrix))
    return NULL;
  for (int c = 0; c < 3; c++) {
    const cmsToneCurve *curve = gc_profile_curve(from, c);

    for (int row = 0; row < 3; row++)
      conversion.matrix[row][c] = (float)matrix[row][c];
    for (int i = 0; i <= GC_SRGB_CURVE_STEPS; i++)
      conversion.light[i][c] = cmsEvalToneCurveFloat(curve, (float)i / GC_SRGB_CURVE_STEPS);
  }
  return gc_to_srgb_step_new(&conversion);
}

GcStep *gc_shaper_step_new(const GcPage *page) {
  static _Thread_local GBytes *last;
  static _Thread_local GcStep *step;
  GBytes *profile = gc_page_data(page, GC_BLOCK_PROFILE);

  if (!profile || page->model != GC_RGB || page->kind != GC_UNSIGNED || page->bits > 16)
    return NULL;
  if (is_new(&last, profile)) {
    g_clear_pointer(&step, gc_step_free);
    step = make_step(profile);
  }
  return step ? gc_step_copy(step) : NULL;
}

static double encode(const float *levels, double light) {
  double position = sqrt(light > 0 ? MIN(light, 1) : 0) * STEPS;
  int step = (int)position;

  return levels[step] + (position - step) * (levels[step + 1] - levels[step]);
}

void gc_shaper_convert(const GcShaper *shaper, const GcPage *from, const GcPage *to, int y) {
  const guint16 *in = (const void *)gc_page_row(from, y);
  void *out = gc_page_row(to, y);
  size_t bands = (size_t)gc_page_bands(from), n = bands * (size_t)from->width;
  gboolean deep = to->bits > 8;

  for (size_t i = 0; i < n; i += bands) {
    double r = shaper->light[0][in[i]], g = shaper->light[1][in[i + 1]],
           b = shaper->light[2][in[i + 2]];

    for (size_t c = 0; c < bands; c++) {
      double value =
          c < 3 ? encode(shaper->level[c], shaper->matrix[c][0] * r + shaper->matrix[c][1] * g +
                                               shaper->matrix[c][2] * b)
                : in[i + c] / (double)G_MAXUINT16;

      if (deep)
        ((guint16 *)out)[i + c] = (guint16)(value * G_MAXUINT16 + 0.5);
      else
        ((guint8 *)out)[i + c] = (guint8)(value * G_MAXUINT8 + 0.5);
    }
  }
}
