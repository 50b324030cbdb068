/* What is known of a recipe's work on a picture before any pixel is read. */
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

/* @recipe may be NULL. */
gboolean gc_recipe_adds_alpha(const GcRecipe *recipe);

static inline GcFormat gc_recipe_result_format(const GcRecipe *recipe, const GcFormat *source) {
  return gc_recipe_adds_alpha(recipe) ? gc_format_with_alpha(*source) : *source;
}

typedef struct {
  /* A band of the result needs only nearby rows of the picture, and lower bands lower rows. */
  gboolean is_local;
  int margin;         /* of all the steps, in rows */
  double cpu_seconds; /* on one core; an estimate that is too high for most wide filters */
} GcForecast;

/* @recipe may be NULL. */
GcForecast gc_recipe_forecast(const GcRecipe *recipe, int width, int height);

G_END_DECLS
