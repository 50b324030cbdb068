#include "engine/filters/tone/curves.h"

#include "engine/filters/common.h"

enum { POINTS, FILE_NAME };

static const GcParam params[] = {
    [POINTS] = {.name = "points",
                .label = N_("Points"),
                .help = N_(
                    "The points that the curve passes through, each an old value and its new one"),
                .type = GC_PARAM_POINTS,
                .suggested_text = "0 0; 0.5 0.5; 1 1"},
    [FILE_NAME] = {.name = "file",
                   .label = N_("File"),
                   .help = N_("Curves that were exported from GIMP's own tool"),
                   .type = GC_PARAM_TABLE,
                   .reader = &gc_curves_reader},
    GC_CHANNELS_PARAM,
    GC_SPACE_PARAM("perceptual"),
    GC_OPACITY_PARAM,
};

static const GcCurves *from_file(const GcStep *step) {
  const GcAsset *asset = step->values[FILE_NAME].asset;

  return asset ? g_bytes_get_data(asset->bytes, NULL) : NULL;
}

static gboolean check(const GcStep *step, GError **error) {
  if (step->values[POINTS].set && from_file(step))
    return gc_fail(error, GC_ERROR_INPUT, _("give points or file, not both"));
  return TRUE;
}

static gboolean works_in_linear(const GcStep *step) {
  return from_file(step) && from_file(step)->linear;
}

static void prepare(GcStage *stage) {
  const GcKernel *points = gc_stage_value(stage, POINTS)->kernel;
  GcCurves *curves = gc_stage_alloc(stage, sizeof *curves);
  uint32_t *bent = gc_stage_new_state(stage, uint32_t);

  if (from_file(stage->step))
    *curves = *from_file(stage->step);
  else if (points)
    gc_curves_plot(curves, GC_CURVE_VALUE, points->weights, points->height);
  *bent = curves->bent & ~(gc_is_grey(&stage->input) ? GC_ALL_COLORS << GC_CURVE_RED : 0) &
          ~(stage->input.alpha ? 0 : 1u << GC_CURVE_ALPHA);
  gc_stage_use_common_params(stage);
  stage->idle = *bent == 0;
  stage->per_channel = !(*bent >> GC_CURVE_ALPHA & 1);
  stage->table = curves->samples[0];
  stage->table_bytes = sizeof curves->samples;
}

const GcFilter gc_curves_filter = {
    .name = "curves",
    .label = N_("Curves..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Change the tones along a curve"),
    .help =
        "Use it to give many pictures the contrast or the tint that you made once in Curves.\n\n"

        "GIMP's Curves. `points` gives one smooth curve for all the colours, which is level beyond "
        "its first point and its last. [A `file`](files.md#curves) has a curve for each colour and "
        "for alpha as well, and works in linear light if it says so. A grey layer takes no "
        "colour's curve. Like GIMP's, a curve has 256 samples with straight lines between them, "
        "and its result lies from 0 to 1.",
    .example = "curves points='0 0; 0.25 0.18; 0.75 0.85; 1 1'",
    GC_PARAMS(params),
    .n_positional = 5,
    .repeats_gimp = TRUE,
    .check = check,
    .works_in_linear = works_in_linear,
    .prepare = prepare,
    .sets_tones = TRUE,
    .apply = gc_point_apply,
    .point = &gc_curves_map,
};
