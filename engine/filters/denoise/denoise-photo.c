#include "engine/filters/denoise/denoise-scales.h"

#include "engine/filters/common.h"

enum { LUMA, CHROMA, DETAIL };

#define STRENGTH(key, title, text)                                                                 \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_NUMBER, .default_text = "1", \
    .min = 0, .max = 10, .slider_min = 0, .slider_max = 3, .digits = 2                             \
  }

static const GcParam params[] = {
    [LUMA] = STRENGTH("luma", N_("Luminance noise"),
                      N_("How strongly to remove noise in brightness. 1 suits the noise that is "
                         "measured in the layer.")),
    [CHROMA] = STRENGTH("chroma", N_("Colour noise"),
                        N_("How strongly to remove coloured specks and blotches. 1 suits the noise "
                           "that is measured in the layer.")),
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

static void prepare(GcStage *stage) {
  GcDenoisePhoto *photo = gc_stage_new_state(stage, GcDenoisePhoto);

  gc_stage_use_common_params(stage);
  photo->luma = (float)gc_stage_number(stage, LUMA);
  photo->chroma = (float)gc_stage_number(stage, CHROMA);
  photo->detail = (float)gc_stage_number(stage, DETAIL);
  stage->linear = false;
  stage->idle = photo->luma == 0 && (photo->chroma == 0 || gc_is_grey(&stage->input));
  stage->margin_x = stage->margin_y = gc_scales_reach();
  stage->n_counters = stage->idle ? 0 : GC_NOISE_COUNTERS;
  stage->measure_margin = GC_NOISE_MARGIN;
  stage->band_pixels = GC_COSTLY_BAND_PIXELS;
}

static void conclude(GcStage *stage, const guint64 *counters) {
  GcNoise noise;

  gc_noise_estimate((const GcNoiseCounts *)counters, &noise);
  gc_scales_set_noise(stage->state, &noise);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_scales_apply(run, &gc_cpu_scale_loops, stage, in, out, rect);
}

const GcFilter gc_denoise_photo_filter = {
    .name = "denoise-photo",
    .label = N_("Denoise Pho_to..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Measure a photograph's noise and remove it"),
    .help = "Use it to clean a noisy photograph, with nothing to set.\n\n"

            "It [measures the noise](denoising.md) over the whole layer, by frequency, colour and "
            "brightness. Then it stacks each 8x8 patch with the 15 near it that are most like it, "
            "and removes from each stack what that noise can explain: first by a threshold, and "
            "then by a Wiener filter, as BM3D does. It does so on perceptual values in an opponent "
            "colour space, at full, half and quarter size. `luma` and `chroma` multiply the "
            "measured noise. Alpha stays as it is.",
    .example = "denoise-photo",
    GC_PARAMS(params),
    .n_positional = 5,
    .prepare = prepare,
    .conclude = conclude,
    .saturates = gc_noise_saturates,
    .keeps_range = TRUE,
    .apply = apply,
    .measure = gc_cpu_measure_noise,
};
