#include "engine/filters/common.h"
#include "engine/filters/tone/equalize.h"
#include "engine/tables/reference.h"

enum { FILE_NAME };

static const GcParam params[] = {
    [FILE_NAME] = {.name = "file",
                   .label = N_("File"),
                   .help = N_("The picture whose tones to copy"),
                   .type = GC_PARAM_TABLE,
                   .reader = &gc_reference_reader,
                   .required = TRUE},
    GC_CHANNELS_PARAM,
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  gc_equalize_prepare(stage);
  gc_stage_use_common_params(stage);
}

/* A walk through a reference's levels. The shares that are asked for must not decrease. */
typedef struct {
  const float *shares;
  int below, above; /* levels that occur, with none between them; -1 before the first */
} Walk;

static double level_at(Walk *walk, double share) {
  const float *shares = walk->shares;

  while (walk->above < 0 ||
         (shares[walk->above] < (float)share && walk->above < GC_REFERENCE_LEVELS - 1)) {
    float before = walk->above < 0 ? 0 : shares[walk->above];

    walk->below = walk->above++;
    while (walk->above < GC_REFERENCE_LEVELS - 1 && shares[walk->above] <= before)
      walk->above++;
  }
  if (walk->below < 0)
    return walk->above;
  return walk->below +
         (walk->above - walk->below) *
             MIN((share - shares[walk->below]) / (shares[walk->above] - shares[walk->below]), 1);
}

static void conclude(GcStage *stage, const guint64 *counters) {
  const GcReference *reference =
      g_bytes_get_data(gc_stage_value(stage, FILE_NAME)->asset->bytes, NULL);
  const double step = ((double)reference->high - reference->low) / (GC_REFERENCE_LEVELS - 1);
  GcEqualize *e = stage->state;
  float *table = gc_stage_alloc(stage, stage->table_bytes);

  stage->table = table;
  for (int c = 0; c < 3; c++, table += e->size) {
    const guint64 *counts =
        counters + e->counts.fine[gc_counts_channel(&e->counts, GC_CHANNEL_RED + c)];
    Walk walk = {reference->shares[gc_is_grey(&stage->input) ? GC_REFERENCE_LUMA : c], -1, -1};
    double total = 0, darker = 0;

    for (int i = 0; i < e->size; i++)
      total += (double)counts[i];
    e->flat |= total > 0 ? 0 : 1u << c;
    for (int i = 0; total > 0 && i < e->size; i++) {
      darker += (double)counts[i];
      table[i] = (float)(reference->low + step * level_at(&walk, darker / total));
      if (stage->linear)
        table[i] = gc_decode(&stage->input.space, table[i]);
    }
  }
}

const GcFilter gc_match_histogram_filter = {
    .name = "match-histogram",
    .label = N_("Match H_istogram..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Give each colour the tones that it has in another picture"),
    .help =
        "Use it to make a series of pictures agree in brightness and colour with one of them.\n\n"

        "As scikit-image's `match_histograms`. A perceptual value that is no darker than some "
        "share of the selection becomes the value with the same share in the picture of `file`, "
        "between whose levels it is interpolated. A grey layer follows that picture's luma. Pixels "
        "count by their alpha, which stays as it is.",
    .example = "match-histogram file=reference.png",
    GC_PARAMS(params),
    .n_positional = 3,
    .prepare = prepare,
    .sets_tones = TRUE,
    .conclude = conclude,
    .saturates = gc_counts_saturate,
    .apply = gc_point_apply,
    .point = &gc_equalize_map,
    .measure = gc_counts_measure,
};
