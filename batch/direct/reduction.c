#include "batch/direct/reduction.h"

/* If the resize still shrinks by this factor, the result stays within half a level on average. */
enum { MIN_SHRINK = 4, LARGEST_DIVISOR = 8 };

static gboolean has_value(const GcStep *step, const char *name, const char *text) {
  g_autofree char *value = gc_step_get_text(step, gc_filter_find_param(step->filter, name));

  return g_str_equal(value, text);
}

static gboolean averages_smoothly(const GcStep *step, const GcPage *page) {
  return g_str_equal(step->filter->name, "resize") && !has_value(step, "fit", "cover") &&
         (has_value(step, "method", "lanczos3") || has_value(step, "method", "mitchell")) &&
         gc_step_works_in_linear(step, page->linear) == page->linear;
}

/* A fraction of a pixel at the edge would shift the others. */
static gboolean can_divide(int side, int wanted, int divisor) {
  return side % divisor == 0 && side / divisor >= MIN_SHRINK * wanted;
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
  while (by > 1 && !(can_divide(sides[0], width, by) && can_divide(sides[1], height, by)))
    by /= 2;
  if (by == 1)
    return NULL;

  GcRecipe *reduced = gc_recipe_copy(recipe);
  GcStep *resize = reduced->pdata[0];

  gc_step_set_text(resize, gc_filter_find_param(resize->filter, "scale"), "", NULL);
  gc_step_set_text(resize, gc_filter_find_param(resize->filter, "fit"), "exact", NULL);
  gc_step_set_number(resize, gc_filter_find_param(resize->filter, "width"), width, NULL);
  gc_step_set_number(resize, gc_filter_find_param(resize->filter, "height"), height, NULL);
  *divisor = by;
  return reduced;
}
