/* Runs a recipe on the drawables of a call, in the way that suits each GIMP. */
#pragma once

#include "plugin/common/procedure.h"

/* Whether a result can stay on @drawables as a live (non-destructive) filter of GIMP 3. */
gboolean gc_can_stay_live(GcDrawables drawables);

/* Applies @recipe as one undo step. @title names that step and GIMP's progress bar. */
gboolean gc_apply(GcDrawables drawables, const GcRecipe *recipe, const char *title, gboolean live,
                  GError **error);
