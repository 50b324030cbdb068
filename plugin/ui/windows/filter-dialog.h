/* The dialog of a filter, and the Recipe dialog: a preview, presets and an editor. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/procedure.h"

/* Starts from the last values, and stores new ones on OK. Cancel is a GC_ERROR_CANCELLED. The
 * preview shows the first drawable. */
GcRecipe *gc_filter_dialog_run(const GcProcedure *procedure, GcDrawables drawables, GError **error);
