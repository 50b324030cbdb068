#include "engine/filters/tone/levels.h"

#include "engine/filters/common.h"

enum { IN_LOW, IN_HIGH, GAMMA, OUT_LOW, OUT_HIGH, CLAMPED };

#define LEVEL(key, title, text, start)                                                             \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_NUMBER,                      \
    .default_text = (start), .min = -1e9, .max = 1e9, .slider_min = 0, .slider_max = 1,            \
    .digits = 4                                                                                    \
  }

static const GcParam params[] = {
    [IN_LOW] = LEVEL("in-low", N_("Low input"), N_("The value that becomes the low output"), "0"),
    [IN_HIGH] =
        LEVEL("in-high", N_("High input"), N_("The value that becomes the high output"), "1"),
    [GAMMA] = {.name = "gamma",
               .label = N_("Gamma"),
               .help = N_("Above 1 it brightens the middle tones, and below 1 it darkens them"),
               .type = GC_PARAM_NUMBER,
               .default_text = "1",
               .min = 0.1,
               .max = 10,
               .slider_min = 0.1,
               .slider_max = 4,
               .digits = 2},
    [OUT_LOW] =
        LEVEL("out-low", N_("Low output"), N_("What the low input becomes. Black is 0."), "0"),
    [OUT_HIGH] =
        LEVEL("out-high", N_("High output"), N_("What the high input becomes. White is 1."), "1"),
    [CLAMPED] = {.name = "clamp",
                 .label = N_("Clamp the input"),
                 .help = N_("Values beyond the low and the high input count as those"),
                 .type = GC_PARAM_BOOL,
                 .default_text = "false"},
    GC_CHANNELS_PARAM,
    GC_SPACE_PARAM("perceptual"),
    GC_OPACITY_PARAM,
};

static gboolean check(const GcStep *step, GError **error) {
  if (fabs(step->values[IN_HIGH].number - step->values[IN_LOW].number) > 1e-12)
    return TRUE;
  return gc_fail(error, GC_ERROR_INPUT, _("in-low and in-high must differ"));
}

static void prepare(GcStage *stage) {
  double in_low = gc_stage_number(stage, IN_LOW), out_low = gc_stage_number(stage, OUT_LOW);

  *gc_stage_new_state(stage, GcLevels) =
      (GcLevels){.in_low = (float)in_low,
                 .in_gain = (float)(1 / (gc_stage_number(stage, IN_HIGH) - in_low)),
                 .power = (float)(1 / gc_stage_number(stage, GAMMA)),
                 .out_low = (float)out_low,
                 .out_gain = (float)(gc_stage_number(stage, OUT_HIGH) - out_low),
                 .clamp = gc_stage_int(stage, CLAMPED)};
  gc_stage_use_common_params(stage);
  stage->per_channel = true;
}

const GcFilter gc_levels_filter = {
    .name = "levels",
    .label = N_("Levels..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Set the black point, the white point and the middle tones"),
    .help = "Use it to give many pictures the same black point, white point and brightness.\n\n"

            "GIMP's Levels, with 0 for black and 1 for white: divide GIMP's numbers by 255. "
            "With t = (value - `in-low`) / (`in-high` - `in-low`), the result is "
            "`out-low` + (`out-high` - `out-low`) * t^(1 / `gamma`). A negative t is not raised to "
            "that power. For floats in a detector's counts, give the inputs in counts. Alpha stays "
            "as it is.",
    .example = "levels in-low=0.1 in-high=0.9 gamma=1.3",
    GC_PARAMS(params),
    .n_positional = 9,
    .repeats_gimp = TRUE,
    .check = check,
    .prepare = prepare,
    .sets_tones = TRUE,
    .apply = gc_point_apply,
    .point = &gc_levels_map,
};
