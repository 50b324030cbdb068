#include "engine/render/renderer.h"

#include "engine/render/card-jpeg.h"
#include "engine/render/measure.h"

struct GcEngine {
  GcDispatcher dispatcher;
  GcMeasurements measurements;
};

struct GcRenderer {
  GcRecipe *recipe;
  GcMeasurer measurer; /* with the source and the chain */
  guint64 generation;  /* that the chain is ready for */
};

GcEngine *gc_engine_new(const GcSettings *settings, const char *worker_path, GPid owner) {
  GcEngine *engine = g_new(GcEngine, 1);

  *engine = (GcEngine){
      .dispatcher = {.settings = *settings, .worker_path = g_strdup(worker_path), .owner = owner}};
  return engine;
}

void gc_engine_free(GcEngine *engine) {
  if (!engine)
    return;
  gc_dispatcher_clear(&engine->dispatcher);
  gc_measurements_clear(&engine->measurements);
  g_free(engine);
}

const GcSettings *gc_engine_settings(const GcEngine *engine) {
  return &engine->dispatcher.settings;
}

const char *gc_engine_fallback_reason(const GcEngine *engine) {
  return engine->dispatcher.fallback_reason;
}

gboolean gc_engine_lacks_card(const GcEngine *engine) {
  return engine->dispatcher.lacks_card;
}

void gc_engine_set_fallback_reason(GcEngine *engine, const char *reason) {
  gc_dispatcher_set_fallback_reason(&engine->dispatcher, reason);
}

GcStatus *gc_engine_status(GcEngine *engine) {
  return gc_dispatcher_status(&engine->dispatcher);
}

GcRenderer *gc_renderer_new(GcEngine *engine, const GcRecipe *recipe, GcSource *source,
                            GError **error) {
  g_return_val_if_fail(source->generation != 0 && recipe->len > 0, NULL);
  for (guint i = 0; i < recipe->len; i++)
    if (!gc_step_check(recipe->pdata[i], error))
      return NULL;

  g_autoptr(GcRenderer) renderer = g_new(GcRenderer, 1);
  *renderer = (GcRenderer){
      .recipe = gc_recipe_copy(recipe),
      .measurer = {.dispatcher = &engine->dispatcher,
                   .kept = &engine->measurements,
                   .source = source,
                   .chain = gc_chain_new(recipe, &source->format, source->width, source->height)},
      .generation = source->generation};
  return gc_chain_check(renderer->measurer.chain, error) ? g_steal_pointer(&renderer) : NULL;
}

void gc_renderer_free(GcRenderer *renderer) {
  if (!renderer)
    return;
  gc_chain_free(renderer->measurer.chain);
  g_ptr_array_unref(renderer->recipe);
  g_free(renderer);
}

void gc_renderer_set_engine(GcRenderer *renderer, GcEngine *engine) {
  renderer->measurer.dispatcher = &engine->dispatcher;
  renderer->measurer.kept = &engine->measurements;
}

static gboolean measures(const GcChain *chain) {
  for (int i = 0; i < chain->n_stages; i++)
    if (chain->stages[i].n_counters)
      return TRUE;
  return FALSE;
}

/* A chain that measures nothing stays valid when only the source's pixels change. */
static void update_chain(GcRenderer *self) {
  const GcSource *source = self->measurer.source;
  const GcChain *old = self->measurer.chain;

  if (self->generation == source->generation)
    return;
  self->generation = source->generation;
  if (!measures(old) && old->width == source->width && old->height == source->height &&
      gc_format_equal(&old->format, &source->format))
    return;
  gc_chain_free(self->measurer.chain);
  self->measurer.chain = gc_chain_new(self->recipe, &source->format, source->width, source->height);
}

GcRect gc_renderer_bounds(GcRenderer *self) {
  update_chain(self);
  return gc_chain_bounds(self->measurer.chain, self->measurer.chain->n_stages);
}

GcFormat gc_renderer_format(GcRenderer *self) {
  update_chain(self);
  return self->measurer.chain->result;
}

static gboolean awaits_counters(const GcStage *stage) {
  return stage->n_counters && !stage->counters;
}

static GcRect needs_once_measured(const GcChain *chain, GcRect rect) {
  GcJob job = {.chain = chain, .end = chain->n_stages};

  return gc_region_bounds(gc_job_needs(&job, rect), chain->width, chain->height);
}

GcRect gc_renderer_needs(GcRenderer *self, GcRect rect) {
  GcMeasurer *measurer = &self->measurer;

  rect = gc_rect_intersect(rect, gc_renderer_bounds(self));
  if (rect.w == 0)
    return rect;
  for (int i = 0; i < measurer->chain->n_stages; i++)
    if (awaits_counters(&measurer->chain->stages[i]) && !gc_measure_stage(measurer, i, NULL, NULL))
      return gc_chain_bounds(measurer->chain, 0);
  return needs_once_measured(measurer->chain, rect);
}

int gc_renderer_margin(GcRenderer *self) {
  int x = 0, y = 0;

  update_chain(self);
  gc_chain_margins(self->measurer.chain, self->measurer.chain->n_stages, &x, &y);
  return MAX(x, y);
}

/* A stage reads as far one way as the other, so a corner shows the margins. */
void gc_renderer_reach(GcRenderer *self, int *x, int *y) {
  update_chain(self);

  const GcChain *chain = self->measurer.chain;
  GcRect reached = gc_chain_bounds(chain, 0);
  if (!measures(chain) && gc_chain_keeps_geometry(chain, chain->n_stages))
    reached = needs_once_measured(chain, (GcRect){0, 0, 1, 1});
  *x = reached.w - 1;
  *y = reached.h - 1;
}

GcRect gc_renderer_changes(GcRenderer *self) {
  GcRect changes = {0};

  update_chain(self);
  for (int i = 0; i < self->measurer.chain->n_stages; i++)
    changes = gc_rect_union(changes, self->measurer.chain->stages[i].changes);
  return changes;
}

static void copy_chosen_values(GcStep *step, const GcStage *stage) {
  for (int i = 0; stage->chosen && i < step->filter->n_params; i++)
    if (stage->chosen[i].set && !step->values[i].set)
      gc_step_set_number(step, i, stage->chosen[i].number, NULL);
}

GcRecipe *gc_renderer_chosen(const GcRenderer *self) {
  const GcChain *chain = self->measurer.chain;
  GcRecipe *recipe = gc_recipe_copy(self->recipe);

  /* More stages mean a picture that was scaled (see range.h), whose numbers are not the user's. */
  for (int i = 0; chain->n_stages == (int)recipe->len && i < chain->n_stages; i++)
    copy_chosen_values(recipe->pdata[i], &chain->stages[i]);
  return recipe;
}

/* For the progress, studying an overview is worth many passes. */
static int count_passes(const GcStage *stage) {
  return stage->overview.n_parts ? 10 : 1;
}

/* Measures for all stages but the last @n_skipped, and leaves @pass ready for one more pass. */
static gboolean measure_stages(GcRenderer *self, int n_skipped, const GcProgress *progress,
                               GcPass *pass, GError **error) {
  int n_passes = 1;

  for (int i = 0; i < self->measurer.chain->n_stages - n_skipped; i++)
    n_passes += awaits_counters(&self->measurer.chain->stages[i]) *
                count_passes(&self->measurer.chain->stages[i]);
  gc_pass_init(pass);
  pass->source = self->measurer.source;
  pass->progress = progress;
  for (int i = 0; i < self->measurer.chain->n_stages - n_skipped; i++) {
    if (!awaits_counters(&self->measurer.chain->stages[i]))
      continue;
    pass->span = (double)count_passes(&self->measurer.chain->stages[i]) / n_passes;
    if (!gc_measure_stage(&self->measurer, i, pass, error))
      return FALSE;
    pass->start += pass->span;
  }
  pass->span = 1.0 / n_passes;
  return TRUE;
}

gboolean gc_renderer_measure(GcRenderer *self, const GcProgress *progress, GError **error) {
  GcPass pass;

  update_chain(self);

  const gboolean done = measure_stages(self, 0, progress, &pass, error);

  gc_dispatcher_trim(self->measurer.dispatcher);
  return done;
}

void gc_renderer_measure_like(GcRenderer *self, const GcRenderer *whole) {
  const GcChain *like = whole->measurer.chain;

  update_chain(self);
  if (like->n_stages == self->measurer.chain->n_stages)
    gc_chain_copy_counters(self->measurer.chain, like, like->n_stages);
}

/* Without a @sink, the card keeps the result. */
static gboolean render(GcRenderer *self, GcRect rect, GcSink *sink, const GcProgress *progress,
                       GError **error) {
  gboolean read_before = measures(self->measurer.chain) || self->measurer.source->on_card;
  GcPass pass;

  if (!measure_stages(self, 0, progress, &pass, error))
    return FALSE;

  GcJob job = {.chain = self->measurer.chain,
               .end = self->measurer.chain->n_stages,
               .area = rect,
               .generation = read_before ? self->generation : 0,
               .keeps_result = !sink};
  pass.job = &job;
  pass.sink = sink;
  return gc_dispatcher_run(self->measurer.dispatcher, &pass, error);
}

gboolean gc_renderer_render(GcRenderer *self, GcRect rect, GcSink *sink, const GcProgress *progress,
                            GError **error) {
  rect = gc_rect_intersect(rect, gc_renderer_bounds(self));
  if (rect.w == 0)
    return TRUE;

  gboolean done = render(self, rect, sink, progress, error);
  gc_dispatcher_trim(self->measurer.dispatcher);
  return done;
}

gboolean gc_engine_apply(GcEngine *engine, const GcRecipe *recipe, GcSource *source, GcRect area,
                         GcSink *sink, const GcProgress *progress, GError **error) {
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, source, error);

  if (!renderer)
    return FALSE;
  return gc_renderer_render(renderer, area, sink, progress, error);
}

GcHistogram *gc_engine_count(GcEngine *engine, const GcRecipe *before, GcSource *source, int bins,
                             gboolean may_scale, const GcProgress *progress, GError **error) {
  g_autoptr(GcRecipe) recipe = before ? gc_recipe_copy(before) : gc_recipe_new();
  GcStep *step = gc_step_new(&gc_histogram_filter);
  GcPass pass;

  g_ptr_array_add(recipe, step);
  if (!gc_step_set_number(step, 0, bins, error))
    return NULL;
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, source, error);
  if (!renderer || !measure_stages(renderer, 1, progress, &pass, error))
    return NULL;
  GcHistogram *histogram = gc_measure_histogram(&renderer->measurer, may_scale, pass, error);
  gc_dispatcher_trim(&engine->dispatcher);
  return histogram;
}

GcHistogram *gc_engine_histogram(GcEngine *engine, GcSource *source, int bins,
                                 const GcProgress *progress, GError **error) {
  return gc_engine_count(engine, NULL, source, bins, TRUE, progress, error);
}

gboolean gc_engine_decode(GcEngine *engine, int fd, const GcJpegInput *input, GcSource *source,
                          GError **error) {
  source->on_card = gc_card_jpeg_decode(&engine->dispatcher, fd, input, source->generation, error);
  return source->on_card;
}

gboolean gc_renderer_keep(GcRenderer *self, GcSource *result, const GcProgress *progress,
                          GError **error) {
  const GcRect all = gc_renderer_bounds(self);

  *result = (GcSource){.format = gc_renderer_format(self),
                       .width = all.w,
                       .height = all.h,
                       .selection = all,
                       .generation = gc_generation_new(),
                       .read = result->read};
  result->on_card = render(self, all, NULL, progress, error) &&
                    gc_card_reuse_result(self->measurer.dispatcher, result->generation, error);
  return result->on_card;
}

GBytes *gc_renderer_encode(GcRenderer *self, const GcJpegOutput *output, const GcProgress *progress,
                           GError **error) {
  if (!render(self, gc_renderer_bounds(self), NULL, progress, error))
    return NULL;
  return gc_card_jpeg_encode(self->measurer.dispatcher, output, error);
}
