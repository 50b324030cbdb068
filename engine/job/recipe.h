/* A recipe is a list of steps, and its text: `desaturate mode=luma  convolve kernel=sharpen`. */
#pragma once

#include "engine/api/step.h"
#include "engine/filters/registry.h"

G_BEGIN_DECLS

#define GC_RECIPE_MAX_STEPS 64

/* An array that owns its GcSteps. */
typedef GPtrArray GcRecipe;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcRecipe, g_ptr_array_unref)

GcRecipe *gc_recipe_new(void);
GcRecipe *gc_recipe_copy(const GcRecipe *recipe);

/* Reads and checks UTF-8 @text, and loads the kernel files that it names. On failure the message
 * gives the line, the column and the cause. */
GcRecipe *gc_recipe_parse(const char *text, GError **error);

/* For text that is not trusted: no file is opened. */
GcRecipe *gc_recipe_parse_without_files(const char *text, GError **error);

typedef enum {
  GC_RECIPE_BRIEF,    /* leaves out values that are at their defaults */
  GC_RECIPE_COMPLETE, /* states them all, so that a stored recipe outlives a change of default */
} GcRecipeStyle;

/* A line for each step, which gc_recipe_parse() reads back to the same values. */
char *gc_recipe_to_text(const GcRecipe *recipe, GcRecipeStyle style);

/* Fails if a step changes the size, which a filter of a layer cannot. */
gboolean gc_recipe_check_in_gimp(const GcRecipe *recipe, GError **error);

/* A copy of the steps that change the size, if any. @recipe may be NULL. */
GcRecipe *gc_recipe_geometry(const GcRecipe *recipe);

G_END_DECLS
