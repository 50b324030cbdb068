#include "fuzz.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"
#include "engine/kernel-text/parse.h"

/* The linker sends calls of gc_kernel_load() here. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
GcKernel *__wrap_gc_kernel_load(const char *path, GError **error) {
  return gc_kernel_parse(path, NULL, error);
}

void gc_fuzz_check_outcome(const void *result, const GError *error) {
  g_assert_true(!result != !error);
  g_assert_true(result || (*error->message && g_utf8_validate(error->message, -1, NULL)));
}

void gc_fuzz_check_recipe(const GcRecipe *recipe) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = gc_recipe_to_text(recipe, GC_RECIPE_COMPLETE);
  g_autoptr(GcRecipe) again = gc_recipe_parse(text, &error);

  g_assert_no_error(error);
  g_autofree char *text_again = gc_recipe_to_text(again, GC_RECIPE_COMPLETE);
  g_assert_cmpstr(text, ==, text_again);
}

/* Nor any other file that a recipe can name. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__wrap_gc_text_load(const char *path, GError **error);
void *__wrap_gc_picture_file_load(const char *path, int max_pixels, GcPictureColours colours,
                                  GError **error);

void *__wrap_gc_text_load(G_GNUC_UNUSED const char *path, GError **error) {
  gc_fail(error, GC_ERROR_INPUT, "a fuzzer opens no file");
  return NULL;
}

void *__wrap_gc_picture_file_load(const char *path, G_GNUC_UNUSED int max_pixels,
                                  G_GNUC_UNUSED GcPictureColours colours, GError **error) {
  return __wrap_gc_text_load(path, error);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
