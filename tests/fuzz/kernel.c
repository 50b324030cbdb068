/* The bytes of a kernel file, in any encoding and form. */
#include "fuzz.h"

#include "engine/base/readers.h"
#include "engine/kernel-text/parse.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = gc_text_decode((const char *)data, size, &error);
  g_autoptr(GcKernel) kernel = text ? gc_kernel_parse(text, NULL, &error) : NULL;

  gc_fuzz_check_outcome(kernel, error);
  if (!kernel)
    return 0;
  g_autofree char *written = gc_kernel_to_text(kernel, size % 2 == 0);
  g_autoptr(GcKernel) again = gc_kernel_parse(written, NULL, &error);
  g_assert_no_error(error);
  g_assert_true(again->width == kernel->width && again->height == kernel->height);
  g_assert_true(again->origin_x == kernel->origin_x && again->origin_y == kernel->origin_y);
  for (int i = 0; i < kernel->width * kernel->height; i++)
    g_assert_true(isfinite(kernel->weights[i]) && again->weights[i] == kernel->weights[i]);
  return 0;
}
