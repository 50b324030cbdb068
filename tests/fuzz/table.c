/* The bytes of a .cube file, and of a file of GIMP's Curves. */
#include "fuzz.h"

#include "engine/base/readers.h"
#include "engine/base/text.h"
#include "engine/tables/curves.h"
#include "engine/tables/lut.h"

static void try_cube(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  GBytes *table = gc_cube_parse((const char *)data, size, &error);
  g_autoptr(GcAsset) asset = table ? gc_asset_new((GcShape){0}, table) : NULL;

  gc_fuzz_check_outcome(table, error);
  g_assert_true(!asset || gc_lut_reader.accepts(asset));
}

static void try_curves(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = gc_text_decode((const char *)data, size, &error);
  GcCurves curves;
  gboolean read = text && gc_curves_parse(text, &curves, &error);

  gc_fuzz_check_outcome(read ? &curves : NULL, error);
  for (int c = 0; read && c < GC_N_CURVES; c++)
    for (int i = 0; i < GC_CURVE_LENGTH; i++)
      g_assert_true(curves.samples[c][i] >= 0 && curves.samples[c][i] <= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_cube(data, size);
  try_curves(data, size);
  return 0;
}
