#include "engine/filters/blur/lens-blur.h"

#include "engine/filters/common.h"

enum { RADIUS, BLADES, ROTATION, HIGHLIGHTS };

static const GcParam params[] = {
    [RADIUS] = {.name = "radius",
                .label = N_("Radius"),
                .help = N_("The radius of the aperture, in pixels"),
                .type = GC_PARAM_NUMBER,
                .unit = GC_UNIT_PIXELS,
                .default_text = "10",
                .min = 0,
                .max = 250,
                .slider_min = 0,
                .slider_max = 100,
                .digits = 1},
    [BLADES] = {.name = "blades",
                .label = N_("Blades"),
                .help = N_("How many sides the aperture has: 3 or more, or 0 for a disc"),
                .type = GC_PARAM_INT,
                .default_text = "0",
                .min = 0,
                .max = 16,
                .slider_min = 0,
                .slider_max = 16},
    [ROTATION] = {.name = "rotation",
                  .label = N_("Rotation"),
                  .help = N_("Turns the aperture, in degrees clockwise"),
                  .type = GC_PARAM_NUMBER,
                  .unit = GC_UNIT_DEGREES,
                  .default_text = "0",
                  .min = -360,
                  .max = 360,
                  .slider_min = -180,
                  .slider_max = 180,
                  .digits = 1,
                  .only_if = "blades!=0"},
    [HIGHLIGHTS] = {.name = "highlights",
                    .label = N_("Highlights"),
                    .help = N_("How much bright spots outshine their surroundings"),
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

static gboolean check(const GcStep *step, GError **error) {
  int blades = (int)step->values[BLADES].number;

  if (blades == 1 || blades == 2)
    return gc_fail(error, GC_ERROR_INPUT, _("blades is %d; allowed: 0 for a disc, or 3 to 16"),
                   blades);
  return TRUE;
}

/* A polygon's corners lie on the disc's edge, the first one straight up. */
static gboolean in_aperture(int x, int y, double radius, int blades, double rotation) {
  for (int i = 0; i < blades; i++) {
    double normal = rotation + G_PI * (2 * i + 1) / blades;

    if (x * sin(normal) - y * cos(normal) > radius * cos(G_PI / blades) + 1e-9)
      return FALSE;
  }
  return x * x + y * y <= radius * radius;
}

static void prepare(GcStage *stage) {
  GcLensBlur *l = gc_stage_new_state(stage, GcLensBlur);
  double radius = gc_stage_number(stage, RADIUS) + 0.5;
  double rotation = gc_stage_number(stage, ROTATION) * G_PI / 180;
  int reach = (int)radius, side = 2 * reach + 1;
  g_autoptr(GcKernel) kernel = gc_kernel_new(side, side);

  gc_stage_use_common_params(stage);
  for (int i = 0; i < side * side; i++)
    kernel->weights[i] = in_aperture(i % side - reach, i / side - reach, radius,
                                     gc_stage_int(stage, BLADES), rotation);
  l->space = stage->input.space;
  l->stops = (float)(10 * gc_stage_number(stage, HIGHLIGHTS));
  l->darkest = exp2f(-l->stops);
  l->has_alpha = stage->input.alpha;
  l->aperture.weighting = gc_weighting_mean(&stage->input, stage->border, stage->linear);
  if (l->stops > 0) {
    l->aperture.weighting = gc_weighting_lanes(stage->border, stage->linear);
    l->aperture.weighting.quotient = true;
    gc_convolution_set_aperture(&l->aperture, stage, kernel);
  } else {
    gc_convolution_set_kernel(&l->aperture, stage, kernel, 1 / gc_kernel_sum(kernel));
  }
  stage->idle = reach == 0;
  stage->margin_x = stage->margin_y = reach;
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcLensBlur *l = stage->state;

  if (l->stops == 0) {
    run->ops->convolve(run, &l->aperture, in, out, rect);
    return;
  }
  GcRect region = gc_stage_grow(stage, rect, stage->margin_x, stage->margin_y);
  GcView weighted = gc_run_plane(run, in, region, stage->linear), sums[2];
  GcLensBlur pass = *l;

  for (int i = 0; i <= l->has_alpha; i++) {
    pass.excess = i;
    gc_map_plane(run, &gc_lens_weigh_map, &pass, in, &weighted);
    sums[i] = gc_run_plane(run, in, rect, stage->linear);
    run->ops->convolve(run, &l->aperture, &weighted, &sums[i], rect);
  }
  GcMap map = gc_map(in, &sums[0], l->has_alpha ? &sums[1] : NULL, out, rect, stage->linear);
  gc_map_run(run, &gc_lens_divide_map, map, l);
}

const GcFilter gc_lens_blur_filter = {
    .name = "lens-blur",
    .label = N_("_Lens Blur..."),
    .category = GC_CATEGORY_BLUR,
    .blurb = N_("Blur like an out-of-focus lens"),
    .help =
        "Use it to put a background out of focus, with bright spots that open into discs.\n\n"

        "The mean over a flat aperture: the disc within `radius` + 0.5, as in GEGL's lens blur, "
        "or a regular polygon inside it with one corner straight up. A pixel of luminance Y, "
        "clamped to 0..1, weighs w = 2^(10 * `highlights` * Y). The colour is "
        "sum(w * alpha * c) / sum(w * alpha), and alpha is sum(w * alpha) / sum(w).",
    .example = "lens-blur radius=12 blades=6 highlights=0.5",
    GC_PARAMS(params),
    .n_positional = 6,
    .check = check,
    .prepare = prepare,
    .apply = apply,
};
