/* A GIMP's part in a task: it opens what the direct route cannot read, saves what the direct route
 * cannot write, and filters only layers that stay layers. */
#pragma once

#include "batch/server/request.h"
#include "engine/engine.h"

/* @message is the one that @request was read from. @recipe is NULL if there is none. */
gboolean gc_convert_file(GcFileRequest *request, const GcBatchMessage *message,
                         const GcRecipe *recipe, GError **error);
