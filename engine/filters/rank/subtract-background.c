#include "engine/filters/rank/subtract-background.h"

#include "engine/filters/common.h"

enum { RADIUS, LIGHT, HEIGHT };

static const GcParam params[] = {
    [RADIUS] = {.name = "radius",
                .label = N_("Radius"),
                .help = N_("The size of the ball. Make it larger than the objects to keep."),
                .type = GC_PARAM_INT,
                .unit = GC_UNIT_PIXELS,
                .default_text = "50",
                .min = 1,
                .max = 400,
                .slider_min = 1,
                .slider_max = 200},
    [LIGHT] = {.name = "light",
               .label = N_("Light background"),
               .help = N_("For dark objects on a light ground, such as print on paper"),
               .type = GC_PARAM_BOOL,
               .default_text = "false"},
    [HEIGHT] = {.name = "height",
                .label = N_("Height"),
                .help = N_("The ball's radius in brightness, where white is 1. Automatic: as many "
                           "of the layer's own levels as it has pixels."),
                .type = GC_PARAM_NUMBER,
                .min = 0,
                .max = 1e9,
                .slider_min = 0,
                .slider_max = 1,
                .digits = 4,
                .suggestion = 0.2},
    GC_SPACE_PARAM("stored"),
    GC_OPACITY_PARAM,
};

static double find_height(GcStage *stage, int radius) {
  if (gc_stage_value(stage, HEIGHT)->set)
    return gc_stage_number(stage, HEIGHT);
  return gc_stage_choose(stage, HEIGHT, radius / gc_format_levels(&stage->stored));
}

static void prepare(GcStage *stage) {
  const int r = gc_stage_int(stage, RADIUS), side = 2 * r + 1;
  const double height = find_height(stage, r);
  int *extent = gc_stage_alloc(stage, (size_t)(r + 1) * sizeof(int));
  float *drops = gc_stage_alloc(stage, (size_t)(r + 1) * (size_t)side * sizeof(float));

  for (int dy = 0; dy <= r; dy++) {
    extent[dy] = (int)sqrt(r * r - dy * dy);
    for (int dx = -r; dx <= r; dx++)
      drops[dy * side + dx + r] = abs(dx) > extent[dy]
                                      ? INFINITY
                                      : (float)(height * (1 - sqrt(r * r - dx * dx - dy * dy) / r));
  }
  gc_stage_use_common_params(stage);
  *gc_stage_new_state(stage, GcBall) =
      (GcBall){r, gc_stage_int(stage, LIGHT) ? -1 : 1, stage->linear, extent, drops};
  stage->margin_x = stage->margin_y = r;
  stage->band_pixels = GC_COSTLY_BAND_PIXELS;
}

void gc_ball_apply(GcRun *run, GcRoll roll, const GcStage *stage, const GcView *in,
                   const GcView *out, GcRect rect) {
  const GcBall *ball = stage->state;
  GcView tops = gc_run_plane(run, in, rect, stage->linear);

  roll(run, ball, in, &tops);
  gc_map_run(run, &gc_ball_subtract_map, gc_map(in, &tops, NULL, out, rect, stage->linear),
             &ball->sign);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_ball_apply(run, gc_cpu_roll, stage, in, out, rect);
}

const GcFilter gc_subtract_background_filter = {
    .name = "subtract-background",
    .label = N_("Rolling Ball (Uneven Bac_kground)..."),
    .category = GC_CATEGORY_TECHNICAL,
    .blurb = N_("Remove an uneven background"),
    .help =
        "Use it to even out the glow behind cells or stars, or the shading of a scanned page.\n\n"

        "scikit-image's `rolling_ball`, for each colour. A ball is pushed up under the picture, "
        "seen as a landscape, and the height of its top at each pixel is subtracted. With `light` "
        "it comes from above, and the background becomes white. As in scikit-image, the ball is as "
        "high in the picture's own levels as it is wide in pixels. Floats count as 8 bits do, "
        "except for a batch's measured data. So in GIMP, give a float layer of counts a `height` "
        "equal to the radius. Transparent pixels and NaN take no part, and alpha stays as it is.",
    .example = "subtract-background radius=20",
    GC_PARAMS(params),
    .n_positional = 5,
    .prepare = prepare,
    .apply = apply,
};
