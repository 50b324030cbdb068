#include "engine/filters/denoise/denoise.h"

#include "engine/filters/common.h"
#include "engine/filters/denoise/denoise-estimate.h"

enum { STRENGTH, PATCH, SEARCH, BORDER, SPACE, CHROMA };

/* The width of the weights' bell, in standard deviations of the noise, and the share of a patch's
 * middle in a distance. Both were tuned on photographs with noise of 0.03 and 0.08. */
#define BELL 0.75
#define MIDDLE_SHARE 0.4
/* Less noise than this is only rounding. */
#define MIN_NOISE 1e-4

static const GcParam params[] = {
    [STRENGTH] = {.name = "strength",
                  .label = N_("Strength"),
                  .help = N_("The noise's standard deviation, where white is 1. Automatic: "
                             "estimated from the layer."),
                  .type = GC_PARAM_NUMBER,
                  .min = 0,
                  .max = 1,
                  .slider_min = 0,
                  .slider_max = 0.2,
                  .digits = 4,
                  .suggestion = 0.03},
    [PATCH] = {.name = "patch",
               .label = N_("Patch"),
               .help = N_("The width of the patches that are compared, in pixels. It must be odd."),
               .type = GC_PARAM_INT,
               .unit = GC_UNIT_PIXELS,
               .default_text = "7",
               .min = 1,
               .max = GC_DENOISE_MAX_PATCH,
               .slider_min = 3,
               .slider_max = GC_DENOISE_MAX_PATCH},
    [SEARCH] =
        {.name = "search",
         .label = N_("Search"),
         .help =
             N_("The width of the area to search for similar patches, in pixels. It must be odd."),
         .type = GC_PARAM_INT,
         .unit = GC_UNIT_PIXELS,
         .default_text = "21",
         .min = 3,
         .max = GC_DENOISE_MAX_SEARCH,
         .slider_min = 3,
         .slider_max = 51},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("perceptual"),
    [CHROMA] = {.name = "chroma",
                .label = N_("Colour noise"),
                .help = N_("A strength of its own for coloured specks and blotches, which can be "
                           "higher without harm to detail. Automatic: the same as Strength."),
                .type = GC_PARAM_NUMBER,
                .min = 0,
                .max = 1,
                .slider_min = 0,
                .slider_max = 0.2,
                .digits = 4,
                .suggestion = 0.05},
    GC_OPACITY_PARAM,
};

typedef struct {
  GcDenoise luma, chroma;
  bool has_chroma_pass;
} State;

static gboolean check(const GcStep *step, GError **error) {
  for (int i = PATCH; i <= SEARCH; i++)
    if ((int)step->values[i].number % 2 == 0)
      return gc_fail(error, GC_ERROR_INPUT, _("%s is %d; allowed: an odd number"), params[i].name,
                     (int)step->values[i].number);
  return TRUE;
}

static void set_noise(GcDenoise *d, double sigma) {
  double variance = pow(MAX(sigma, MIN_NOISE), 2);

  d->expected = (float)(2 * variance);
  d->falloff = (float)(M_LOG2E / (BELL * BELL * variance));
}

static void set_strength(GcStage *stage, double strength) {
  State *state = stage->state;

  set_noise(&state->luma, strength);
  if (!gc_stage_value(stage, CHROMA)->set)
    gc_stage_choose(stage, CHROMA, strength);
}

static void prepare(GcStage *stage) {
  State *state = gc_stage_new_state(stage, State);
  GcDenoise *d = &state->luma;
  const GcValue *strength = gc_stage_value(stage, STRENGTH),
                *chroma = gc_stage_value(stage, CHROMA);

  gc_stage_use_common_params(stage);
  *d = (GcDenoise){{stage->border, stage->linear, true},
                   gc_stage_int(stage, PATCH) / 2,
                   .search = gc_stage_int(stage, SEARCH) / 2};
  d->whole = (float)((1 - MIDDLE_SHARE) / 3 / pow(2 * d->patch + 1, 2));
  d->middle = (float)(MIDDLE_SHARE / 3 / (d->patch ? 9 : 1));
  set_strength(stage, strength->number);
  state->has_chroma_pass = chroma->set && !gc_is_grey(&stage->input);
  state->chroma = *d;
  set_noise(&state->chroma, chroma->number);
  stage->idle =
      strength->set && strength->number == 0 && !(state->has_chroma_pass && chroma->number > 0);
  stage->margin_x = stage->margin_y = d->patch + d->search;
  stage->n_counters = strength->set ? 0 : GC_NOISE_COUNTERS;
  stage->measure_margin = GC_NOISE_MARGIN;
  stage->band_pixels = GC_COSTLY_BAND_PIXELS;
}

static void conclude(GcStage *stage, const guint64 *counters) {
  double strength = gc_noise_strength((const GcNoiseCounts *)counters);

  set_strength(stage, gc_stage_choose(stage, STRENGTH, MIN(strength, params[STRENGTH].max)));
}

void gc_denoise_apply(GcRun *run, GcMeans means, const GcStage *stage, const GcView *in,
                      const GcView *out, GcRect rect) {
  const State *state = stage->state;

  if (!state->has_chroma_pass) {
    means(run, &state->luma, in, out, rect);
    return;
  }
  GcView luma = gc_run_plane(run, in, rect, stage->linear);
  GcView chroma = gc_run_plane(run, in, rect, stage->linear);
  size_t used = run->used;

  means(run, &state->luma, in, &luma, rect);
  run->used = used;
  means(run, &state->chroma, in, &chroma, rect);
  gc_map_run(run, &gc_denoise_join_map, gc_map(&luma, &chroma, NULL, out, rect, stage->linear),
             &stage->input.space);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_denoise_apply(run, gc_cpu_means, stage, in, out, rect);
}

const GcFilter gc_denoise_filter = {
    .name = "denoise",
    .label = N_("_Non-local Means..."),
    .category = GC_CATEGORY_TECHNICAL,
    .blurb = N_("Remove noise by averaging patches that look alike"),
    .help =
        "Use it to remove grain quickly without a card, or with a strength of your own.\n\n"

        "Non-local means in colour. Each pixel becomes the mean of those in the search area, each "
        "weighing alpha * exp(-max(D - 2 s^2, 0) / (0.75 s)^2), where s is `strength`. D is the "
        "mean squared difference of the patches round the two: 0.6 of that over the whole patch, "
        "plus 0.4 of that over its middle 3x3. Without `strength`, s comes from the noise that is "
        "[measured over the whole layer](denoising.md#how-denoise-chooses-its-strength). With "
        "`chroma`, a second pass at "
        "that strength gives the colour, and the first only the luma. Alpha stays as it is. Noise "
        "is even on perceptual values, so that is the default `space`. `denoise-photo` "
        "gives a photograph a better result, but is slower without a card.",
    .example = "denoise strength=0.05",
    GC_PARAMS(params),
    .n_positional = 5,
    .check = check,
    .prepare = prepare,
    .conclude = conclude,
    .saturates = gc_noise_saturates,
    .keeps_range = TRUE,
    .apply = apply,
    .measure = gc_cpu_measure_noise,
};
