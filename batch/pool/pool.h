/* Feeds tasks to several servers of one route, and replaces one that crashes or stalls. */
#pragma once

#include "batch/pool/batch.h"

/* Runs the pending @tasks in up to @n_servers servers, which share the cores and memory. A task
 * that a server declines stays pending, with its `via` or `alone` changed. *@cpu_notice_given is
 * set once the user knows that the CPU does the work. */
gboolean gc_pool_run(const GcBatch *batch, GcServerSetup setup, GPtrArray *tasks, int n_servers,
                     gboolean *cpu_notice_given, GError **error);
