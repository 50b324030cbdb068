#include "engine/filters/tone/saturation.h"

#include "engine/filters/common.h"

enum { SCALE };

static const GcParam params[] = {
    [SCALE] = {.name = "scale",
               .label = N_("Scale"),
               .help = N_("0 gives grey, 1 changes nothing, and more gives stronger colours"),
               .type = GC_PARAM_NUMBER,
               .default_text = "1",
               .min = 0,
               .max = 10,
               .slider_min = 0,
               .slider_max = 2,
               .digits = 2},
    GC_OPACITY_PARAM,
};

static gboolean works_in_linear(G_GNUC_UNUSED const GcStep *step) {
  return TRUE;
}

static void prepare(GcStage *stage) {
  GcSaturation *s = gc_stage_new_state(stage, GcSaturation);

  *s = (GcSaturation){stage->input.space, (float)gc_stage_number(stage, SCALE)};
  stage->linear = true;
  stage->idle = s->scale == 1 || gc_is_grey(&stage->input);
}

const GcFilter gc_saturation_filter = {
    .name = "saturation",
    .label = N_("Saturation..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Make the colours stronger or weaker"),
    .help = "Use it to make colours stronger or weaker while their brightness stays.\n\n"

            "GIMP's Saturation. In linear light, each colour's distance from the pixel's luminance "
            "is multiplied by `scale`. Alpha stays as it is.",
    .example = "saturation scale=1.6",
    GC_PARAMS(params),
    .n_positional = 2,
    .repeats_gimp = TRUE,
    .works_in_linear = works_in_linear,
    .prepare = prepare,
    .apply = gc_point_apply,
    .point = &gc_saturation_map,
};
