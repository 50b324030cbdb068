/* Sends each pass to the GPU or the CPU, retries, and falls back. It keeps the back end, and with
 * that the connection and the memory, from one call to the next. */
#pragma once

#include "engine/render/pass.h"
#include "engine/render/remote.h"
#include "engine/render/status.h"
#include "engine/settings/memory-mode.h"

G_BEGIN_DECLS

typedef struct {
  GcSettings settings;
  char *worker_path;
  GPid owner;
  char *fallback_reason; /* once set, all work goes to the CPU */
  gboolean lacks_card;   /* the reason is that the machine has no card */
  char *unified_failure; /* once set, the GPU works in the explicit mode */
  GcUnified unified;     /* of the last worker; without one, `card` is NULL */
  GcBackend *backend;    /* may be NULL */
} GcDispatcher;

void gc_dispatcher_clear(GcDispatcher *dispatcher);

/* A job that keeps its result never falls back. */
gboolean gc_dispatcher_run(GcDispatcher *dispatcher, GcPass *pass, GError **error);

/* A floating body is consumed. */
gboolean gc_dispatcher_query(GcDispatcher *dispatcher, GcQuery query, GcMessage *reply,
                             GError **error);

GcSettings gc_dispatcher_worker_settings(const GcDispatcher *dispatcher);

/* After a call's last pass: frees a back end that holds much memory. */
void gc_dispatcher_trim(GcDispatcher *dispatcher);

void gc_dispatcher_set_fallback_reason(GcDispatcher *dispatcher, const char *reason);

GcStatus *gc_dispatcher_status(GcDispatcher *dispatcher);

G_END_DECLS
