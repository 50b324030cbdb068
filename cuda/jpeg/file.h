/* The worker's own copy of a JPEG file, so that nvJPEG gets the very bytes that were checked.
 *
 * It is pinned. A copy to the card from other memory holds up the CUDA calls of all threads. */
#pragma once

#include <glib.h>

/* It starts as all zeros, and keeps its memory from one file to the next. */
typedef struct {
  guint8 *data;
  size_t length, capacity;
  gboolean pinned;
} GcJpegFile;

/* Reads the first @length bytes of @fd. The card must be done with the last file. */
gboolean gc_jpeg_file_read(GcJpegFile *file, int fd, size_t length, GError **error);

void gc_jpeg_file_clear(GcJpegFile *file);
