/* The Batch window: a folder of images through a recipe, for people who use no shell. */
#pragma once

#include "batch/pool/batch.h"
#include "plugin/common/procedure.h"

/* Returns once the window is closed. @routes says how to start GIMP for files that need it. */
void gc_batch_window_run(const GcProcedure *procedure, const GcBatch *routes);
