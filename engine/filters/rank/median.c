#include "engine/filters/rank/median.h"

#include "engine/filters/common.h"
#include "engine/filters/rank/median-bytes.h"
#include "engine/filters/rank/median-columns.h"

enum { RADIUS, PERCENTILE, SHAPE };

static const GcParam params[] = {
    [RADIUS] = GC_WINDOW_RADIUS_PARAM,
    [PERCENTILE] = {.name = "percentile",
                    .label = N_("Percentile"),
                    .help = N_("Which value to take from the window: 0 is the darkest, 50 the "
                               "median and 100 the brightest"),
                    .type = GC_PARAM_NUMBER,
                    .default_text = "50",
                    .min = 0,
                    .max = 100,
                    .slider_min = 0,
                    .slider_max = 100,
                    .digits = 1},
    [SHAPE] = GC_WINDOW_SHAPE_PARAM,
    GC_BORDER_PARAM,
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  GcMedian *m = gc_stage_new_state(stage, GcMedian);
  const GcFormat *format = &stage->input;
  int radius = gc_stage_int(stage, RADIUS), side = 2 * radius + 1;
  int *extent = gc_stage_alloc(stage, (size_t)side * sizeof(int));

  gc_stage_use_common_params(stage);
  *m = (GcMedian){
      .radius = radius,
      .square = gc_stage_int(stage, SHAPE) == 1 || radius == 1,
      .share = (uint32_t)lround(gc_stage_number(stage, PERCENTILE) / 100 * GC_MEDIAN_SHARE_UNIT),
      .opaque = !format->alpha          ? 1
                : format->type == GC_U8 ? 255
                                        : 65535,
      .n_channels = (gc_is_grey(format) ? 1 : 3) + format->alpha,
      .border = stage->border,
      .extent = extent};
  m->wide = (uint64_t)side * (uint64_t)side * m->opaque > UINT32_MAX;
  for (int dx = -radius; dx <= radius; dx++)
    extent[dx + radius] = m->square ? radius : (int)sqrt((radius + 0.5) * (radius + 0.5) - dx * dx);
  stage->idle = radius == 0;
  stage->exact = true;
  stage->band_pixels = radius > 3 ? GC_COSTLY_BAND_PIXELS : 0;
  stage->margin_x = stage->margin_y = radius;
}

typedef struct {
  const GcMedian *median;
  const GcView *in, *out;
} Task;

static void filter_tile(const void *data, GcRect rect, void *scratch) {
  const Task *task = data;

  if (!gc_cpu_median_bytes(task->median, task->in, task->out, rect, scratch))
    gc_cpu_median_columns(task->median, task->in, task->out, rect, scratch);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcMedian *m = stage->state;
  /* Without a search, a tall tile only saves on filling the first window. */
  int w = gc_median_tile_side(m), h = in->format.type == GC_U8 ? 4 * w : w;

  gc_cpu_for_tiles(run, rect, w, h,
                   gc_cpu_median_scratch(m, in->format.type, MIN(w, rect.w), MIN(h, rect.h)),
                   filter_tile, &(Task){m, in, out});
}

const GcFilter gc_median_filter = {
    .name = "median",
    .label = N_("_Median..."),
    .category = GC_CATEGORY_BLUR,
    .blurb = N_("Replace each pixel by the median of its neighbourhood"),
    .help =
        "Use it to remove dust, specks and hot pixels while edges stay sharp.\n\n"

        "GEGL's window and rank rule, exact at the layer's own depth. In each colour it takes the "
        "smallest value whose running weight reaches `percentile` of the window's. Colours "
        "weigh by their alpha (rounded to 16 bits on deeper layers), and are 0 in a wholly "
        "transparent window. Alpha takes its own plain median. The circle holds the pixels "
        "within `radius` + 0.5.",
    .example = "median radius=3",
    GC_PARAMS(params),
    .n_positional = 4,
    .prepare = prepare,
    .apply = apply,
};
