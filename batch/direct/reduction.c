#include "batch/direct/reduction.h"

#include "engine/engine.h"

/* With so much left for the resize, the result stays within half a level on average. */
enum { LEAST_REST = 4, LARGEST_DIVISOR = 8 };

static gboolean has_value(const GcStep *step, const char *name, const char *text) {
  g_autofree char *value = gc_step_get_text(step, gc_filter_find_param(step->filter, name));

  return g_str_equal(value, text);
}

static void set_number(GcStep *step, const char *name, int number) {
  gc_step_set_number(step, gc_filter_find_param(step->filter, name), number, NULL);
}

static void set_text(GcStep *step, const char *name, const char *text) {
  gc_step_set_text(step, gc_filter_find_param(step->filter, name), text, NULL);
}

static gboolean averages_smoothly(const GcStep *step, const GcPage *page) {
  return g_str_equal(step->filter->name, "resize") && !has_value(step, "fit", "cover") &&
         (has_value(step, "method", "lanczos3") || has_value(step, "method", "mitchell")) &&
         gc_step_works_in_linear(step, page->linear) == page->linear;
}

/* A part of a pixel at the edge would shift the others. */
static gboolean allows(int side, int wanted, int divisor) {
  return side % divisor == 0 && side / divisor >= LEAST_REST * wanted;
}

GcRecipe *gc_reduce_recipe(const GcDocument *document, const GcRecipe *recipe, int *divisor) {
  const GcPage *page = gc_document_page(document, 0);
  const gboolean transposed = page->orientation >= GC_FIRST_TRANSPOSED;
  const int sides[] = {transposed ? page->height : page->width,
                       transposed ? page->width : page->height};

  if (!recipe || !document->codec->reduces || page->model == GC_CMYK ||
      !averages_smoothly(recipe->pdata[0], page))
    return NULL;

  g_autoptr(GcRecipe) first = gc_recipe_copy(recipe);
  int width = sides[0], height = sides[1], by = LARGEST_DIVISOR;

  g_ptr_array_set_size(first, 1);
  if (!gc_recipe_result_size(first, &width, &height, NULL))
    return NULL;
  while (by > 1 && !(allows(sides[0], width, by) && allows(sides[1], height, by)))
    by /= 2;
  if (by == 1)
    return NULL;

  GcRecipe *reduced = gc_recipe_copy(recipe);

  set_text(reduced->pdata[0], "scale", "");
  set_text(reduced->pdata[0], "fit", "exact");
  set_number(reduced->pdata[0], "width", width);
  set_number(reduced->pdata[0], "height", height);
  *divisor = by;
  return reduced;
}
