/* One client's bands on their way through the card. One uploads while another computes and a third
 * downloads. All of these are called in the client's turn, and may let others have theirs. */
#pragma once

#include "cuda/worker/store.h"
#include "engine/base/error.h"
#include "engine/wire/request.h"

typedef struct GcPipeline GcPipeline;

static inline gboolean gc_malformed(const char *what, GError **error) {
  return gc_fail(error, GC_ERROR_INPUT, "malformed request: %s", what);
}

/* Called repeatedly while the pipeline waits, with the band's progress, or -1 if there is none
 * since the last call. It may fail the job. */
typedef gboolean (*GcPipelineBusy)(gpointer data, int permille, GError **error);

GcPipeline *gc_pipeline_new(GcCard *card, GcPipelineBusy busy, gpointer data);

/* Waits for what is in flight, and gives the memory back. Whatever fails, @pipeline is freed. */
gboolean gc_pipeline_free(GcPipeline *pipeline, GError **error);

/* Takes ownership of @request. The client is to map @ring_fd. */
gboolean gc_pipeline_begin(GcPipeline *pipeline, GcRequest *request, GcPlan *plan, int *ring_fd,
                           GError **error);

/* Ends the last job, so that the caller may use the store until the next. @result, which may
 * be NULL, is set if that job has left its whole result there. */
GcStore *gc_pipeline_end_job(GcPipeline *pipeline, GcView *result, GError **error);

/* An idle stream, for use between jobs. */
gboolean gc_pipeline_lend_stream(GcPipeline *pipeline, cudaStream_t *stream, GError **error);

char *gc_pipeline_ring(const GcPipeline *pipeline);

/* From now on, each band adds marks before and after its kernels to @marks, unless that is NULL. */
void gc_pipeline_mark_kernels(GcPipeline *pipeline, GArray *marks);

/* An area's bands must come in order, each into a slot that is free. */
gboolean gc_pipeline_submit(GcPipeline *pipeline, GcRect area, int index, GError **error);

int gc_pipeline_count_pending(const GcPipeline *pipeline);

/* Whether the client has more to do for the current area. */
gboolean gc_pipeline_is_rendering(const GcPipeline *pipeline);

/* Whether the area is one band that its client is waiting for. */
gboolean gc_pipeline_is_urgent(const GcPipeline *pipeline);

/* Does not wait. @done says whether the oldest band's result has reached the ring. */
gboolean gc_pipeline_poll(GcPipeline *pipeline, gboolean *done, GError **error);

/* Call it once a measuring job has no band pending. */
GBytes *gc_pipeline_take_counters(GcPipeline *pipeline, GError **error);
