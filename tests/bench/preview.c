/* Times updates of a dialog's preview, without its window:
 *
 *   bench-preview PIXELS WIDTH HEIGHT WORKER RECIPE
 *
 * It prints the milliseconds of each, for a view of the dialog's size on 8-bit RGB. */
#include "plugin/ui/preview/preview-render.h"

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  g_autofree char *pixels = NULL;
  GcSettings settings = {0};
  GcSource source;

  if (argc != 6 || !g_file_get_contents(argv[1], &pixels, NULL, &error) ||
      !gc_settings_read_environment(&settings, &error))
    return EXIT_FAILURE;
  int width = (int)strtol(argv[2], NULL, 10), height = (int)strtol(argv[3], NULL, 10);
  gc_memory_source_init(&source, &(GcFormat){GC_U8, 3, false, false, .space = GC_SRGB}, width,
                        height, pixels);
  g_autoptr(GcEngine) engine = gc_engine_new(&settings, argv[4], getpid());
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(argv[5], &error);
  g_autoptr(GcFrame) before =
      gc_render_before(&source, (GcViewport){{width / 2, height / 2, 420, 400}, 1}, NULL, NULL);

  for (int i = 0; !error && i < 12; i++) {
    gint64 start = g_get_monotonic_time();
    g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, &source, NULL);
    g_autoptr(GcFrame) after =
        gc_render_after(renderer, &source, GC_ALL_COMPONENTS, before, NULL, &error);

    if (after &&
        memcmp(after->rgba, before->rgba, (size_t)after->width * (size_t)after->height * 4) == 0)
      return EXIT_FAILURE;
    if (i > 0)
      g_print("%g ", (double)(g_get_monotonic_time() - start) / 1000);
  }
  if (error)
    g_printerr("%s\n", error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
