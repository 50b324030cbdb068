/* Turns a kernel that came from a file into values that stand alone. */
#pragma once

#include "engine/engine.h"

/* Plain weights cannot hold a kernel's own divisor and offset, so this hands them to the step's
 * parameters of those names, where it has them and they are automatic. */
gboolean gc_step_adopt_scaling(GcStep *step, const GcKernel *kernel, GError **error);

/* A copy that has each file's kernel as text. */
GcRecipe *gc_recipe_without_files(const GcRecipe *recipe, GError **error);

/* Whether a step needs a file that text cannot replace. No GEGL operation can run such a recipe. */
gboolean gc_recipe_has_file(const GcRecipe *recipe);
