#include "engine/job/chain.h"

#include "engine/filters/common.h"
#include "engine/filters/opacity.h"
#include "engine/job/result-size.h"
#include "engine/job/second-pictures.h"

/* Between steps pixels are float. RGB is padded, so that a pixel is one aligned load. */
static GcFormat format_after(const GcStage *stage) {
  GcFormat format = stage->input;

  format.type = GC_FLOAT;
  format.channels = gc_is_grey(&format) ? format.channels : 4;
  format.linear = stage->linear;
  return gc_step_adds_alpha(stage->step) ? gc_format_with_alpha(format) : format;
}

static void prepare(GcStage *stage) {
  int opacity = gc_filter_find_param(stage->step->filter, "opacity");

  stage->opacity = opacity < 0 ? 1 : (float)gc_stage_number(stage, opacity);
  stage->mix_linear = stage->stored.linear && gc_step_works_as_stored(stage->step);
  stage->refusal = stage->only_sizes ? NULL : gc_step_describe_unbound(stage->step);
  if (!stage->refusal)
    stage->step->filter->prepare(stage);
  stage->exact &= stage->opacity == 1;
  stage->idle |= stage->opacity == 0 || stage->refusal;
  if (stage->idle)
    stage->n_counters = 0;
}

static GcChain *make_chain(const GcRecipe *recipe, const GcFormat *format, int width, int height,
                           bool only_sizes) {
  static guint64 last_id;
  GcChain *chain = g_new(GcChain, 1);
  GcFormat input = *format;

  *chain = (GcChain){.id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED),
                     .recipe = gc_recipe_copy(recipe),
                     .format = *format,
                     .result = *format,
                     .width = width,
                     .height = height,
                     .stages = g_new(GcStage, recipe->len),
                     .n_stages = (int)recipe->len};
  for (int i = 0; i < chain->n_stages; i++) {
    GcStage *stage = &chain->stages[i];

    *stage = (GcStage){.step = chain->recipe->pdata[i],
                       .input = input,
                       .stored = chain->result,
                       .width = width,
                       .height = height,
                       .only_sizes = only_sizes,
                       .out_width = width,
                       .out_height = height,
                       .linear = input.linear,
                       .changes = {0, 0, width, height},
                       .allocations = g_ptr_array_new_with_free_func(g_free)};
    prepare(stage);
    if (stage->idle)
      continue;
    input = format_after(stage);
    if (input.alpha)
      chain->result = gc_format_with_alpha(chain->result);
    width = stage->out_width;
    height = stage->out_height;
  }
  return chain;
}

GcChain *gc_chain_new(const GcRecipe *recipe, const GcFormat *format, int width, int height) {
  return make_chain(recipe, format, width, height, false);
}

void gc_chain_free(GcChain *chain) {
  for (int i = 0; i < chain->n_stages; i++) {
    g_ptr_array_unref(chain->stages[i].allocations);
    g_free(chain->stages[i].refusal);
    g_clear_pointer(&chain->stages[i].counters, g_bytes_unref);
    g_clear_pointer(&chain->stages[i].overview.pixels, g_bytes_unref);
  }
  g_ptr_array_unref(chain->recipe);
  g_free(chain->stages);
  g_free(chain);
}

gboolean gc_chain_check(const GcChain *chain, GError **error) {
  for (int i = 0; i < chain->n_stages; i++)
    if (chain->stages[i].refusal)
      return gc_fail(error, GC_ERROR_INPUT, "%s: %s", chain->stages[i].step->filter->name,
                     chain->stages[i].refusal);
  return TRUE;
}

gboolean gc_recipe_result_windows(const GcRecipe *recipe, int *width, int *height,
                                  GcWindow windows[2], GError **error) {
  g_autoptr(GcRecipe) geometry = gc_recipe_geometry(recipe);
  g_autoptr(GcChain) chain =
      make_chain(geometry, &(GcFormat){.channels = 1, .space = GC_SRGB}, *width, *height, true);
  GcRect result = gc_chain_bounds(chain, chain->n_stages);

  windows[0] = (GcWindow){0, *width};
  windows[1] = (GcWindow){0, *height};
  for (int i = 0; i < chain->n_stages; i++)
    for (int axis = 0; axis < 2 && !chain->stages[i].idle; axis++) {
      const GcStage *stage = &chain->stages[i];
      const double step = windows[axis].length / (axis ? stage->height : stage->width);

      windows[axis].start += stage->windows[axis].start * step;
      windows[axis].length = stage->windows[axis].length * step;
    }
  *width = result.w;
  *height = result.h;
  return gc_chain_check(chain, error);
}

gboolean gc_recipe_result_size(const GcRecipe *recipe, int *width, int *height, GError **error) {
  GcWindow windows[2];

  return gc_recipe_result_windows(recipe, width, height, windows, error);
}

gboolean gc_recipe_adds_alpha(const GcRecipe *recipe) {
  for (guint i = 0; recipe && i < recipe->len; i++)
    if (gc_step_adds_alpha(recipe->pdata[i]))
      return TRUE;
  return FALSE;
}

GcForecast gc_recipe_forecast(const GcRecipe *recipe, int width, int height) {
  /* From the CPU's times in docs/performance.md: a resize, and then a 5x5 convolution. */
  const double pixel_seconds = 4e-9, margin_seconds = 2e-9;
  GcForecast forecast = {.is_local = TRUE};

  if (!recipe)
    return forecast;

  g_autoptr(GcChain) chain =
      make_chain(recipe, &(GcFormat){.channels = 3, .space = GC_SRGB}, width, height, true);

  for (const GcStage *stage = chain->stages; stage < chain->stages + chain->n_stages; stage++) {
    const double margin = MAX(stage->margin_x, stage->margin_y);

    if (stage->idle)
      continue;
    forecast.is_local &= !stage->n_counters && stage->border != GC_BORDER_WRAP;
    forecast.margin += stage->margin_y;
    forecast.cpu_seconds += stage->seconds + (pixel_seconds + margin_seconds * margin * margin) *
                                                 MAX((double)stage->width * stage->height,
                                                     (double)stage->out_width * stage->out_height);
  }
  return forecast;
}

GcRect gc_chain_bounds(const GcChain *chain, int index) {
  for (int i = index - 1; i >= 0; i--)
    if (!chain->stages[i].idle)
      return (GcRect){0, 0, chain->stages[i].out_width, chain->stages[i].out_height};
  return (GcRect){0, 0, chain->width, chain->height};
}

gboolean gc_chain_keeps_geometry(const GcChain *chain, int index) {
  for (int i = 0; i < index; i++)
    if (!chain->stages[i].idle && chain->stages[i].step->filter->needs)
      return FALSE;
  return TRUE;
}

void gc_chain_margins(const GcChain *chain, int index, int *x, int *y) {
  *x = *y = 0;
  for (int i = 0; i < index; i++) {
    if (chain->stages[i].idle)
      continue;
    *x += chain->stages[i].margin_x;
    *y += chain->stages[i].margin_y;
  }
}

void gc_chain_conclude(GcChain *chain, int index, GBytes *counters) {
  GcStage *stage = &chain->stages[index];

  stage->counters = g_bytes_ref(counters);
  if (stage->step->filter->conclude)
    stage->step->filter->conclude(stage, g_bytes_get_data(counters, NULL));
}

void gc_chain_copy_counters(GcChain *chain, const GcChain *like, int n) {
  for (int i = 0; i < n; i++) {
    const size_t bytes = chain->stages[i].n_counters * sizeof(guint64);
    GBytes *theirs = like->stages[i].counters;

    if (!theirs || chain->stages[i].counters)
      continue;
    g_autoptr(GBytes) counters = g_bytes_get_size(theirs) == bytes
                                     ? g_bytes_ref(theirs)
                                     : g_bytes_new_take(g_malloc0(bytes), bytes);
    gc_chain_conclude(chain, i, counters);
  }
}

/* The region of a stage's input that @region of its output needs. */
static GcRect stage_needs(const GcJob *job, const GcStage *stage, GcRect region) {
  if (!stage->step->filter->needs)
    return gc_stage_grow(stage, region, stage->margin_x, stage->margin_y);

  GcRect input = {0, 0, stage->width, stage->height};
  GcRect needed = gc_rect_intersect(
      input, stage->step->filter->needs(
                 stage, gc_region_bounds(region, stage->out_width, stage->out_height)));
  /* A centred rectangle is the largest, since no edge cuts into earlier stages' margins. */
  return job->largest ? gc_rect_centred(needed.w + 2, needed.h + 2, input) : needed;
}

/* The region that stage @index must be given, for the job to cover @rect. */
static GcRect region_before(const GcJob *job, int index, GcRect rect) {
  const GcStage *measured = gc_job_measures(job);
  GcRect region = rect;
  gboolean wrapped = FALSE;

  if (measured)
    region = gc_region_grow(rect, measured->measure_margin, measured->measure_margin, FALSE,
                            measured->width, measured->height);
  for (int i = job->end - 1; i >= index; i--) {
    const GcStage *stage = &job->chain->stages[i];

    if (stage->idle)
      continue;
    /* A band at an edge will wrap, and a stage that moves pixels then needs all of that axis. */
    if (job->largest && wrapped && stage->step->filter->needs)
      region = (GcRect){0, 0, stage->out_width, stage->out_height};
    region = stage_needs(job, stage, region);
    wrapped |= stage->border == GC_BORDER_WRAP;
  }
  return region;
}

GcRect gc_job_needs(const GcJob *job, GcRect rect) {
  return region_before(job, 0, rect);
}

GcBand gc_job_band(const GcJob *job, GcRect rect, void *slot) {
  const GcChain *chain = job->chain;
  GcFormat mask = {.type = GC_FLOAT, .channels = 1, .linear = true, .space = chain->format.space};
  GcRect bounds = gc_chain_bounds(chain, job->end);
  GcRect second = gc_job_measures(job) && !job->masked ? (GcRect){rect.x, rect.y, 0, 0} : rect;
  GcBand band = {
      .rect = rect,
      .in =
          gc_view_make(slot, &chain->format, gc_job_needs(job, rect), chain->width, chain->height),
      .out = gc_view_make(NULL, job->masked ? &mask : &chain->result, second, bounds.w, bounds.h)};

  if (slot)
    band.out.data = band.in.data + gc_view_bytes(&band.in);
  return band;
}

static gboolean wraps(const GcView *view) {
  return view->region.x + view->region.w > view->width ||
         gc_rect_bottom(view->region) > view->height;
}

int gc_band_shared_rows(const GcBand *band, const GcBand *next) {
  GcRect a = band->in.region, b = next->in.region;
  gboolean continues = !wraps(&band->in) && !wraps(&next->in) && a.x == b.x && a.w == b.w &&
                       b.y >= a.y && gc_rect_bottom(b) >= gc_rect_bottom(a) &&
                       next->rect.y > band->rect.y;

  return continues ? MAX(gc_rect_bottom(a) - b.y, 0) : 0;
}

/* 8 and 16 bits survive a trip through float and the tone curve. Deeper samples do not. */
static void restore_deep_samples(const GcJob *job, GcRun *run, const GcBand *band) {
  GcType type = job->chain->format.type;
  unsigned kept = GC_ALL_COLORS;
  int n_applied = 0;
  bool exact = false;

  if (!gc_chain_keeps_geometry(job->chain, job->end))
    return;
  for (int i = 0; i < job->end; i++) {
    const GcStage *stage = &job->chain->stages[i];

    if (!stage->idle) {
      kept &= stage->kept;
      exact = stage->exact && n_applied == 0;
      n_applied++;
    }
  }
  bool unchanged = (type == GC_U32 || type == GC_DOUBLE) && !exact;
  if (n_applied == 0)
    run->ops->restore(run, &band->in, &band->out, band->rect, GC_ALL_COLORS | GC_ALPHA_TOO, false);
  else if (type != GC_U8 && type != GC_U16 && (kept || unchanged))
    run->ops->restore(run, &band->in, &band->out, band->rect, kept, unchanged);
}

/* Stages that run as one: neighbouring point steps, or any other stage alone. */
typedef struct {
  GcPoints stages; /* empty after the last group */
  int end;
} Group;

static Group group_from(const GcJob *job, int index) {
  Group group = {.end = index};

  for (; group.end < job->end; group.end++) {
    const GcStage *stage = &job->chain->stages[group.end];
    int n = group.stages.n;

    if (stage->idle)
      continue;
    if (n > 0 && (n == GC_MAX_POINTS || !stage->step->filter->point ||
                  !group.stages.stages[0]->step->filter->point))
      break;
    group.stages.stages[group.stages.n++] = stage;
  }
  return group;
}

#define FOR_EACH_GROUP(group, job)                                                                 \
  for (Group group = group_from(job, 0); (group).stages.n; (group) = group_from(job, (group).end))

/* The intermediate view for the result of a group that is not the chain's last. */
static GcView view_after(const GcJob *job, const Group *group, GcRect rect, void *buffer) {
  const GcStage *last = group->stages.stages[group->stages.n - 1];
  GcFormat format = format_after(last);

  return gc_view_make(buffer, &format, region_before(job, group->end, rect), last->out_width,
                      last->out_height);
}

/* Two buffers alternate as the intermediate views between groups. */
static void reserve_buffers(const GcJob *job, GcRun *run, GcRect rect, char *buffers[2]) {
  size_t bytes[2] = {0, 0};
  int current = 0;

  FOR_EACH_GROUP (group, job) {
    GcView view = view_after(job, &group, rect, NULL);

    if (group.end < job->chain->n_stages)
      bytes[current] = MAX(bytes[current], gc_view_bytes(&view));
    current = !current;
  }
  for (current = 0; current < 2; current++)
    buffers[current] = gc_run_scratch(run, bytes[current]);
}

static void apply_group(GcRun *run, const GcPoints *group, const GcView *in, const GcView *out,
                        GcRect rect) {
  const GcStage *stage = group->stages[0];
  const GcFilter *filter = stage->step->filter;

  if (group->n == 1 && stage->opacity == 1) {
    run->ops->entry(filter).apply(run, stage, in, out, rect);
  } else if (filter->point) {
    gc_points_run(run, group, in, out, rect);
  } else {
    GcFormat format = format_after(stage);
    GcView result = gc_view_make(NULL, &format, rect, stage->out_width, stage->out_height);
    GcBlend blend = gc_stage_blend(stage);

    result.data = gc_run_scratch(run, gc_view_bytes(&result));
    run->ops->entry(filter).apply(run, stage, in, &result, rect);
    gc_map_run(run, &gc_opacity_map, gc_map(in, &result, NULL, out, rect, blend.mix_linear),
               &blend);
  }
}

void gc_job_run(const GcJob *job, GcRun *run, const GcBand *band, uint64_t *counters) {
  const GcChain *chain = job->chain;
  const GcStage *stage = gc_job_measures(job);
  GcView in = band->in;
  char *buffers[2];
  int current = 0;

  run->used = 0;
  run->n_stages = MAX(job->end, 1);
  g_atomic_int_set(&run->permille, 0);
  reserve_buffers(job, run, band->rect, buffers);

  size_t base = run->used;
  FOR_EACH_GROUP (group, job) {
    GcView between = view_after(job, &group, band->rect, buffers[current]);
    GcView out = group.end == chain->n_stages ? band->out : between;
    GcRect piece;

    run->stage = (int)(group.stages.stages[0] - chain->stages);
    GC_FOR_EACH_PIECE (piece, between.region, between.width, between.height) {
      if (!run->error)
        apply_group(run, &group.stages, &in, &out, piece);
      run->used = base;
    }
    in = out;
    current = !current;
  }
  if (!stage) {
    restore_deep_samples(job, run, band);
    return;
  }
  run->ops->entry(stage->step->filter)
      .measure(run, stage, &in, job->masked ? &band->out : NULL, band->rect, counters);
}
