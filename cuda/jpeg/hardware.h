/* The card's hardware decoder. It has several engines, but nvJPEG uses them side by side only for
 * files that come in one call. So files are gathered, and decoded as one group. */
#pragma once

#include "cuda/jpeg/coder.h"
#include "cuda/jpeg/file.h"

extern GcCoders gc_jpeg_group_decoders;

/* Returns when @image holds the file's three planes. Any file of its group can make it fail. */
gboolean gc_jpeg_decode_in_hardware(const GcDevice *device, const GcJpegFile *file,
                                    nvjpegImage_t image, GError **error);
