/* Runs a recipe on the drawables of a call, in the way that suits each GIMP. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/procedure.h"

G_BEGIN_DECLS

/* Whether a result can stay on @drawables as a live filter, which GIMP 3 keeps apart from the
 * pixels. */
gboolean gc_can_stay_live(GcDrawables drawables);

/* One undo step. @title names it, and stands over GIMP's progress bar. */
gboolean gc_apply(GcDrawables drawables, const GcRecipe *recipe, const char *title, gboolean live,
                  GError **error);

G_END_DECLS
