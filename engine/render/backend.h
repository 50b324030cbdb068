/* What the engine needs from a back end: slots of memory, and work on them in the background. */
#pragma once

#include "engine/job/plan.h"

G_BEGIN_DECLS

/* The longest time between two reports of progress. */
#define GC_TICK_MS 100

/* What a back end calls while it keeps the engine waiting. */
typedef struct GcWaiter GcWaiter;
struct GcWaiter {
  /* Every GC_TICK_MS, with how much of the oldest band is done. Fails on a cancel. */
  gboolean (*tick)(GcWaiter *waiter, double fraction, GError **error);
  /* Does a millisecond or so of useful work. FALSE if there is none. */
  gboolean (*use_spare_time)(GcWaiter *waiter);
};

typedef struct GcBackend GcBackend;
struct GcBackend {
  /* Plans `job`, and sets `plan` and `slots`. No band of an earlier job is in flight. */
  gboolean (*begin)(GcBackend *backend, GError **error);
  /* Starts work on band @index of @area, which lies in the slot @index modulo their number. */
  gboolean (*submit)(GcBackend *backend, GcRect area, int index, GError **error);
  /* Waits until the oldest band's result is in its slot. */
  gboolean (*wait)(GcBackend *backend, GError **error);
  /* After the last band of a measuring job. */
  GBytes *(*take_counters)(GcBackend *backend, GError **error);
  /* Between calls: whether the worker is still there. NULL on the CPU. */
  gboolean (*is_alive)(GcBackend *backend);
  /* Abandons the bands in flight. After a failure, no other call is allowed. */
  void (*free)(GcBackend *backend);
  /* The back end copies gc_band_shared_rows() from the band before, so a slot may lack them. */
  gboolean shares_rows;
  /* The back end can work on the caller's memory, and does so while `packed` has data. */
  gboolean on_host;
  GcBand packed;

  GcWaiter *waiter; /* of the call under way */

  /* The job that was planned last. Its chain may have been freed since. */
  GcJob job;
  guint64 chain_id;
  GcPlan plan;
  char *slots;
  size_t peak_bytes; /* the most memory that any of its jobs has taken */
};

static inline void gc_backend_free(GcBackend *backend) {
  backend->free(backend);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcBackend, gc_backend_free)

G_END_DECLS
