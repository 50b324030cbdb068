#include "engine/filters/objects/remove-object.h"

#include "engine/filters/common.h"
#include "engine/filters/objects/blending.h"
#include "engine/filters/objects/repeats.h"
#include "engine/tables/mask.h"

enum { MASK, GROW, SEED };

/* Of the overview, and of the filled pixels. Each crosses to the worker in one message. */
#define MAX_BYTES ((size_t)500 << 20)

static const GcParam params[] = {
    [MASK] = {.name = "mask",
              .label = N_("Mask"),
              .help = N_("A picture of the same size, which is white where to fill"),
              .type = GC_PARAM_TABLE,
              .default_text = GC_FIELD_SELECTION,
              .reader = &gc_mask_reader,
              .required = TRUE},
    [GROW] = {.name = "grow",
              .label = N_("Grow"),
              .help = N_("How far to fill beyond the mask, in pixels, so that no fringe stays. "
                         "Automatic: a thousandth of the longer side, and at least 1."),
              .type = GC_PARAM_INT,
              .unit = GC_UNIT_PIXELS,
              .min = 0,
              .max = 200,
              .slider_min = 0,
              .slider_max = 50,
              .suggestion = 4},
    [SEED] = {.name = "seed",
              .label = N_("Seed"),
              .help = N_("Each number gives another result"),
              .type = GC_PARAM_INT,
              .unit = GC_UNIT_SEED,
              .default_text = "0",
              .min = 0,
              .max = 1000000,
              .slider_min = 0,
              .slider_max = 20},
    GC_OPACITY_PARAM,
};

/* For a long hole, that is its width. */
static int find_thickness(const GcHoleGroup *group) {
  return gc_div_up(group->n_pixels, MAX(group->box.w, group->box.h));
}

/* A window holds enough for any part of the hole to be copied in one piece. */
static GcRect find_window(const GcStage *stage, const GcHoleGroup *group) {
  const GcRect box = group->box;
  const int across = gc_repeats_reach(box.w, find_thickness(group)) + 3 * GC_PATCH;
  const int down = gc_repeats_reach(box.h, find_thickness(group)) + 3 * GC_PATCH;

  return gc_rect_intersect(
      (GcRect){box.x - across, box.y - down, box.w + 2 * across, box.h + 2 * down},
      (GcRect){0, 0, stage->width, stage->height});
}

/* Each group's window, or one part for all where that is smaller. */
static void ask_for_windows(GcStage *stage, const GcHoles *holes) {
  GcRect *windows = gc_stage_alloc(stage, (size_t)holes->n_groups * sizeof *windows), all = {0};
  GcOverview overview = {stage->width, stage->height, windows, holes->n_groups,
                         .with_values = true};
  size_t area = 0;

  stage->changes = all;
  for (int i = 0; i < holes->n_groups; i++) {
    windows[i] = find_window(stage, &holes->groups[i]);
    all = gc_rect_union(all, windows[i]);
    area += gc_rect_area(windows[i]);
    stage->changes = gc_rect_union(stage->changes, holes->groups[i].box);
  }
  if (area >= gc_rect_area(all)) {
    windows[0] = all;
    overview.n_parts = 1;
  }
  gc_stage_ask_overview(stage, overview, (size_t)holes->n_pixels * sizeof(GcVec));
  if (MAX(stage->n_counters * sizeof(guint64), gc_stage_overview_offset(stage, overview.n_parts)) >
      MAX_BYTES)
    stage->refusal = g_strdup(_("the mask covers too much to be filled at one time"));
}

static void prepare(GcStage *stage) {
  const GcView mask = gc_stage_mask(stage, MASK);
  const int grow = gc_stage_value(stage, GROW)->set
                       ? gc_stage_int(stage, GROW)
                       : (int)gc_stage_choose(
                             stage, GROW, CLAMP(MAX(stage->width, stage->height) / 1000, 1, 200));

  /* All that a forecast needs to know. */
  stage->n_counters = 1;
  stage->seconds = 2;
  if (!mask.data)
    return;

  GcHoles *holes = gc_stage_new_state(stage, GcHoles);

  *holes = gc_holes_find(stage, &mask, grow);
  if (holes->n_pixels == 0)
    stage->refusal = g_strdup(_("the mask is empty, so there is nothing to remove"));
  else if ((size_t)holes->n_pixels == gc_rect_area(mask.region))
    stage->refusal = g_strdup(_("the mask covers everything, so there is nothing to fill it from"));
  else
    ask_for_windows(stage, holes);
}

static GcHoleSpans use_spans(GcRun *run, const GcStage *stage) {
  const GcHoles *holes = stage->state;
  const int *rows =
      run->ops->table(run, holes->spans.rows, (size_t)(stage->height + 1) * sizeof(int));

  return (GcHoleSpans){
      rows, run->ops->table(run, holes->spans.spans, (size_t)holes->n_spans * sizeof(GcSpan))};
}

/* From some of the window's known pixels, since deep data may use any part of their range. */
static void find_range(GcFilling *f, const GcView *overview, GcHoleSpans holes) {
  const int step = 1 + (int)sqrt((double)gc_rect_area(f->window) / 4096);
  float low = INFINITY, high = -INFINITY;

  for (int y = 0; y < f->window.h; y += step) {
    for (int x = 0; x < f->window.w; x += step) {
      const GcVec p = gc_fill_read(overview, f->window, x, y);

      if (gc_hole_index(holes, f->window.x + x, f->window.y + y) >= 0)
        continue;
      for (int c = 0; c < 3 && gc_is_finite(p[0] + p[1] + p[2]); c++) {
        low = MIN(low, p[c]);
        high = MAX(high, p[c]);
      }
    }
  }

  const bool is_usual =
      overview->format.type == GC_U8 || !(high > low) || !gc_is_finite(high - low);

  f->black = is_usual ? 0 : low - (high - low) / 8;
  f->white = is_usual ? 1 : high + (high - low) / 8;
}

static void measure(GcRun *run, const GcStage *stage, G_GNUC_UNUSED const GcView *in,
                    G_GNUC_UNUSED const GcView *mask, G_GNUC_UNUSED GcRect rect,
                    uint64_t *counters) {
  const GcHoles *holes = stage->state;
  const size_t used = run->used;

  for (int i = 0; i < holes->n_groups && gc_run_checkpoint(run, (double)i / holes->n_groups); i++) {
    const GcHoleGroup *group = &holes->groups[i];
    const GcView overview = gc_stage_overview(stage, MIN(i, stage->overview.n_parts - 1));
    GcFilling filling = {.window = find_window(stage, group),
                         .box = group->box,
                         .holes = use_spans(run, stage),
                         .thickness = find_thickness(group),
                         .seed = (uint32_t)gc_stage_int(stage, SEED)};

    if (!run->dry)
      find_range(&filling, &overview, holes->spans);
    filling.picture = run->ops->fetch(run, &overview, filling.window);

    const GcPatchLevel level = gc_patches_match(run, &filling);

    gc_blend_in(run, &filling, &level, (GcVec *)counters);
    run->used = used;
  }
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcVec *filled = run->ops->table(run, g_bytes_get_data(stage->counters, NULL),
                                        g_bytes_get_size(stage->counters));

  gc_loop_run(run, &gc_remove_loop, rect, 50,
              &(GcRemoving){*in, *out, use_spans(run, stage), filled});
}

const GcFilter gc_remove_object_filter = {
    .name = "remove-object",
    .label = N_("_Remove Object..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Fill the selection from the rest of the picture"),
    .help = "Use it to take a person, a wire or a spot out of a photograph.\n\n"

            "Every pixel where the mask is at least an eighth white is replaced, and so is every "
            "pixel within `grow` of one. No other changes. The hole is filled with patches from "
            "round it, regular structure is continued, and the light is blended in. One `seed` "
            "always gives one result. [Objects](objects.md#remove-object) has more.",
    .example = "remove-object mask=hole.png",
    GC_PARAMS(params),
    .n_positional = 4,
    .prepare = prepare,
    .apply = apply,
    .measure = measure,
};
