/* Shows what a batch's recipe makes of one of its files. A batch of that one file makes the
 * pictures, so they are what the real batch would give. */
#pragma once

#include "batch/pool/batch.h"
#include "plugin/ui/widgets/toolkit.h"

/* Returns when its window is closed. @batch has everything but the callbacks. A failure goes to
 * @log, and the progress to @bar. */
void gc_batch_preview_run(GcBatch batch, const char *folder, GCancellable *stop, GtkWidget *bar,
                          GtkWidget *log);
