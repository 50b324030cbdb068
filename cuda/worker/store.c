#include "cuda/worker/store.h"

#include "cuda/filters/registry.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

static void release(GcStore *store, GcBufferKind kind) {
  gc_pool_give(&store->card->pool, &store->buffers[kind]);
  if (kind == GC_BUFFER_LAYER)
    store->generation = 0;
}

void gc_store_release(GcStore *store) {
  for (GcBufferKind kind = 0; kind < GC_N_BUFFER_KINDS; kind++)
    release(store, kind);
}

void gc_store_release_codec(GcStore *store) {
  release(store, GC_BUFFER_CODEC);
  release(store, GC_BUFFER_UPLOAD);
}

gboolean gc_store_prefetch(const GcStore *store, GError **error) {
  for (GcBufferKind kind = 0; kind < GC_N_BUFFER_KINDS && store->memory->prefetch; kind++) {
    const GcBuffer *buffer = store->buffers[kind];

    if (buffer && buffer->bytes && gc_buffer_is_on_card(kind) &&
        !store->memory->prefetch(&store->card->device, buffer->data, buffer->bytes, error))
      return FALSE;
  }
  return TRUE;
}

static size_t size_of(const GcStore *store, GcBufferKind kind) {
  return store->buffers[kind] ? store->buffers[kind]->bytes : 0;
}

static size_t card_bytes(const GcStore *store) {
  return size_of(store, GC_BUFFER_SLOTS) + size_of(store, GC_BUFFER_ARENA) +
         size_of(store, GC_BUFFER_LAYER) + size_of(store, GC_BUFFER_RESULT);
}

/* Gets a buffer of @bytes, or one that is at hand and up to @spare larger. */
static gboolean reserve_buffer(GcStore *store, GcBufferKind kind, size_t bytes, size_t spare,
                               GError **error) {
  GcPool *pool = &store->card->pool;

  if (size_of(store, kind) >= bytes && size_of(store, kind) <= bytes + spare)
    return TRUE;
  release(store, kind);
  store->buffers[kind] = gc_pool_take(pool, kind, store->memory, bytes, bytes + spare);
  if (store->buffers[kind])
    return TRUE;
  /* The new buffer replaces the idle ones of its kind. But cudaFree() waits for other jobs'
   * kernels, so while any job renders the pool is only trimmed. */
  if (!(store->card->n_rendering ? gc_pool_trim(pool, error)
                                 : gc_pool_free_kind(pool, kind, error)))
    return FALSE;
  store->buffers[kind] = gc_pool_allocate(pool, kind, store->memory, bytes, error);
  return store->buffers[kind] != NULL;
}

static gboolean reserve_bands(GcStore *store, const GcPlan *plan, size_t budget, GError **error) {
  size_t ring_bytes = (size_t)plan->n_slots * plan->slot_bytes;
  size_t slots_bytes = (plan->in_place ? 0 : ring_bytes) + plan->counter_bytes;
  size_t spare = budget - gc_plan_bytes(plan);

  if (size_of(store, GC_BUFFER_LAYER) > spare)
    release(store, GC_BUFFER_LAYER);
  spare -= size_of(store, GC_BUFFER_LAYER);
  if (!reserve_buffer(store, GC_BUFFER_SLOTS, MAX(slots_bytes, 1), spare / 2, error))
    return FALSE;
  return reserve_buffer(store, GC_BUFFER_ARENA, plan->arena_bytes, spare / 2, error);
}

gboolean gc_store_reserve_ring(GcStore *store, size_t bytes, GError **error) {
  return reserve_buffer(store, GC_BUFFER_RING, bytes, G_MAXSIZE / 2, error);
}

static GcView view_of(const GcBuffer *buffer, const GcChain *chain, int stage) {
  GcRect all = gc_chain_bounds(chain, stage);

  return gc_view_make(buffer ? buffer->data : NULL, stage ? &chain->result : &chain->format, all,
                      all.w, all.h);
}

GcView gc_store_result(const GcStore *store, const GcJob *job) {
  return view_of(store->buffers[GC_BUFFER_RESULT], job->chain, job->end);
}

GcView gc_store_layer(const GcStore *store, const GcJob *job) {
  return view_of(store->buffers[GC_BUFFER_LAYER], job->chain, 0);
}

static gboolean holds_layer(const GcStore *store, const GcJob *job) {
  GcView layer = gc_store_layer(store, job);

  return store->generation && size_of(store, GC_BUFFER_LAYER) >= gc_view_bytes(&layer);
}

/* A layer is kept only in memory that the bands leave over, so a lack of memory is no error. */
static gboolean choose_input(GcStore *store, const GcJob *job, size_t budget, GcInput *input,
                             GError **error) {
  GcView layer = gc_store_layer(store, job);
  size_t bytes = gc_view_bytes(&layer);
  g_autoptr(GError) cause = NULL;

  if (holds_layer(store, job)) {
    *input = GC_INPUT_ON_CARD;
    return TRUE;
  }
  *input = GC_INPUT_SENT;
  release(store, GC_BUFFER_LAYER);
  gboolean sees_all = gc_job_measures(job) && gc_chain_keeps_geometry(job->chain, job->end) &&
                      gc_rect_equal(job->area, layer.region);
  if (!job->generation || !sees_all || card_bytes(store) + bytes > budget)
    return TRUE;
  if (reserve_buffer(store, GC_BUFFER_LAYER, bytes, budget - card_bytes(store) - bytes, &cause))
    *input = GC_INPUT_KEPT;
  else if (cause->code != GC_ERROR_MEMORY)
    return gc_fail(error, cause->code, "%s", cause->message);
  return TRUE;
}

static gboolean plan_job(GcStore *store, const GcJob *job, size_t budget, gboolean set_by_user,
                         GcPlan *plan, GError **error) {
  const size_t layer_bytes = size_of(store, GC_BUFFER_LAYER);
  GcJob resident = *job;
  GcCudaRun dry;

  resident.resident = TRUE;
  gc_cuda_run_init(&dry, &store->card->device, NULL, NULL, 0);
  gc_run_clear(&dry.run);
  if (gc_job_can_be_resident(job) && holds_layer(store, job) && layer_bytes < budget &&
      gc_plan_job(&resident, &dry.run, FALSE, budget - layer_bytes, plan, NULL))
    return TRUE;
  if (gc_plan_job(job, &dry.run, FALSE, budget, plan, set_by_user ? error : NULL))
    return TRUE;
  if (set_by_user)
    return FALSE;
  return gc_fail(error, GC_ERROR_MEMORY, _("this job needs %lu MB on the card, which is not free"),
                 (unsigned long)(gc_plan_bytes(plan) >> 20) + 1);
}

static gboolean reserve(GcStore *store, const GcJob *job, GcPlan *plan, size_t budget,
                        GError **error) {
  if (!reserve_bands(store, plan, budget, error) ||
      !choose_input(store, job, budget, &plan->input, error))
    return FALSE;
  return gc_store_reserve_ring(
      store, gc_plan_skips_ring(plan, job) ? 1 : (size_t)plan->n_slots * plan->slot_bytes, error);
}

/* Also switches the store to the memory mode of @settings. */
static gboolean find_budget(GcStore *store, const GcSettings *settings, size_t *budget,
                            GError **error) {
  const GcMemory *memory = gc_memory_for(
      &store->card->device, gc_memory_mode_choose(settings->memory, &store->card->unified));
  size_t free_bytes = 0, total_bytes = 0, asked = (size_t)settings->budget_mb << 20;

  if (settings->memory == GC_MEMORY_AUTO)
    g_atomic_int_set(&store->card->wants_test, TRUE);
  if (!GC_CUDA(error, cudaMemGetInfo, &free_bytes, &total_bytes))
    return FALSE;
  if (memory != store->memory)
    gc_store_release(store);
  store->memory = memory;

  /* A third is left for the desktop and other programs. */
  *budget = (free_bytes + card_bytes(store) + gc_pool_idle_card_bytes(&store->card->pool)) / 3 * 2;
  /* Managed buffers may have been moved off the card, and then they take up no room on it. */
  if (memory->prefetch && !memory->in_place)
    *budget = MIN(*budget, free_bytes);
  store->budget = *budget = asked ? MIN(asked, *budget) : *budget;
  return TRUE;
}

/* @cause may be NULL. */
static gboolean decline_for_room(const GError *cause, GError **error) {
  if (cause && cause->code != GC_ERROR_MEMORY)
    return gc_fail(error, cause->code, "%s", cause->message);
  return gc_fail(error, GC_ERROR_DECLINED, _("the card has no room for the whole picture"));
}

/* A whole picture may take a third of the budget: the layer, the result and the bands share it. */
static gboolean reserve_picture(GcStore *store, GcBufferKind kind, const GcView *picture,
                                size_t budget, GError **error) {
  size_t bytes = gc_view_bytes(picture);
  g_autoptr(GError) cause = NULL;

  return (bytes <= budget / 3 && reserve_buffer(store, kind, bytes, budget / 3 - bytes, &cause)) ||
         decline_for_room(cause, error);
}

/* A new buffer is a quarter larger if @most allows, as the next file is often a little larger. */
static gboolean reserve_for_files(GcStore *store, GcBufferKind kind, size_t bytes, size_t most,
                                  GError **error) {
  GcPool *pool = &store->card->pool;

  store->buffers[kind] = gc_pool_take(pool, kind, store->memory, bytes, most);
  if (!store->buffers[kind] && gc_pool_free_kind(pool, kind, error))
    store->buffers[kind] =
        gc_pool_allocate(pool, kind, store->memory, MIN(bytes + bytes / 4, most), error);
  return store->buffers[kind] != NULL;
}

gboolean gc_store_reserve_codec(GcStore *store, GcBufferKind picture, size_t bytes,
                                GError **error) {
  g_autoptr(GError) cause = NULL;

  release(store, GC_BUFFER_CODEC);
  for (GcBufferKind kind = 0; kind < GC_N_BUFFER_KINDS; kind++)
    if (gc_buffer_is_on_card(kind) && kind != picture && card_bytes(store) + bytes > store->budget)
      release(store, kind);
  if (card_bytes(store) + bytes > store->budget ||
      !reserve_for_files(store, GC_BUFFER_CODEC, bytes, store->budget - card_bytes(store), &cause))
    return decline_for_room(cause, error);
  return gc_store_prefetch(store, error);
}

gboolean gc_store_reserve_upload(GcStore *store, size_t bytes, GError **error) {
  return reserve_for_files(store, GC_BUFFER_UPLOAD, bytes, G_MAXSIZE, error);
}

gboolean gc_store_reserve_layer(GcStore *store, const GcSettings *settings, GcView *layer,
                                GError **error) {
  size_t budget = 0;

  store->generation = 0;
  if (!find_budget(store, settings, &budget, error) ||
      !reserve_picture(store, GC_BUFFER_LAYER, layer, budget, error))
    return FALSE;
  layer->data = store->buffers[GC_BUFFER_LAYER]->data;
  return TRUE;
}

void gc_store_reuse_result(GcStore *store, guint64 generation) {
  GcBuffer *old = store->buffers[GC_BUFFER_LAYER];

  store->buffers[GC_BUFFER_LAYER] = store->buffers[GC_BUFFER_RESULT];
  store->buffers[GC_BUFFER_LAYER]->kind = GC_BUFFER_LAYER;
  store->buffers[GC_BUFFER_RESULT] = old;
  if (old)
    old->kind = GC_BUFFER_RESULT;
  store->generation = generation;
}

gboolean gc_store_prepare(GcStore *store, const GcJob *job, const GcSettings *settings,
                          GcPlan *plan, GError **error) {
  GcPool *pool = &store->card->pool;
  GcView result = gc_store_result(store, job);
  size_t budget = 0, asked = (size_t)settings->budget_mb << 20;

  if (!find_budget(store, settings, &budget, error))
    return FALSE;
  if (job->generation != store->generation || !job->generation)
    release(store, GC_BUFFER_LAYER);
  if (!job->keeps_result)
    release(store, GC_BUFFER_RESULT);
  else if (!reserve_picture(store, GC_BUFFER_RESULT, &result, budget, error))
    return FALSE;
  budget -= size_of(store, GC_BUFFER_RESULT);
  for (;;) {
    g_autoptr(GError) cause = NULL;
    gboolean had_idle = gc_pool_idle_card_bytes(pool) > 0;

    if (!plan_job(store, job, budget, asked && budget == asked, plan, error))
      return FALSE;
    plan->in_place = store->memory->in_place;
    if (reserve(store, job, plan, budget, &cause))
      return TRUE;
    if (cause->code != GC_ERROR_MEMORY || job->keeps_result) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return FALSE;
    }
    gc_store_release(store);
    if (!gc_pool_free_all(pool, error))
      return FALSE;
    if (!had_idle)
      budget = gc_plan_bytes(plan) / 3 * 2;
  }
}
