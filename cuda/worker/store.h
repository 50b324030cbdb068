/* The memory that one client holds from job to job, and the planning that decides how much. */
#pragma once

#include "cuda/worker/card.h"
#include "engine/job/plan.h"
#include "engine/job/settings.h"

G_BEGIN_DECLS

typedef struct {
  GcCard *card;
  const GcMemory *memory;
  GcBuffer *buffers[GC_N_BUFFER_KINDS]; /* each may be NULL */
  guint64 generation; /* of the source that the layer's buffer holds whole; else 0 */
} GcStore;

/* Plans @job and makes room for it. When the card is short of memory, it plans smaller bands. */
gboolean gc_store_prepare(GcStore *store, const GcJob *job, const GcSettings *settings,
                          GcPlan *plan, GError **error);

/* The kept layer, as @job sees it. */
GcView gc_store_layer(const GcStore *store, const GcJob *job);

/* Gives all back to the pool. */
void gc_store_release(GcStore *store);

G_END_DECLS
