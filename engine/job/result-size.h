/* What a recipe does to a picture's size, known before any pixel is read. */
#pragma once

#include "engine/base/geometry.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

/* Turns the size of a picture into that of its result. It fails if a step cannot work on a picture
 * of that size. @recipe may be NULL. */
gboolean gc_recipe_result_size(const GcRecipe *recipe, int *width, int *height, GError **error);

/* Also gives the interval of the picture that the result shows, in x and y. */
gboolean gc_recipe_result_windows(const GcRecipe *recipe, int *width, int *height,
                                  GcWindow windows[2], GError **error);

G_END_DECLS
