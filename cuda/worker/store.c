#include "cuda/worker/store.h"

#include "cuda/filters/registry.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

static void give_back(GcStore *store, GcBufferKind kind) {
  gc_pool_give(&store->card->pool, &store->buffers[kind]);
  if (kind == GC_BUFFER_LAYER)
    store->generation = 0;
}

void gc_store_release(GcStore *store) {
  for (GcBufferKind kind = 0; kind < GC_N_BUFFER_KINDS; kind++)
    give_back(store, kind);
}

static size_t size_of(const GcStore *store, GcBufferKind kind) {
  return store->buffers[kind] ? store->buffers[kind]->bytes : 0;
}

static size_t card_bytes(const GcStore *store) {
  return size_of(store, GC_BUFFER_SLOTS) + size_of(store, GC_BUFFER_ARENA) +
         size_of(store, GC_BUFFER_LAYER);
}

/* Gets a buffer of @bytes, or one that is at hand and up to @spare larger. */
static gboolean reserve_buffer(GcStore *store, GcBufferKind kind, size_t bytes, size_t spare,
                               GError **error) {
  GcPool *pool = &store->card->pool;

  if (size_of(store, kind) >= bytes && size_of(store, kind) <= bytes + spare)
    return TRUE;
  give_back(store, kind);
  store->buffers[kind] = gc_pool_take(pool, kind, store->memory, bytes, bytes + spare);
  if (store->buffers[kind])
    return TRUE;
  /* The new one can serve in place of those that did not fit. But freeing waits for others' work.
   */
  if (!(store->card->n_rendering ? gc_pool_trim(pool, error)
                                 : gc_pool_free_kind(pool, kind, error)))
    return FALSE;
  store->buffers[kind] = gc_pool_allocate(pool, kind, store->memory, bytes, error);
  return store->buffers[kind] != NULL;
}

static gboolean reserve(GcStore *store, const GcPlan *plan, size_t budget, GError **error) {
  size_t ring_bytes = (size_t)plan->n_slots * plan->slot_bytes;
  size_t twin_bytes = (plan->in_place ? 0 : ring_bytes) + plan->counter_bytes;
  size_t spare = budget - gc_plan_bytes(plan);

  if (size_of(store, GC_BUFFER_LAYER) > spare)
    give_back(store, GC_BUFFER_LAYER);
  spare -= size_of(store, GC_BUFFER_LAYER);
  if (!reserve_buffer(store, GC_BUFFER_SLOTS, MAX(twin_bytes, 1), spare / 2, error))
    return FALSE;
  if (!reserve_buffer(store, GC_BUFFER_ARENA, plan->arena_bytes, spare / 2, error))
    return FALSE;
  return reserve_buffer(store, GC_BUFFER_RING, ring_bytes, G_MAXSIZE / 2, error);
}

GcView gc_store_layer(const GcStore *store, const GcJob *job) {
  const GcBuffer *layer = store->buffers[GC_BUFFER_LAYER];
  GcRect all = gc_chain_bounds(job->chain, 0);

  return gc_view_make(layer ? layer->data : NULL, &job->chain->format, all, all.w, all.h);
}

/* A layer is kept only in room that the bands leave over, so the lack of it is no error. */
static gboolean choose_input(GcStore *store, const GcJob *job, size_t budget, GcInput *input,
                             GError **error) {
  GcView layer = gc_store_layer(store, job);
  size_t bytes = gc_view_bytes(&layer);
  g_autoptr(GError) cause = NULL;

  if (store->generation && size_of(store, GC_BUFFER_LAYER) >= bytes) {
    *input = GC_INPUT_ON_CARD;
    return TRUE;
  }
  *input = GC_INPUT_SENT;
  give_back(store, GC_BUFFER_LAYER);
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

static gboolean plan_job(GcStore *store, const GcJob *job, size_t budget, gboolean users_limit,
                         GcPlan *plan, GError **error) {
  GcCudaRun dry;

  gc_cuda_run_init(&dry, &store->card->device, NULL, NULL, 0);
  gc_run_clear(&dry.run);
  if (gc_plan_job(job, &dry.run, FALSE, budget, plan, users_limit ? error : NULL))
    return TRUE;
  if (users_limit)
    return FALSE;
  return gc_fail(error, GC_ERROR_MEMORY, _("this job needs %lu MB on the card, which is not free"),
                 (unsigned long)(gc_plan_bytes(plan) >> 20) + 1);
}

gboolean gc_store_prepare(GcStore *store, const GcJob *job, const GcSettings *settings,
                          GcPlan *plan, GError **error) {
  GcPool *pool = &store->card->pool;
  const GcMemory *memory = gc_memory_for(
      &store->card->device, gc_memory_mode_choose(settings->memory, &store->card->unified));
  size_t free_bytes = 0, total_bytes = 0, asked = (size_t)settings->budget_mb << 20;

  if (settings->memory == GC_MEMORY_AUTO)
    g_atomic_int_set(&store->card->wants_check, TRUE);
  if (!GC_CUDA(error, cudaMemGetInfo, &free_bytes, &total_bytes))
    return FALSE;
  if (memory != store->memory)
    gc_store_release(store);
  if (job->generation != store->generation)
    give_back(store, GC_BUFFER_LAYER);
  store->memory = memory;

  /* The desktop and other programs share the card. */
  size_t budget = (free_bytes + card_bytes(store) + gc_pool_idle_card_bytes(pool)) / 3 * 2;
  budget = asked ? MIN(asked, budget) : budget;
  for (;;) {
    g_autoptr(GError) cause = NULL;
    gboolean had_idle = gc_pool_idle_card_bytes(pool) > 0;

    if (!plan_job(store, job, budget, asked && budget == asked, plan, error))
      return FALSE;
    plan->in_place = memory->in_place;
    if (reserve(store, plan, budget, &cause))
      return choose_input(store, job, budget, &plan->input, error);
    if (cause->code != GC_ERROR_MEMORY) {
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
