/* A step may take a second picture, such as a mask. Its path may hold a field (see api/step.h) that
 * only a front end can fill in: a batch for each file, and the plug-in for each image. */
#pragma once

#include "engine/job/recipe.h"

G_BEGIN_DECLS

/* Gives the picture that @path stands for. NULL without an error leaves the value unbound. */
typedef GcAsset *(*GcPictureFinder)(const GcParam *param, const char *path, gconstpointer data,
                                    GError **error);

/* A copy of @recipe with a picture for each field that @find knows. Its text stays the same. */
GcRecipe *gc_recipe_bind(const GcRecipe *recipe, GcPictureFinder find, gconstpointer data,
                         GError **error);

/* gc_recipe_bind() for the paths that hold {stem}. @stem is a file's name without its extension. */
GcRecipe *gc_recipe_bind_stem(const GcRecipe *recipe, const char *stem, GError **error);

/* Whether the selection is a step's second picture. It is then no limit to the result. */
gboolean gc_recipe_reads_selection(const GcRecipe *recipe);

/* Why @step cannot run as it is, or NULL if it has all its pictures. */
char *gc_step_describe_unbound(const GcStep *step);

G_END_DECLS
