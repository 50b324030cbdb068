#include "plugin/batch/file-procedures.h"

/* The user may have told GIMP never to turn images, which then lose their orientation. */
static void ask_for_upright(void) {
  static const char *const types[] = {"jpeg", "png", "tiff", "webp", "x-psd", "jp2", "exr"};

  for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
    g_autofree char *name = g_strdup_printf("gimp-metadata-exif-rotate(image/%s)", types[i]);

    gimp_detach_parasite(name);
  }
}

GcObject gc_run_loader(const char *path, G_GNUC_UNUSED const GcFileFormat *format) {
  ask_for_upright();
  return gimp_file_load(GIMP_RUN_NONINTERACTIVE, path, path);
}

gboolean gc_run_saver(GcObject image, GcObject layer, const char *path,
                      G_GNUC_UNUSED const GcFileFormat *format) {
  return gimp_file_save(GIMP_RUN_NONINTERACTIVE, image, layer, path, path);
}
