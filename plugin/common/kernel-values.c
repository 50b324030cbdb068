#include "plugin/common/kernel-values.h"

static gboolean adopt(GcStep *step, const char *name, double number, GError **error) {
  int index = gc_filter_find_param(step->filter, name);

  return index < 0 || step->values[index].set || gc_step_set_number(step, index, number, error);
}

gboolean gc_step_adopt_scaling(GcStep *step, const GcKernel *kernel, GError **error) {
  return (!kernel->has_divisor || adopt(step, "divisor", kernel->divisor, error)) &&
         (!kernel->has_offset || adopt(step, "offset", kernel->offset, error));
}

static gboolean replace_file(GcStep *step, GError **error) {
  int file = gc_filter_find_param(step->filter, "file");

  if (file < 0 || step->filter->params[file].type != GC_PARAM_FILE || !step->values[file].set)
    return TRUE;

  const GcKernel *kernel = step->values[file].kernel;

  return gc_step_adopt_scaling(step, kernel, error) &&
         gc_step_set_kernel(step, gc_filter_find_param(step->filter, "kernel"), kernel, error) &&
         gc_step_set_text(step, file, "", error);
}

GcRecipe *gc_recipe_without_files(const GcRecipe *recipe, GError **error) {
  g_autoptr(GcRecipe) copy = gc_recipe_copy(recipe);

  for (guint i = 0; i < copy->len; i++)
    if (!replace_file(copy->pdata[i], error))
      return NULL;
  return g_steal_pointer(&copy);
}

gboolean gc_recipe_has_file(const GcRecipe *recipe) {
  for (guint i = 0; i < recipe->len; i++)
    if (gc_step_has_file(recipe->pdata[i]))
      return TRUE;
  return FALSE;
}
