#include "engine/filters/tone/threshold.h"

#include "engine/filters/common.h"

enum { LEVEL };

static const GcParam params[] = {
    [LEVEL] = {.name = "level",
               .label = N_("Level"),
               .help = N_("What is brighter than this becomes white. Automatic: the level that "
                          "best separates dark from bright."),
               .type = GC_PARAM_NUMBER,
               .min = -1e9,
               .max = 1e9,
               .slider_min = 0,
               .slider_max = 1,
               .digits = 4,
               .suggestion = 0.5},
    GC_SPACE_PARAM("perceptual"),
    GC_OPACITY_PARAM,
};

static void set_level(GcStage *stage, double level) {
  GcThreshold *t = stage->state;

  t->level = t->encode ? gc_encode(&stage->input.space, (float)level) : (float)level;
  /* A sample that equals the level must not pass it by being rounded. */
  t->level += fabsf(t->level) * 0x1p-22f;
}

static void prepare(GcStage *stage) {
  GcThreshold *t = gc_stage_new_state(stage, GcThreshold);

  gc_stage_use_common_params(stage);
  t->counts.format = stage->input;
  t->encode = stage->linear && !gc_is_grey(&stage->input);
  stage->per_channel = gc_is_grey(&stage->input);
  if (gc_stage_value(stage, LEVEL)->set) {
    set_level(stage, gc_stage_number(stage, LEVEL));
    return;
  }
  gc_counts_init(&t->counts, stage, GC_ALL_COLORS << GC_CHANNEL_RED | 1u << GC_CHANNEL_LUMA,
                 GC_FINE_BINS);
  t->counts.finite_only = true;
}

static double value_of(const GcLevel *level, const GcColorSpace *linear) {
  return linear ? gc_decode(linear, (float)level->value) : level->value;
}

/* Otsu's method: the split with the most variance between its two sides. The @levels are
 * perceptual, and with @linear the result is light in that space. */
static double find_split(const GcLevel *levels, int n, const GcColorSpace *linear) {
  double weight = 0, sum = 0, dark_weight = 0, dark_sum = 0, most = 0, split = 0.5;

  for (int i = 0; i < n; i++) {
    weight += levels[i].weight;
    sum += levels[i].weight * value_of(&levels[i], linear);
  }
  for (int i = 0; i + 1 < n; i++) {
    dark_weight += levels[i].weight;
    dark_sum += levels[i].weight * value_of(&levels[i], linear);

    double between =
        pow(dark_sum * weight - sum * dark_weight, 2) / (dark_weight * (weight - dark_weight));

    if (between > most) {
      most = between;
      split = (value_of(&levels[i], linear) + value_of(&levels[i + 1], linear)) / 2;
    }
  }
  return split;
}

static void conclude(GcStage *stage, const guint64 *counters) {
  const GcCounts *counts = stage->state;
  int n = 0;
  g_autofree GcLevel *levels =
      gc_counts_list_levels(counts, gc_counts_channel(counts, GC_CHANNEL_LUMA), counters, &n);

  set_level(stage,
            gc_stage_choose(stage, LEVEL,
                            find_split(levels, n, stage->linear ? &stage->input.space : NULL)));
}

const GcFilter gc_threshold_filter = {
    .name = "threshold",
    .label = N_("Threshold..."),
    .category = GC_CATEGORY_TECHNICAL,
    .blurb = N_("Turn a picture into black and white at a level"),
    .help = "Use it to separate ink from paper, or objects from their background.\n\n"

            "A pixel becomes white if its luma is above `level`, and else black. Without `level`, "
            "Otsu's method measures the selection, and takes the level with the most variance "
            "between the two sides; for a flat picture that is 0.5. Luma is of perceptual values, "
            "and `space` says on which scale the level is given and sought. Alpha stays as it is.",
    .example = "threshold",
    GC_PARAMS(params),
    .n_positional = 3,
    .conclude = conclude,
    .saturates = gc_counts_saturate,
    .prepare = prepare,
    .sets_tones = TRUE,
    .apply = gc_point_apply,
    .point = &gc_threshold_map,
    .measure = gc_counts_measure,
};
