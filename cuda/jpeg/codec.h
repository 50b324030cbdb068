/* JPEG files to and from pictures on the card, through nvJPEG. Any threads may call these at once.
 *
 * Whatever nvJPEG cannot or will not do is GC_ERROR_DECLINED. Only a failure of CUDA itself is
 * GC_ERROR_GPU. */
#pragma once

#include "cuda/runtime/device.h"
#include "engine/base/view.h"
#include "engine/wire/jpeg.h"

/* Whether a hardware decoder is to be used if the card has one. Makes no CUDA call. */
gboolean gc_jpeg_wants_hardware(void);

/* The first call loads the library. */
GcJpegSupport gc_jpeg_support(GError **error);

/* Fills @layer from the file @fd. Returns the first GC_JPEG_SAMPLE_ROWS as they are stored. */
GBytes *gc_jpeg_decode(const GcDevice *device, int fd, const GcJpegInput *input,
                       const GcView *layer, GError **error);

/* Gives host memory for an encoded file, once its length is known. */
typedef struct {
  void *(*allocate)(gpointer data, size_t bytes, GError **error);
  gpointer data;
} GcAllocator;

/* Uses the quantisation tables of the JPEG file @model. Returns the length, or 0. */
size_t gc_jpeg_encode(const GcDevice *device, const GcView *picture, const GcJpegShape *shape,
                      GBytes *model, GcAllocator output, GError **error);

/* Frees all that the codec holds on the card. No call may be under way. */
void gc_jpeg_close(void);
