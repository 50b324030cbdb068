/* A picture that a step names. The batch's program decodes it, in a process of its own, so no codec
 * is linked into GIMP or the worker and none can crash them. */
#pragma once

#include "engine/base/pixel.h"

G_BEGIN_DECLS

#define GC_DIRECT_PROGRAM "gimp-cuda-direct"

/* `gimp-cuda-direct samples FILE MOST-PIXELS` prints this and then the packed rows of the first
 * page. After a failure it prints the cause, and exits with one of the statuses below. */
typedef struct {
  GcFormat format;
  int width, height, pages;
} GcPictureHeader;

enum { GC_EXIT_BAD_PICTURE = 1, GC_EXIT_NO_PICTURE = 3 };

typedef struct {
  GcPictureHeader header;
  guint8 *pixels;
} GcPictureFile;

/* For a program that does not lie beside that one. It takes @path over. */
void gc_picture_file_set_reader(char *path);

/* The error is GC_ERROR_UNAVAILABLE if the file is no picture, and else GC_ERROR_INPUT. */
GcPictureFile *gc_picture_file_load(const char *path, int most_pixels, GError **error);
void gc_picture_file_free(GcPictureFile *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcPictureFile, gc_picture_file_free)

/* The stored values of a pixel, counted in reading order. */
static inline GcVec gc_picture_file_pixel(const GcPictureFile *picture, size_t index) {
  const GcFormat *format = &picture->header.format;

  return gc_load(format, picture->pixels + index * gc_pixel_bytes(format));
}

G_END_DECLS
