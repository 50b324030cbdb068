/* The histogram as the engine runs it: a filter that only measures. */
#include "engine/filters/common.h"
#include "engine/parts/counts.h"

static const GcParam params[] = {
    {.name = "bins",
     .label = N_("Bins"),
     .help = N_("The number of bins"),
     .type = GC_PARAM_INT,
     .default_text = G_STRINGIFY(GC_HISTOGRAM_DEFAULT_BINS),
     .min = GC_HISTOGRAM_MIN_BINS,
     .max = GC_HISTOGRAM_MAX_BINS},
};

static void prepare(GcStage *stage) {
  gc_counts_init(gc_stage_new_state(stage, GcCounts), stage, ~0u, gc_stage_int(stage, 0));
  stage->linear = false;
}

const GcFilter gc_histogram_filter = {
    .name = "histogram",
    GC_PARAMS(params),
    .prepare = prepare,
    .saturates = gc_counts_saturate,
    .measure = gc_counts_measure,
};
