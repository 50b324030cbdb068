/* In place of libreaders.a, for the GEGL module and the worker, which read no user's file. */
#include "engine/base/error.h"
#include "engine/base/readers.h"

static void *refuse(GError **error) {
  gc_fail(error, GC_ERROR_INPUT, "this program reads no files");
  return NULL;
}

char *gc_text_decode(G_GNUC_UNUSED const char *bytes, G_GNUC_UNUSED gsize length, GError **error) {
  return refuse(error);
}

char *gc_text_load(G_GNUC_UNUSED const char *path, GError **error) {
  return refuse(error);
}

GcPictureFile *gc_picture_file_load(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED int max_pixels,
                                    G_GNUC_UNUSED GcPictureColours colours, GError **error) {
  return refuse(error);
}

GcPictureFile *gc_lettering_draw(G_GNUC_UNUSED const char *text, GError **error) {
  return refuse(error);
}
