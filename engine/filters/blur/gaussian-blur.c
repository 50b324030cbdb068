#include "engine/filters/common.h"
#include "engine/parts/gaussian.h"

enum { SIGMA, SIGMA_Y };

static const GcParam params[] = {
    [SIGMA] = {.name = "sigma",
               .label = N_("Size"),
               .help = N_("How wide the blur is: its standard deviation, in pixels"),
               .type = GC_PARAM_NUMBER,
               .unit = GC_UNIT_PIXELS,
               .default_text = "1.5",
               .min = 0,
               .max = 1500,
               .slider_min = 0,
               .slider_max = 100,
               .digits = 2},
    [SIGMA_Y] = {.name = "sigma-y",
                 .label = N_("Vertical size"),
                 .help =
                     N_("The size of the blur from top to bottom. Automatic: the same as Size."),
                 .type = GC_PARAM_NUMBER,
                 .unit = GC_UNIT_PIXELS,
                 .min = 0,
                 .max = 1500,
                 .slider_min = 0,
                 .slider_max = 100,
                 .digits = 2,
                 .suggestion = 1.5},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("linear"),
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  GcGaussian *gaussian = gc_stage_new_state(stage, GcGaussian);
  double sigma = gc_stage_number(stage, SIGMA);
  double sigma_y = gc_stage_value(stage, SIGMA_Y)->set ? gc_stage_number(stage, SIGMA_Y)
                                                       : gc_stage_choose(stage, SIGMA_Y, sigma);

  gc_stage_use_common_params(stage);
  gc_gaussian_init(gaussian, stage, sigma, sigma_y,
                   gc_weighting_mean(&stage->input, stage->border, stage->linear));
  stage->idle = sigma == 0 && sigma_y == 0;
  stage->margin_x = gaussian->margin_x;
  stage->margin_y = gaussian->margin_y;
}

const GcFilter gc_gaussian_blur_filter = {
    .name = "gaussian-blur",
    .label = N_("_Gaussian Blur..."),
    .category = GC_CATEGORY_BLUR,
    .blurb = N_("Blur with a true Gaussian of any size"),
    .help = "Use it to soften a picture or a mask evenly.\n\n"
            "A true Gaussian, weighted by alpha, that reaches 5 sigma. Above sigma 10 it reaches 6 "
            "sigma and is a [close approximation](scripting.md#accuracy). GIMP's own blur is a "
            "recursive approximation that comes out about 10% wider than its sigma says, so the "
            "two differ slightly.",
    .example = "gaussian-blur sigma=3.2",
    GC_PARAMS(params),
    .n_positional = 4,
    .prepare = prepare,
    .apply = gc_gaussian_apply,
};
