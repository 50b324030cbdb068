#include "engine/filters/blur/lens-blur.h"

#include "engine/filters/blur/aperture.h"
#include "engine/filters/blur/lens-map.h"

enum { MAP = GC_LENS_HIGHLIGHTS + 4 };

static const GcParam params[] = {
    GC_LENS_PARAMS("10"), GC_BORDER_PARAM,           GC_SPACE_PARAM("linear"),
    GC_OPACITY_PARAM,     [MAP] = GC_LENS_MAP_PARAM,
};

static void prepare_even(GcStage *stage) {
  GcLensBlur *l = gc_stage_new_state(stage, GcLensBlur);
  const GcAperture aperture = gc_stage_aperture(stage, 1);
  int reach = (int)aperture.radius, side = 2 * reach + 1;
  g_autoptr(GcKernel) kernel = gc_kernel_new(side, side);

  for (int x = 0; x < side; x++) {
    const GcChord chord = gc_aperture_chord(&aperture, x - reach);

    for (int y = chord.top; y < chord.bottom; y++)
      kernel->weights[(y + reach) * side + x] = 1;
  }
  l->space = stage->input.space;
  l->stops = gc_stage_highlight_stops(stage);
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

static void prepare(GcStage *stage) {
  gc_stage_use_common_params(stage);
  if (gc_stage_value(stage, MAP)->set)
    gc_lens_map_prepare(stage, MAP, GC_MAP_OF_RADII);
  else
    prepare_even(stage);
}

static void apply_even(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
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

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  (gc_stage_value(stage, MAP)->set ? gc_lens_map_apply : apply_even)(run, stage, in, out, rect);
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
        "sum(w * alpha * c) / sum(w * alpha), and alpha is sum(w * alpha) / sum(w).\n\n"

        "With a `map`, a pixel's radius is `radius` times its level there, from 0 for black to 1 "
        "for white. Pixels that are sharper than it count for less, and black ones for nothing, so "
        "that nothing sharp bleeds into the blur: see [Blur "
        "Background](objects.md#blur-background).",
    .example = "lens-blur radius=12 blades=6 highlights=0.5",
    GC_PARAMS(params),
    .n_positional = 6,
    .check = gc_aperture_check,
    .prepare = prepare,
    .apply = apply,
};
