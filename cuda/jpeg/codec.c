#include "cuda/jpeg/codec.h"

#include "cuda/jpeg/hardware.h"

GcJpegSupport gc_jpeg_support(GError **error) {
  if (!gc_nvjpeg_load(error))
    return GC_JPEG_NOT_ON_CARD;
  return gc_nvjpeg.hardware ? GC_JPEG_IN_HARDWARE : GC_JPEG_IN_KERNELS;
}

void gc_jpeg_close(void) {
  gc_coders_close(&gc_jpeg_decoders);
  gc_coders_close(&gc_jpeg_group_decoders);
  gc_coders_close(&gc_jpeg_encoders);
}

gboolean gc_jpeg_wants_hardware(void) {
  return gc_nvjpeg_wants_hardware();
}
