#include "cuda/worker/local.h"

#include "cuda/worker/pipeline.h"

struct GcLocal {
  GcCard *card;
  GcSettings settings;
  GcPipeline *pipeline;
};

typedef struct {
  GcPipeline *pipeline;
  const GcJob *job;
  GcSource *source;
  GByteArray *result;
  GcPlan plan;
  int n_collected;
} Pass;

static gboolean keep_waiting(G_GNUC_UNUSED gpointer data, G_GNUC_UNUSED int permille,
                             G_GNUC_UNUSED GError **error) {
  return TRUE;
}

GcLocal *gc_local_new(GcCard *card, GcMemoryMode mode) {
  GcLocal *self = g_new(GcLocal, 1);

  *self = (GcLocal){card, {.memory = mode}, gc_pipeline_new(card, keep_waiting, NULL)};
  return self;
}

gboolean gc_local_free(GcLocal *self, GError **error) {
  gboolean freed = gc_pipeline_free(self->pipeline, error);

  g_free(self);
  return freed;
}

void gc_local_mark_kernels(GcLocal *self, GArray *marks) {
  gc_pipeline_mark_kernels(self->pipeline, marks);
}

static gboolean begin(Pass *pass, const GcSettings *settings, GError **error) {
  g_autoptr(GcAssets) sent = gc_assets_new();
  g_autoptr(GcAssets) received = gc_assets_new();
  g_autoptr(GVariant) body = g_variant_ref_sink(gc_request_encode(pass->job, settings, sent));
  GcRequest *request = gc_request_decode(body, received, error);
  int ring = -1;

  if (!request)
    return FALSE;
  return gc_pipeline_begin(pass->pipeline, request, &pass->plan, &ring, error);
}

static GcBand nth_band(const Pass *pass, int index) {
  return gc_plan_lay_out_band(&pass->plan, pass->job, pass->job->area, index,
                              gc_pipeline_ring(pass->pipeline));
}

static gboolean submit(Pass *pass, int index, GError **error) {
  GcSource *source = pass->source;
  GcBand band = nth_band(pass, index);
  GcRect piece;

  if (pass->plan.input != GC_INPUT_ON_CARD) {
    GC_FOR_EACH_PIECE (piece, band.in.region, source->width, source->height)
      if (!source->read(source, piece, gc_view_at(&band.in, piece.x, piece.y), band.in.pitch,
                        error))
        return FALSE;
  }
  if (pass->job->masked &&
      !source->read_mask(source, band.rect, band.out.data, band.out.pitch, error))
    return FALSE;
  return gc_pipeline_submit(pass->pipeline, pass->job->area, index, error);
}

static gboolean collect(Pass *pass, GError **error) {
  GcBand band = nth_band(pass, pass->n_collected++);
  size_t row_bytes = (size_t)band.rect.w * gc_pixel_bytes(&band.out.format);

  for (gboolean done = FALSE; !done;)
    if (!gc_pipeline_poll(pass->pipeline, &done, error))
      return FALSE;
  for (int y = 0; y < band.rect.h && !gc_job_measures(pass->job); y++)
    g_byte_array_append(pass->result, (guint8 *)band.out.data + (size_t)y * band.out.pitch,
                        (guint)row_bytes);
  return TRUE;
}

/* Leaves the job in flight once @most_bands have come back. */
static gboolean run_job(GcLocal *self, const GcJob *job, GcSource *source, int most_bands,
                        GByteArray *result, GError **error) {
  Pass pass = {.pipeline = self->pipeline, .job = job, .source = source, .result = result};

  if (!begin(&pass, &self->settings, error))
    return FALSE;
  int n_bands = gc_plan_count_bands(&pass.plan, job->area), next = 0;
  while (pass.n_collected < MIN(n_bands, most_bands)) {
    for (; next < MIN(n_bands, pass.n_collected + pass.plan.n_slots); next++)
      if (!submit(&pass, next, error))
        return FALSE;
    if (!collect(&pass, error))
      return FALSE;
  }
  return TRUE;
}

/* A trial's picture is so small that its overview is not resized. */
static gboolean read_overview(GcStage *stage, GcSource *source, GError **error) {
  const size_t bytes = gc_stage_overview_offset(stage, stage->overview.n_parts);

  stage->overview.pixels = g_bytes_new_take(g_malloc(bytes), bytes);
  for (int i = 0; i < stage->overview.n_parts; i++) {
    const GcView part = gc_stage_overview(stage, i);

    if (!source->read(source, part.region, part.data, part.pitch, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean measure(GcLocal *self, GcChain *chain, int index, GcSource *source,
                        GByteArray *result, GError **error) {
  GcJob job = {.chain = chain,
               .end = index,
               .area =
                   chain->stages[index].overview.n_parts ? (GcRect){0, 0, 1, 1} : source->selection,
               .masked = source->read_mask != NULL,
               .generation = source->generation};

  if (!read_overview(&chain->stages[index], source, error) ||
      !run_job(self, &job, source, G_MAXINT, result, error))
    return FALSE;
  g_autoptr(GBytes) counters = gc_pipeline_take_counters(self->pipeline, error);
  if (!counters)
    return FALSE;
  g_byte_array_append(result, g_bytes_get_data(counters, NULL), (guint)g_bytes_get_size(counters));
  gc_chain_conclude(chain, index, counters);
  return TRUE;
}

/* As when a client hangs up in the middle of a job, and another comes. */
static gboolean cancel_job(GcLocal *self, const GcJob *job, GcSource *source, GByteArray *result,
                           GError **error) {
  if (!run_job(self, job, source, 1, result, error))
    return FALSE;
  gboolean freed = gc_pipeline_free(self->pipeline, error);
  self->pipeline = gc_pipeline_new(self->card, keep_waiting, NULL);
  return freed;
}

static GcRecipe *recipe_of(const GcTrial *trial, GError **error) {
  if (trial->recipe)
    return gc_trial_recipe_new(trial, error);

  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  g_ptr_array_add(recipe, gc_step_new(&gc_histogram_filter));
  if (!gc_step_set_number(recipe->pdata[0], 0, trial->bins, error))
    return NULL;
  return g_steal_pointer(&recipe);
}

gboolean gc_local_run(GcLocal *self, const GcTrial *trial, GcSource *source, GByteArray *result,
                      GError **error) {
  g_autoptr(GcRecipe) recipe = recipe_of(trial, error);

  if (!recipe)
    return FALSE;
  g_autoptr(GcChain) chain = gc_chain_new(recipe, &source->format, source->width, source->height);
  g_byte_array_set_size(result, 0);
  for (int i = 0; i < chain->n_stages; i++)
    if (chain->stages[i].n_counters && !measure(self, chain, i, source, result, error))
      return FALSE;
  if (!trial->recipe)
    return TRUE;

  GcJob job = {.chain = chain,
               .end = chain->n_stages,
               .area = gc_chain_bounds(chain, chain->n_stages),
               .generation = source->generation};
  if (trial->kind == GC_TRIAL_CANCEL && !cancel_job(self, &job, source, result, error))
    return FALSE;
  return run_job(self, &job, source, G_MAXINT, result, error);
}
