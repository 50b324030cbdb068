/* A client's end of a connection to the worker: finding it, starting it, and noticing that it
 * has died or stalled. */
#pragma once

#include "engine/render/backend.h"
#include "engine/render/status.h"
#include "engine/render/workers.h"
#include "engine/settings/memory-mode.h"
#include "engine/wire/wire.h"

G_BEGIN_DECLS

typedef struct GcLink GcLink;

/* Waits until the worker is ready for a job. Either way @status gets what is known of the GPU. It
 * fails with GC_ERROR_UNAVAILABLE if starting another worker would not help. */
GcLink *gc_link_open(const char *worker_path, GPid owner, GcWaiter *waiter, GcStatus *status,
                     GError **error);
void gc_link_close(GcLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcLink, gc_link_close)

/* The result lasts as long as @link. */
const GcUnified *gc_link_unified(const GcLink *link);

/* A worker that fails in either of these is killed, so that the next link gets a new one. */
gboolean gc_link_send(GcLink *link, GcWireKind kind, GVariant *body, int fd, GcWaiter *waiter,
                      GError **error);
gboolean gc_link_expect(GcLink *link, GcWireKind kind, GcMessage *message, GcWaiter *waiter,
                        GError **error);

/* A worker hangs up when it has been idle for long. */
gboolean gc_link_has_hung_up(const GcLink *link);

G_END_DECLS
