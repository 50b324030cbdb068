/* The memory that one client holds from job to job, and the planning that decides how much. */
#pragma once

#include "cuda/worker/card.h"
#include "engine/job/plan.h"
#include "engine/settings/settings.h"

typedef struct {
  GcCard *card;
  const GcMemory *memory;
  GcBuffer *buffers[GC_N_BUFFER_KINDS]; /* each may be NULL */
  guint64 generation; /* of the source that the layer's buffer holds whole; else 0 */
  size_t budget;      /* for all of them that are on the card, when it was last worked out */
} GcStore;

/* Plans @job and makes room for it. When the card is short of memory, it plans smaller bands. */
gboolean gc_store_prepare(GcStore *store, const GcJob *job, const GcSettings *settings,
                          GcPlan *plan, GError **error);

GcView gc_store_layer(const GcStore *store, const GcJob *job);

GcView gc_store_result(const GcStore *store, const GcJob *job);

/* Allocates @layer, replacing the kept layer. Whoever fills it sets the store's generation. */
gboolean gc_store_reserve_layer(GcStore *store, const GcSettings *settings, GcView *layer,
                                GError **error);

/* The result becomes the kept layer, and the old layer's memory serves for the next result. */
void gc_store_reuse_result(GcStore *store, guint64 generation);

gboolean gc_store_reserve_ring(GcStore *store, size_t bytes, GError **error);

/* For one file, which is decoded into the buffer @picture or encoded from it. Other buffers make
 * way if the budget requires that. */
gboolean gc_store_reserve_codec(GcStore *store, GcBufferKind picture, size_t bytes, GError **error);
gboolean gc_store_reserve_upload(GcStore *store, size_t bytes, GError **error);
/* Gives back both. */
void gc_store_release_codec(GcStore *store);

void gc_store_release(GcStore *store);

/* Before the buffers are used again: brings back to the card what other programs pushed off it. */
gboolean gc_store_prefetch(const GcStore *store, GError **error);
