#include "engine/filters/blur/unsharp-mask.h"

#include "engine/filters/common.h"

enum { SIGMA, AMOUNT, THRESHOLD };

static const GcParam params[] = {
    [SIGMA] = {.name = "sigma",
               .label = N_("Radius"),
               .help = N_("The standard deviation of the blur, in pixels"),
               .type = GC_PARAM_NUMBER,
               .unit = GC_UNIT_PIXELS,
               .default_text = "3",
               .min = 0,
               .max = 1500,
               .slider_min = 0,
               .slider_max = 40,
               .digits = 2},
    [AMOUNT] = {.name = "amount",
                .label = N_("Amount"),
                .help = N_("How much of the detail is added"),
                .type = GC_PARAM_NUMBER,
                .default_text = "0.5",
                .min = 0,
                .max = 300,
                .slider_min = 0,
                .slider_max = 5,
                .digits = 3},
    [THRESHOLD] = {.name = "threshold",
                   .label = N_("Threshold"),
                   .help = N_("Detail that is fainter than this is left alone"),
                   .type = GC_PARAM_NUMBER,
                   .default_text = "0",
                   .min = 0,
                   .max = 1,
                   .slider_min = 0,
                   .slider_max = 1,
                   .digits = 3},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("linear"),
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  GcUnsharp *u = gc_stage_new_state(stage, GcUnsharp);
  double sigma = gc_stage_number(stage, SIGMA);

  gc_stage_use_common_params(stage);
  *u = (GcUnsharp){.space = stage->input.space,
                   .amount = (float)gc_stage_number(stage, AMOUNT),
                   .threshold = (float)gc_stage_number(stage, THRESHOLD),
                   .masked = gc_stage_number(stage, THRESHOLD) > 0.0001,
                   .linear = stage->linear};
  gc_gaussian_init(&u->blur, stage, sigma, sigma,
                   gc_weighting_mean(&stage->input, stage->border, stage->linear));
  if (u->masked)
    gc_gaussian_init(&u->soften, stage, 1, 1, gc_weighting_lanes(stage->border, stage->linear));
  stage->idle = sigma == 0 || u->amount == 0;
  stage->margin_x = stage->margin_y = u->blur.margin_x + u->soften.margin_x;
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcUnsharp *u = stage->state;
  GcRect region = gc_stage_grow(stage, rect, u->soften.margin_x, u->soften.margin_y), piece;
  GcView blurred = gc_run_plane(run, in, region, u->linear);
  GcView mask = u->masked ? gc_run_plane(run, in, region, u->linear) : blurred;
  GcView soft = u->masked ? gc_run_plane(run, in, rect, u->linear) : blurred;

  GC_FOR_EACH_PIECE (piece, region, in->width, in->height) {
    GcMap map = gc_map(in, &blurred, NULL, &mask, piece, u->linear);

    gc_gaussian_run(run, &u->blur, in, &blurred, piece);
    if (u->masked)
      gc_map_run(run, &gc_unsharp_mask_map, map, u);
  }
  if (u->masked)
    gc_gaussian_run(run, &u->soften, &mask, &soft, rect);
  GcMap map = gc_map(in, &blurred, u->masked ? &soft : NULL, out, rect, u->linear);
  gc_map_run(run, &gc_unsharp_map, map, u);
}

const GcFilter gc_unsharp_mask_filter = {
    .name = "unsharp-mask",
    .label = N_("Sharpen (_Unsharp Mask)..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Sharpen by adding the difference from a blurred copy"),
    .help =
        "Use it to make a slightly soft photograph look crisper.\n\n"

        "GEGL's formula on a true Gaussian. With d the image minus its blur, the result is the "
        "image plus `amount` * d * M. M is 1 without a threshold. With one, it marks the pixels "
        "where the luma of 2|d| reaches it, and is blurred with sigma 1. Alpha stays as it is. "
        "The blur's error is multiplied by `amount`.",
    .example = "unsharp-mask sigma=3 amount=1.5",
    GC_PARAMS(params),
    .n_positional = 5,
    .prepare = prepare,
    .apply = apply,
};
