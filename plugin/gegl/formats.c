#include "plugin/gegl/formats.h"

#include "engine/base/space.h"

/* Half a level of 16 bits. A profile holds a curve's constants to about that. */
#define CURVE_ERROR 1e-5

static const char *const type_names[GC_N_TYPES] = {
    [GC_U8] = "u8",     [GC_U16] = "u16",     [GC_U32] = "u32",
    [GC_HALF] = "half", [GC_FLOAT] = "float", [GC_DOUBLE] = "double"};

/* babl does not expose a curve's constants, so a grey ramp goes through it. */
static void sample_curves(const Babl *space, double light[GC_CURVE_SAMPLES][3]) {
  double ramp[GC_CURVE_SAMPLES][3];

  for (int i = 0; i < GC_CURVE_SAMPLES; i++)
    ramp[i][0] = ramp[i][1] = ramp[i][2] = gc_curve_position(i);
  babl_process(babl_fish(babl_format_with_space("R'G'B' double", space),
                         babl_format_with_space("RGB double", space)),
               ramp, light, GC_CURVE_SAMPLES);
}

static void measure_gamut(const Babl *space, GcColorSpace *result) {
  double srgb[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, own[3][3];

  babl_process(babl_fish(babl_format_with_space("RGB double", space), babl_format("RGB double")),
               srgb, own, 3);
  gc_color_space_set_gamut(result, own, srgb);
}

gboolean gc_babl_space(const Babl *format, GcColorSpace *result) {
  const Babl *space = babl_format_get_space(format);
  double light[GC_CURVE_SAMPLES][3], luminance[3] = {0};

  if (space == babl_space("sRGB")) {
    *result = GC_SRGB;
    return TRUE;
  }
  sample_curves(space, light);
  babl_space_get_rgb_luminance(space, &luminance[0], &luminance[1], &luminance[2]);

  const gboolean fits = gc_color_space_fit(light, luminance, CURVE_ERROR, result);

  measure_gamut(space, result);
  return fits;
}

gboolean gc_babl_is_linear(const Babl *format) {
  return (babl_get_model_flags(format) & BABL_MODEL_FLAG_LINEAR) != 0;
}

static const Babl *make_format(const Babl *like, gboolean linear, GcType type) {
  const Babl *space = babl_format_get_space(like);
  gboolean grey = babl_get_model_flags(like) & BABL_MODEL_FLAG_GRAY;
  const char *model = grey ? (linear ? "Y" : "Y'") : (linear ? "RGB" : "R'G'B'");
  g_autofree char *name =
      g_strdup_printf("%s%s %s", model, babl_format_has_alpha(like) ? "A" : "", type_names[type]);

  return babl_format_with_space(name, babl_space_is_cmyk(space) ? NULL : space);
}

const Babl *gc_babl_float_format(const Babl *format, gboolean linear) {
  return make_format(format, linear, GC_FLOAT);
}

/* GC_N_TYPES for a type that the engine does not know. */
static GcType type_of(const Babl *format) {
  GcType type = 0;

  while (type < GC_N_TYPES && babl_format_get_type(format, 0) != babl_type(type_names[type]))
    type++;
  return type;
}

const Babl *gc_babl_usable_format(const Babl *format) {
  GcType type = type_of(format);
  gboolean linear = gc_babl_is_linear(format);

  if (babl_format_is_palette(format))
    return make_format(format, FALSE, GC_U8);
  if (type == GC_N_TYPES)
    return make_format(format, linear, GC_FLOAT);
  const Babl *same = make_format(format, linear, type);
  /* R~G~B~ has sRGB's curve in any space, so in sRGB itself it has the same numbers as R'G'B'. */
  gboolean same_numbers = babl_get_model_flags(format) & BABL_MODEL_FLAG_PERCEPTUAL &&
                          !(babl_get_model_flags(format) & BABL_MODEL_FLAG_ASSOCIATED) &&
                          babl_format_get_space(format) == babl_space("sRGB");
  return same == format || same_numbers ? same : make_format(format, linear, GC_FLOAT);
}

GcFormat gc_babl_describe(const Babl *format, const GcColorSpace *space) {
  return (GcFormat){.type = type_of(format),
                    .channels = babl_format_get_n_components(format),
                    .alpha = babl_format_has_alpha(format),
                    .linear = gc_babl_is_linear(format),
                    .space = *space};
}
