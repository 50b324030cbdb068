/* Runs a batch in a thread while the windows stay alive, and shows its progress and its notes. */
#pragma once

#include "batch/pool/batch.h"
#include "plugin/ui/widgets/toolkit.h"

/* @batch has everything but the callbacks. Results that exist are replaced only if the user agrees.
 * Returns once the batch has ended or been stopped, with the outcome in @bar and @log. */
void gc_batch_process_run(GcBatch batch, const char *input, const char *output, GCancellable *stop,
                          GtkWidget *bar, GtkWidget *log);
