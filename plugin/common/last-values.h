/* What a dialog starts with and Repeat runs. GIMP holds the values for as long as it runs, and the
 * profile holds them for the next time. */
#pragma once

#include "plugin/common/procedure.h"

/* One step of @filter, or no step if that is NULL. */
GcRecipe *gc_default_values(const GcFilter *filter);

/* Fails unless there is a step, and each one's values agree with each other. */
gboolean gc_check_values(const GcRecipe *recipe, GError **error);

/* The defaults if nothing is stored. Fails if what is stored cannot be used. */
GcRecipe *gc_recall_values(const GcProcedure *procedure, GError **error);

/* Like gc_recall_values(), but a failure shows a message and gives the defaults. */
GcRecipe *gc_starting_values(const GcProcedure *procedure);

/* If the GIMP profile cannot be written, this shows one message and goes on. */
void gc_remember_values(const GcProcedure *procedure, const GcRecipe *recipe);

/* Whether @recipe is one step of @filter. Every recipe suits NULL, as it does the Recipe dialog. */
gboolean gc_recipe_suits(const GcRecipe *recipe, const GcFilter *filter);
