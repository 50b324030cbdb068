/* A client inside the worker's own process, for the memory test. It does with a pipeline what an
 * engine does over a connection. Call these in a turn. */
#pragma once

#include "cuda/worker/card.h"
#include "engine/selftest/trials.h"

typedef struct GcLocal GcLocal;

GcLocal *gc_local_new(GcCard *card, GcMemoryMode mode);
gboolean gc_local_free(GcLocal *local, GError **error);

/* Replaces @result by all that the trial's jobs give: their counters, and their bands' pixels. */
gboolean gc_local_run(GcLocal *local, const GcTrial *trial, GcSource *source, GByteArray *result,
                      GError **error);

void gc_local_mark_kernels(GcLocal *local, GArray *marks);
