/* Feeds tasks to several servers of one route, and replaces one that crashes or stalls. */
#pragma once

#include "batch/pool/batch.h"

G_BEGIN_DECLS

/* The notices that a batch gives only once. */
typedef struct {
  gboolean of_cpu, of_curve;
} GcTold;

/* Runs the pending @tasks in up to @jobs servers; @setup's shares of the machine are filled in. A
 * task that a server hands back stays pending, with its via or its need to be alone changed.
 * *@told is set once the user knows that the CPU does the work. */
gboolean gc_pool_run(const GcBatch *batch, GcServerSetup setup, GPtrArray *tasks, int jobs,
                     GcTold *told, GError **error);

G_END_DECLS
