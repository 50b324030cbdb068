/* Plans a batch, and sends each task down its route. */
#pragma once

#include "batch/pool/batch.h"

/* Lists the tasks for @inputs, with their outputs in @folder, and writes nothing. If the names need
 * the pictures' sizes, servers read the sizes, and tick() is called. */
GcTaskList *gc_batch_plan(const GcBatch *batch, const char *const *inputs, const char *folder,
                          GError **error);

/* Calls finished() once for each task. It fails, leaving tasks pending, if it is cancelled or no
 * server can be started. Either way no process or partial file stays behind. */
gboolean gc_batch_run(const GcBatch *batch, GcTaskList *list, GError **error);
