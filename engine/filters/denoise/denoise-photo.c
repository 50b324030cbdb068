#include "engine/filters/denoise/denoise-photo.h"

#include "engine/filters/common.h"
#include "engine/filters/denoise/denoise-estimate.h"
#include "engine/networks/models.h"
#include "engine/parts/gaussian.h"

enum { LUMA, CHROMA, DETAIL };

/* The grain that `detail` keeps is what a Gaussian of this sigma would smooth away. */
#define GRAIN_SIGMA 1

#define STRENGTH(key, title, text)                                                                 \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_NUMBER, .default_text = "1", \
    .min = 0, .max = 10, .slider_min = 0, .slider_max = 3, .digits = 2                             \
  }

static const GcParam params[] = {
    [LUMA] = STRENGTH("luma", N_("Luminance noise"),
                      N_("How strongly to remove noise in brightness. 1 suits the noise that is "
                         "found.")),
    [CHROMA] = STRENGTH("chroma", N_("Colour noise"),
                        N_("How strongly to remove coloured specks and blotches. 1 suits the noise "
                           "that is found.")),
    [DETAIL] = {.name = "detail",
                .label = N_("Detail"),
                .help =
                    N_("How much of the finest grain to keep, with the texture that lies in it"),
                .type = GC_PARAM_NUMBER,
                .default_text = "0",
                .min = 0,
                .max = 1,
                .slider_min = 0,
                .slider_max = 1,
                .digits = 2},
    /* Extending would draw the edge's noise out into lines, which are then kept. */
    {.name = "border",
     .label = N_("Border"),
     .help = N_("What lies beyond the edge of the layer"),
     .type = GC_PARAM_CHOICE,
     .default_text = "mirror",
     .choices = gc_border_choices},
    GC_OPACITY_PARAM,
};

/* A strength below 1 takes a share of the correction. One above 1 is a setting of the network. */
typedef struct {
  GcDenoiseShares shares;
  float settings[2];
  GcGaussian blur; /* with `detail` */
  bool is_noisy;
} State;

static void prepare(GcStage *stage) {
  State *s = gc_stage_new_state(stage, State);
  const float luma = (float)gc_stage_number(stage, LUMA);
  const float chroma = gc_is_grey(&stage->input) ? 0 : (float)gc_stage_number(stage, CHROMA);

  gc_stage_use_common_params(stage);
  *s = (State){.shares = {MIN(luma, 1), MIN(chroma, 1), (float)gc_stage_number(stage, DETAIL)},
               .settings = {log2f(MAX(luma, 1)), log2f(MAX(chroma, 1))}};
  if (s->shares.detail > 0)
    gc_gaussian_init(&s->blur, stage, GRAIN_SIGMA, GRAIN_SIGMA,
                     gc_weighting_lanes(GC_BORDER_MIRROR, false));
  stage->linear = false;
  stage->idle = luma == 0 && chroma == 0;
  stage->margin_x = stage->margin_y =
      gc_network_reach(gc_denoising_network()) + 2 * s->blur.margin_x;
  stage->n_counters = stage->idle ? 0 : GC_NOISE_COUNTERS;
  stage->measure_margin = GC_NOISE_MARGIN;
  stage->band_rows = GC_NETWORK_ROWS;
}

static void conclude(GcStage *stage, const guint64 *counters) {
  const GcNoiseCounts *counts = (const GcNoiseCounts *)counters;
  State *s = stage->state;

  s->is_noisy = gc_noise_is_present(counts);
  if (!gc_noise_has_colour(counts))
    s->shares.chroma = 0;
}

static void apply_tile(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                       GcRect rect) {
  const State *s = stage->state;
  const GcRect region = gc_rect_push_in(gc_rect_pad(rect, s->blur.margin_x),
                                        (GcRect){0, 0, stage->width, stage->height});
  const GcFeed feed = {GC_FEED_PIXELS, *in, stage->border, {s->settings[0], s->settings[1]}};
  const GcView correction = gc_run_plane(run, in, region, false);
  GcView blurred = correction;

  gc_network_run(run, gc_denoising_network(), &feed, &correction);
  if (s->shares.detail > 0) {
    blurred = gc_run_plane(run, in, rect, false);
    gc_gaussian_run(run, &s->blur, &correction, &blurred, rect);
  }
  gc_map_run(run, &gc_denoise_photo_map, gc_map(in, &correction, &blurred, out, rect, false),
             &s->shares);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  if (((const State *)stage->state)->is_noisy)
    gc_network_for_tiles(run, apply_tile, stage, in, out, rect);
  else
    gc_map_run(run, &gc_denoise_photo_map, gc_map(in, in, in, out, rect, false),
               &(GcDenoiseShares){0});
}

const GcFilter gc_denoise_photo_filter = {
    .name = "denoise-photo",
    .label = N_("Denoise Pho_to..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Measure a photograph's noise and remove it"),
    .help = "Use it to clean a noisy photograph, with nothing to set.\n\n"

            "A [neural network](networks.md#denoising) tells the noise from the picture, place by "
            "place, on perceptual values. A `luma` or `chroma` below 1 removes that share of the "
            "noise, and one above 1 smooths as if the noise were that many times as strong. A "
            "drawing, in which [no noise is measured](denoising.md), stays as it is, and so does "
            "alpha.",
    .example = "denoise-photo",
    GC_PARAMS(params),
    .n_positional = 5,
    .prepare = prepare,
    .conclude = conclude,
    .saturates = gc_noise_saturates,
    .keeps_range = TRUE,
    .has_network = TRUE,
    .apply = apply,
    .measure = gc_cpu_measure_noise,
};
