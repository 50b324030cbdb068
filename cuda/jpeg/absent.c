/* The codec of a build that has not found nvJPEG's header. */
#include "cuda/jpeg/codec.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

gboolean gc_jpeg_wants_hardware(void) {
  return FALSE;
}

GcJpegSupport gc_jpeg_support(GError **error) {
  gc_fail(error, GC_ERROR_DECLINED, _("built without nvJPEG"));
  return GC_JPEG_NOT_ON_CARD;
}

GBytes *gc_jpeg_decode(G_GNUC_UNUSED const GcDevice *device, G_GNUC_UNUSED int fd,
                       G_GNUC_UNUSED const GcJpegInput *input, G_GNUC_UNUSED const GcView *layer,
                       GError **error) {
  gc_jpeg_support(error);
  return NULL;
}

size_t gc_jpeg_encode(G_GNUC_UNUSED const GcDevice *device, G_GNUC_UNUSED const GcView *picture,
                      G_GNUC_UNUSED const GcJpegShape *shape, G_GNUC_UNUSED GBytes *model,
                      G_GNUC_UNUSED GcAllocator output, GError **error) {
  gc_jpeg_support(error);
  return 0;
}

void gc_jpeg_close(void) {
}
