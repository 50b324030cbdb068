/* The bytes of a stored preset. */
#include "fuzz.h"

#include "engine/settings/presets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcRecipe) recipe = gc_preset_parse((const char *)data, size, &error);

  gc_fuzz_check_outcome(recipe, error);
  if (recipe)
    gc_fuzz_check_recipe(recipe);
  return 0;
}
