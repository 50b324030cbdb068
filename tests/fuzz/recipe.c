/* Recipes, as the PDB and the command line hand them over: any bytes up to a NUL. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = g_strndup((const char *)data, size);
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text, &error);

  gc_fuzz_check_outcome(recipe, error);
  if (recipe)
    gc_fuzz_check_recipe(recipe);
  return 0;
}
