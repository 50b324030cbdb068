/* Feeds tasks to several servers of one route, and replaces one that crashes or stalls. */
#pragma once

#include "batch/pool/batch.h"

G_BEGIN_DECLS

/* Runs the pending @tasks in up to @jobs servers; @setup's shares of the machine are filled in. A
 * task that a server hands back stays pending, with its via or its need to be alone changed.
 * *@told_of_cpu is set once the user knows that the CPU does the work. */
gboolean gc_pool_run(const GcBatch *batch, GcServerSetup setup, GPtrArray *tasks, int jobs,
                     gboolean *told_of_cpu, GError **error);

G_END_DECLS
