/* Names each task's outputs, and checks the names against each other and against what exists.
 * Nothing is opened or written here. */
#pragma once

#include "batch/plan/tasks.h"

G_BEGIN_DECLS

/* With @images unset only histograms are written. A task that is bound to fail, or is skipped, is
 * left in that state, and one that repeats another is removed. Two inputs with one output, or an
 * output that is another task's input, is an input error. */
gboolean gc_task_list_name(GcTaskList *list, const char *folder, gboolean images,
                           const GcBatchOptions *options, GError **error);

G_END_DECLS
