#include "batch/server/stack.h"

#include "batch/server/histogram-sum.h"

GcRecipe *gc_stack_settle(const GcStack *stack, const GcRecipe *recipe, GError **error) {
  g_autoptr(GcRecipe) settled = gc_recipe_new();

  for (guint i = 0; i < recipe->len; i++) {
    const GcStep *step = recipe->pdata[i];
    g_autoptr(GcHistogram) sum = NULL;
    GcFormat stored;

    for (int page = 0; step->filter->settle && page < stack->n_pages; page++) {
      GcHistogram *histogram = stack->count(stack->data, page, settled, &stored, error);

      if (!histogram)
        return NULL;
      gc_histogram_accumulate(&sum, histogram);
    }

    GcStep *shared = sum ? step->filter->settle(step, sum, &stored) : NULL;

    g_ptr_array_add(settled, shared ? shared : gc_step_copy(step));
  }
  return g_steal_pointer(&settled);
}
