#include "engine/filters/tone/invert.h"

#include "engine/filters/common.h"

static const GcParam params[] = {GC_CHANNELS_PARAM, GC_SPACE_PARAM("perceptual"), GC_OPACITY_PARAM};

static void prepare(GcStage *stage) {
  *gc_stage_new_state(stage, float) = stage->stored.is_signed ? -1 / stage->stored.levels : 1;
  gc_stage_use_common_params(stage);
  stage->per_channel = true;
}

const GcFilter gc_invert_filter = {
    .name = "invert",
    .label = N_("Invert..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Turn a picture into its negative"),
    .help = "Use it to turn a negative into a positive, or bright objects into dark ones.\n\n"

            "Each colour becomes 1 minus its value, and a signed integer -1 minus its own. Alpha "
            "stays as it is.",
    .example = "invert",
    GC_PARAMS(params),
    .n_positional = 3,
    .repeats_gimp = TRUE,
    .prepare = prepare,
    .apply = gc_point_apply,
    .point = &gc_invert_map,
};
