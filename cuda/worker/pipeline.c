#include "cuda/worker/pipeline.h"

#include "cuda/filters/registry.h"
#include "cuda/runtime/marks.h"
#include "engine/base/error.h"

/* A small area has all of its work on the last stream, whose kernels go before other jobs'. */
enum { UPLOAD, COMPUTE, DOWNLOAD, N_PHASES, PRIORITY = N_PHASES, N_STREAMS };
/* Each slot has an event for the end of each phase. The last event is the checkpoint's. */
enum { PACE_EVENT = GC_MAX_SLOTS * N_PHASES, N_EVENTS };

/* A view that fills a screen of 1920x1200. */
#define SMALL_AREA_PIXELS ((gint64)1920 * 1200)
/* The driver takes this for the highest priority that the card has. */
#define HIGHEST_PRIORITY (-100)
#define PACE_PAUSE_US 100
#define MEMORY_PAUSE_US 10000

struct GcPipeline {
  GcCard *card;
  GcPipelineBusy busy;
  gpointer busy_data;
  cudaStream_t streams[N_STREAMS]; /* each is made when it is first needed */
  cudaEvent_t events[N_EVENTS];
  GcStore store;
  GArray *kernel_marks; /* may be NULL */

  GcRequest *request;
  GcPlan plan;
  GcCudaRun run;

  GcRect area;
  gboolean rendering, small;
  GcBand last; /* the band that was submitted last */
  int n_bands, n_submitted, n_done;
};

GcPipeline *gc_pipeline_new(GcCard *card, GcPipelineBusy busy, gpointer data) {
  GcPipeline *self = g_new(GcPipeline, 1);

  *self = (GcPipeline){.card = card, .busy = busy, .busy_data = data, .store = {.card = card}};
  return self;
}

static void set_rendering(GcPipeline *self, gboolean rendering) {
  self->card->n_rendering += rendering - self->rendering;
  self->card->worked_at = g_get_monotonic_time();
  self->rendering = rendering;
}

static gboolean query(cudaEvent_t event, gboolean *passed, GError **error) {
  cudaError_t result = cudaEventQuery(event);

  *passed = result == cudaSuccess;
  return result == cudaErrorNotReady ? TRUE : gc_cuda_check(result, "cudaEventQuery", error);
}

/* Unlike cudaStreamSynchronize(), this lets other jobs have their turns. */
static gboolean wait_for_stream(GcPipeline *self, cudaStream_t stream, GError **error) {
  cudaEvent_t event = self->events[PACE_EVENT];
  gboolean passed = FALSE;

  if (!GC_CUDA(error, cudaEventRecord, event, stream))
    return FALSE;
  while (query(event, &passed, error)) {
    if (passed)
      return TRUE;
    gc_turn_yield(&self->card->turns, PACE_PAUSE_US);
  }
  return FALSE;
}

static gboolean tear_down(GcPipeline *self, GError **error) {
  for (int i = 0; i < N_STREAMS && self->rendering; i++)
    if (self->streams[i] && !wait_for_stream(self, self->streams[i], error))
      return FALSE;
  gc_store_release(&self->store);
  if (!gc_cuda_run_drop_textures(&self->run, error))
    return FALSE;
  for (int i = 0; i < N_EVENTS; i++)
    if (self->events[i] && !GC_CUDA(error, cudaEventDestroy, self->events[i]))
      return FALSE;
  for (int i = 0; i < N_STREAMS; i++)
    if (self->streams[i] && !GC_CUDA(error, cudaStreamDestroy, self->streams[i]))
      return FALSE;
  return gc_pool_trim(&self->card->pool, error);
}

gboolean gc_pipeline_free(GcPipeline *self, GError **error) {
  gboolean done = tear_down(self, error);

  set_rendering(self, FALSE);
  gc_run_clear(&self->run.run);
  g_clear_pointer(&self->request, gc_request_free);
  g_free(self);
  return done;
}

/* A resident job has no copies to overlap. */
static int choose_stream(const GcPipeline *self, int phase) {
  return self->small ? PRIORITY : self->plan.slot_bytes == 0 ? COMPUTE : phase;
}

static cudaStream_t stream_for(const GcPipeline *self, int phase) {
  return self->streams[choose_stream(self, phase)];
}

static gboolean make_stream(GcPipeline *self, int index, GError **error) {
  return self->streams[index] ||
         GC_CUDA(error, cudaStreamCreateWithPriority, &self->streams[index], cudaStreamNonBlocking,
                 index == PRIORITY ? HIGHEST_PRIORITY : 0);
}

gboolean gc_pipeline_lend_stream(GcPipeline *self, cudaStream_t *stream, GError **error) {
  const gboolean made = make_stream(self, COMPUTE, error);

  *stream = self->streams[COMPUTE];
  return made;
}

/* Waits for the checkpoint before this one, so that the card always has work but never much. */
static gboolean pace(gpointer data, GError **error) {
  GcPipeline *self = data;
  gboolean passed = FALSE;

  gc_turn_yield(&self->card->turns, 0);
  while (query(self->events[PACE_EVENT], &passed, error)) {
    self->card->worked_at = g_get_monotonic_time();
    if (!self->busy(self->busy_data, passed ? self->run.run.permille : -1, error))
      return FALSE;
    if (passed)
      return GC_CUDA(error, cudaEventRecord, self->events[PACE_EVENT], stream_for(self, COMPUTE));
    gc_turn_yield(&self->card->turns, PACE_PAUSE_US);
  }
  return FALSE;
}

char *gc_pipeline_ring(const GcPipeline *self) {
  return self->store.buffers[GC_BUFFER_RING]->data;
}

/* The slots' address for kernels. */
static char *slots_of(const GcPipeline *self) {
  return self->plan.in_place ? self->store.buffers[GC_BUFFER_RING]->mapped
                             : self->store.buffers[GC_BUFFER_SLOTS]->data;
}

static char *counters_of(const GcPipeline *self) {
  size_t slots_bytes = self->plan.in_place ? 0 : (size_t)self->plan.n_slots * self->plan.slot_bytes;

  return self->store.buffers[GC_BUFFER_SLOTS]->data + slots_bytes;
}

/* Waiting for a job that has been silent for a second could deadlock: it may wait for our client.
 */
static gboolean others_will_finish(const GcCard *card) {
  return card->n_rendering > 0 && g_get_monotonic_time() - card->worked_at < G_TIME_SPAN_SECOND;
}

/* Waits for other jobs if they hold the memory that this job needs. */
static gboolean reserve_memory(GcPipeline *self, GError **error) {
  for (;;) {
    g_autoptr(GError) cause = NULL;

    if (gc_store_prepare(&self->store, &self->request->job, &self->request->settings, &self->plan,
                         &cause))
      return TRUE;
    if (cause->code != GC_ERROR_MEMORY || !others_will_finish(self->card)) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return FALSE;
    }
    gc_turn_yield(&self->card->turns, MEMORY_PAUSE_US);
    if (!self->busy(self->busy_data, 0, error))
      return FALSE;
  }
}

GcStore *gc_pipeline_end_job(GcPipeline *self, GcView *result, GError **error) {
  const GcJob *job = self->request ? &self->request->job : NULL;

  if (self->rendering) {
    gc_malformed("the last job is not done", error);
    return NULL;
  }
  if (result && job && job->keeps_result && self->n_bands > 0 &&
      gc_rect_equal(self->area, gc_chain_bounds(job->chain, job->end)))
    *result = gc_store_result(&self->store, job);
  gc_run_clear(&self->run.run);
  g_clear_pointer(&self->request, gc_request_free);
  self->n_bands = self->n_submitted = self->n_done = 0;
  self->plan = (GcPlan){0};
  return &self->store;
}

gboolean gc_pipeline_begin(GcPipeline *self, GcRequest *request, GcPlan *plan, int *ring_fd,
                           GError **error) {
  if (!gc_pipeline_end_job(self, NULL, error)) {
    gc_request_free(request);
    return FALSE;
  }
  self->request = request;
  for (int i = 0; i < N_EVENTS; i++)
    if (!self->events[i] &&
        !GC_CUDA(error, cudaEventCreateWithFlags, &self->events[i], cudaEventDisableTiming))
      return FALSE;
  if (!reserve_memory(self, error))
    return FALSE;

  *plan = self->plan;
  *ring_fd = self->store.buffers[GC_BUFFER_RING]->fd;
  gc_cuda_run_init(&self->run, &self->card->device, NULL,
                   self->store.buffers[GC_BUFFER_ARENA]->data, plan->arena_bytes);
  self->run.pace = pace;
  self->run.pace_data = self;
  set_rendering(self, TRUE);
  return TRUE;
}

/* A measuring job has one area. Other jobs take any area no larger than the planned one. */
static gboolean accepts_area(const GcPipeline *self, GcRect area) {
  const GcJob *job = &self->request->job;

  if (gc_job_measures(job))
    return self->n_bands == 0 && gc_rect_equal(area, job->area);
  return gc_rect_lies_in(area, gc_chain_bounds(job->chain, job->end)) && area.w <= job->area.w &&
         area.h <= job->area.h;
}

static gboolean start_area(GcPipeline *self, GcRect area, GError **error) {
  if (!self->request || self->n_done < self->n_bands || !accepts_area(self, area))
    return gc_malformed("area", error);
  if (!gc_store_prefetch(&self->store, error))
    return FALSE;
  self->area = area;
  self->small = (gint64)area.w * area.h <= SMALL_AREA_PIXELS;
  self->n_bands = gc_plan_count_bands(&self->plan, area);
  self->n_submitted = self->n_done = 0;
  set_rendering(self, TRUE);

  for (int phase = 0; phase < N_PHASES; phase++)
    if (!make_stream(self, choose_stream(self, phase), error))
      return FALSE;
  self->run.stream = stream_for(self, COMPUTE);
  if (!self->plan.counter_bytes)
    return TRUE;
  return GC_CUDA(error, cudaMemsetAsync, counters_of(self), 0, self->plan.counter_bytes,
                 self->run.stream);
}

/* Makes the slot's next phase wait for the end of @phase. */
static gboolean end_phase(GcPipeline *self, int slot, int phase, GError **error) {
  cudaEvent_t event = self->events[slot * N_PHASES + phase];

  if (phase != DOWNLOAD && choose_stream(self, phase) == choose_stream(self, phase + 1))
    return TRUE;
  if (!GC_CUDA(error, cudaEventRecord, event, stream_for(self, phase)))
    return FALSE;
  return phase == DOWNLOAD
             ? TRUE
             : GC_CUDA(error, cudaStreamWaitEvent, stream_for(self, phase + 1), event, 0);
}

/* Copies between @card and the same offset in the ring. */
static gboolean transfer(GcPipeline *self, int phase, char *card, size_t bytes, GError **error) {
  if (bytes == 0 || self->plan.in_place)
    return TRUE;

  char *host = gc_pipeline_ring(self) + (card - slots_of(self));
  cudaStream_t stream = stream_for(self, phase);

  if (phase == UPLOAD)
    return GC_CUDA(error, cudaMemcpyAsync, card, host, bytes, cudaMemcpyHostToDevice, stream);
  return GC_CUDA(error, cudaMemcpyAsync, host, card, bytes, cudaMemcpyDeviceToHost, stream);
}

static gboolean copy_on_card(GcPipeline *self, int phase, const GcView *to, const GcView *from,
                             GcRect rect, GError **error) {
  return GC_CUDA(error, cudaMemcpy2DAsync, gc_view_at(to, rect.x, rect.y), to->pitch,
                 gc_view_at(from, rect.x, rect.y), from->pitch,
                 (size_t)rect.w * gc_pixel_bytes(&to->format), (size_t)rect.h,
                 self->plan.in_place ? cudaMemcpyDefault : cudaMemcpyDeviceToDevice,
                 stream_for(self, phase));
}

/* Fills the band's slot on the card. Only what the card does not have yet comes from the ring. */
static gboolean load(GcPipeline *self, const GcBand *band, GError **error) {
  const GcJob *job = &self->request->job;
  const GcView *in = &band->in;
  GcView layer = gc_store_layer(&self->store, job);
  gboolean on_card = self->plan.input == GC_INPUT_ON_CARD;
  GcRect shared = in->region, piece;

  /* Rows shared with the previous band are not reused in place: the client may refill its slot. */
  gboolean follows = self->n_submitted && self->plan.n_slots > 1 && !self->plan.in_place;
  shared.h = follows ? gc_band_shared_rows(&self->last, band) : 0;
  char *start = on_card ? band->out.data : in->data + (size_t)shared.h * in->pitch;
  char *end = band->out.data + (job->masked ? gc_view_bytes(&band->out) : 0);

  if (!transfer(self, UPLOAD, start, (size_t)(end - start), error))
    return FALSE;
  if (on_card) {
    GC_FOR_EACH_PIECE (piece, in->region, in->width, in->height)
      if (!copy_on_card(self, UPLOAD, in, &layer, piece, error))
        return FALSE;
    return TRUE;
  }
  if (shared.h && !copy_on_card(self, UPLOAD, in, &self->last.in, shared, error))
    return FALSE;
  if (self->plan.input == GC_INPUT_KEPT)
    return copy_on_card(self, UPLOAD, &layer, in, band->rect, error);
  return TRUE;
}

void gc_pipeline_mark_kernels(GcPipeline *self, GArray *marks) {
  self->kernel_marks = marks;
}

static gboolean mark_kernels(GcPipeline *self, GError **error) {
  return !self->kernel_marks || gc_marks_add(self->kernel_marks, self->run.stream, error);
}

static gboolean compute(GcPipeline *self, const GcBand *band, GError **error) {
  GcRun *run = &self->run.run;

  if (!mark_kernels(self, error))
    return FALSE;
  gc_job_run(&self->request->job, run, band, (uint64_t *)counters_of(self));
  if (!run->error)
    return mark_kernels(self, error);
  g_propagate_error(error, g_error_copy(run->error));
  return FALSE;
}

static gboolean unload(GcPipeline *self, const GcBand *band, GError **error) {
  const GcJob *job = &self->request->job;
  GcView result = gc_store_result(&self->store, job);

  if (job->keeps_result)
    return copy_on_card(self, DOWNLOAD, &result, &band->out, band->rect, error);
  return transfer(self, DOWNLOAD, band->out.data,
                  gc_job_measures(job) ? 0 : gc_view_bytes(&band->out), error);
}

gboolean gc_pipeline_submit(GcPipeline *self, GcRect area, int index, GError **error) {
  if (index == 0 && !start_area(self, area, error))
    return FALSE;
  if (index != self->n_submitted || index >= self->n_bands || !gc_rect_equal(area, self->area) ||
      gc_pipeline_count_pending(self) == self->plan.n_slots)
    return gc_malformed("band", error);

  const GcJob *job = &self->request->job;
  GcBand band = gc_plan_lay_out_band(&self->plan, job, area, index, slots_of(self));
  int slot = index % self->plan.n_slots;
  gboolean resident = self->plan.slot_bytes == 0;

  if (!gc_plan_check_band(&self->plan, &band, error))
    return FALSE;
  if (resident) {
    band.in = gc_store_layer(&self->store, job);
    band.out = gc_store_result(&self->store, job);
  }
  if (!(resident || load(self, &band, error)) || !end_phase(self, slot, UPLOAD, error))
    return FALSE;
  if (!compute(self, &band, error) || !end_phase(self, slot, COMPUTE, error))
    return FALSE;
  if (!(resident || unload(self, &band, error)) || !end_phase(self, slot, DOWNLOAD, error))
    return FALSE;
  self->last = band;
  self->n_submitted++;
  return TRUE;
}

int gc_pipeline_count_pending(const GcPipeline *self) {
  return self->n_submitted - self->n_done;
}

gboolean gc_pipeline_is_rendering(const GcPipeline *self) {
  return self->rendering;
}

gboolean gc_pipeline_is_urgent(const GcPipeline *self) {
  return self->n_bands == 1 && !self->request->job.keeps_result;
}

gboolean gc_pipeline_poll(GcPipeline *self, gboolean *done, GError **error) {
  *done = FALSE;
  if (gc_pipeline_count_pending(self) == 0)
    return TRUE;

  int slot = self->n_done % self->plan.n_slots;

  self->card->worked_at = g_get_monotonic_time();
  if (!query(self->events[slot * N_PHASES + DOWNLOAD], done, error))
    return FALSE;
  if (!*done)
    return TRUE;
  if (++self->n_done < self->n_bands)
    return TRUE;
  if (self->plan.input == GC_INPUT_KEPT)
    self->store.generation = self->request->job.generation;
  set_rendering(self, FALSE);
  return gc_cuda_run_drop_textures(&self->run, error);
}

GBytes *gc_pipeline_take_counters(GcPipeline *self, GError **error) {
  size_t bytes = self->plan.counter_bytes;

  if (!bytes || self->rendering) {
    gc_malformed("finish", error);
    return NULL;
  }
  g_autofree void *counters = g_malloc(bytes);
  cudaStream_t stream = stream_for(self, COMPUTE);
  if (!GC_CUDA(error, cudaMemcpyAsync, counters, counters_of(self), bytes, cudaMemcpyDeviceToHost,
               stream))
    return NULL;
  if (!GC_CUDA(error, cudaStreamSynchronize, stream))
    return NULL;
  return g_bytes_new_take(g_steal_pointer(&counters), bytes);
}
