#include "engine/filters/denoise.h"

#include "engine/filters/common.h"

enum { STRENGTH, PATCH, SEARCH };
enum { TILE_W = 256, TILE_H = 64 };

/* The width of the weights' bell, in standard deviations of the noise. */
#define BELL 0.75
/* The middle's share of a distance. Both were tuned on photographs with noise of 0.03 and 0.08. */
#define MIDDLE_SHARE 0.4
/* A normal distribution's median size, in standard deviations. */
#define MEDIAN_SIZE 0.6745
/* Less noise than this is float's own. */
#define LEAST_NOISE 1e-4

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
};

static gboolean check(const GcStep *step, GError **error) {
  for (int i = PATCH; i <= SEARCH; i++)
    if ((int)step->values[i].number % 2 == 0)
      return gc_fail(error, GC_ERROR_INPUT, _("%s is %d; allowed: an odd number"), params[i].name,
                     (int)step->values[i].number);
  return TRUE;
}

static void set_noise(GcDenoise *d, double sigma) {
  double variance = pow(MAX(sigma, LEAST_NOISE), 2);

  d->expected = (float)(2 * variance);
  d->falloff = (float)(M_LOG2E / (BELL * BELL * variance));
}

static void prepare(GcStage *stage) {
  GcDenoise *d = gc_stage_new_state(stage, GcDenoise);
  const GcValue *strength = gc_stage_value(stage, STRENGTH);

  gc_stage_use_common_params(stage);
  *d = (GcDenoise){{stage->border, stage->linear, true},
                   gc_stage_int(stage, PATCH) / 2,
                   .search = gc_stage_int(stage, SEARCH) / 2};
  d->whole = (float)((1 - MIDDLE_SHARE) / 3 / pow(2 * d->patch + 1, 2));
  d->middle = (float)(MIDDLE_SHARE / 3 / (d->patch ? 9 : 1));
  set_noise(d, strength->number);
  stage->idle = strength->set && strength->number == 0;
  stage->margin_x = stage->margin_y = d->patch + d->search;
  stage->n_counters = strength->set ? 0 : GC_NOISE_BINS;
  stage->measure_margin = 1;
  stage->band_pixels = GC_COSTLY_BAND_PIXELS;
}

/* The median is moved little by the picture's own edges. */
static void conclude(GcStage *stage, const guint64 *counters) {
  double left = 0;
  int bin = 0;

  for (int i = 0; i < GC_NOISE_BINS; i++)
    left += (double)counters[i] / 2;
  for (; bin < GC_NOISE_BINS - 1 && left > (double)counters[bin]; bin++)
    left -= (double)counters[bin];
  double median = counters[bin] ? bin - 0.5 + left / (double)counters[bin] : 0;
  set_noise(stage->state,
            gc_stage_choose(stage, STRENGTH, median / GC_NOISE_BINS_PER_UNIT / MEDIAN_SIZE));
}

/* A clipped colour is not counted at all. */
static gboolean saturates(const GcStage *stage, const guint64 *counters) {
  double counted = 0;

  for (int i = 0; i < GC_NOISE_BINS; i++)
    counted += (double)counters[i];
  return counted < 3.0 * stage->width * stage->height / 2;
}

typedef struct {
  const GcDenoise *denoise;
  const GcView *in;
  uint64_t *counters;
} Task;

static void measure_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  GcRect padded = gc_rect_pad(tile, 1);
  uint32_t counts[GC_NOISE_BINS + 1] = {0};
  int bins[3];

  gc_cpu_read_rect(task->in, gc_plain_reading(task->denoise->reading.linear), padded, scratch);
  for (size_t y = 0; y < (size_t)tile.h; y++) {
    for (size_t x = 0; x < (size_t)tile.w; x++) {
      gc_noise_bins((GcVec *)scratch + y * (size_t)padded.w + x, (size_t)padded.w, bins);
      for (int c = 0; c < 3; c++)
        counts[bins[c] + 1]++;
    }
  }
  gc_cpu_add_counts(task->counters, counts + 1, GC_NOISE_BINS);
}

static void measure(GcRun *run, const GcStage *stage, const GcView *in,
                    G_GNUC_UNUSED const GcView *mask, GcRect rect, uint64_t *counters) {
  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H, sizeof(GcVec) * (TILE_W + 2) * (TILE_H + 2),
                   measure_tile, &(Task){stage->state, in, counters});
}

const GcFilter gc_denoise_filter = {
    .name = "denoise",
    .label = N_("De_noise..."),
    .category = GC_CATEGORY_ENHANCE,
    .blurb = N_("Remove noise by averaging patches that look alike"),
    .help =
        "Use it to remove the grain of a photograph taken in poor light, and keep its texture.\n\n"

        "Non-local means in colour. Each pixel becomes the mean of those in the search area, each "
        "weighing alpha * exp(-max(D - 2 s^2, 0) / (0.75 s)^2), where s is `strength`. D is the "
        "mean squared difference of the patches round the two: 0.6 of that over the whole patch, "
        "plus 0.4 of that over its middle 3x3. Without `strength`, s is estimated from the median "
        "second difference over the whole layer. Alpha stays as it is. Noise is even on perceptual "
        "values, so that is the default `space`.",
    .example = "denoise strength=0.05",
    GC_PARAMS(params),
    .n_positional = 5,
    .check = check,
    .prepare = prepare,
    .conclude = conclude,
    .saturates = saturates,
    .keeps_range = TRUE,
    .apply = gc_cpu_denoise,
    .measure = measure,
};
