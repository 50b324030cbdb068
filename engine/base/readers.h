/* What the engine asks of the program that it is linked into: to read users' files. A program links
 * libreaders.a for that, or readers/none.c if it is never given a file. */
#pragma once

#include "engine/base/pixel.h"

G_BEGIN_DECLS

/* Turns the bytes of a text file into UTF-8 with LF line ends and no byte-order mark. */
char *gc_text_decode(const char *bytes, gsize length, GError **error);

/* Reads and decodes a file. A file over GC_TEXT_MAX_BYTES is refused without being read whole. */
char *gc_text_load(const char *path, GError **error);

/* The first page of a picture that a step names. */
typedef struct {
  GcFormat format;
  int width, height, pages;
  guint8 *pixels; /* packed rows */
} GcPictureFile;

typedef enum { GC_AS_STORED, GC_IN_SRGB } GcPictureColours;

/* The error is GC_ERROR_UNAVAILABLE if the file is no picture, and else GC_ERROR_INPUT. */
GcPictureFile *gc_picture_file_load(const char *path, int max_pixels, GcPictureColours colours,
                                    GError **error);

/* @text as a watermark's picture. */
GcPictureFile *gc_lettering_draw(const char *text, GError **error);

static inline void gc_picture_file_free(GcPictureFile *picture) {
  g_free(picture->pixels);
  g_free(picture);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcPictureFile, gc_picture_file_free)

/* The stored values of a pixel, counted in reading order. */
static inline GcVec gc_picture_file_pixel(const GcPictureFile *picture, size_t index) {
  return gc_load(&picture->format, picture->pixels + index * gc_pixel_bytes(&picture->format));
}

G_END_DECLS
