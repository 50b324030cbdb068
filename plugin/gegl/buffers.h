/* Moves pixels between a GeglBuffer and the engine's rows, on GEGL's threads. */
#pragma once

#include <gegl.h>

/* Bands are large because each costs two wake-ups of GEGL's threads. */
#define GC_BUFFER_BAND_PIXELS (3 << 20)

void gc_buffer_read(GeglBuffer *buffer, const GeglRectangle *rect, const Babl *format, void *pixels,
                    size_t pitch);
void gc_buffer_write(GeglBuffer *buffer, const GeglRectangle *rect, const Babl *format,
                     const void *pixels, size_t pitch);

/* A new buffer that holds @rect at full size, made from @level of @buffer's mipmap. */
GeglBuffer *gc_buffer_enlarge_level(GeglBuffer *buffer, const GeglRectangle *rect,
                                    const Babl *format, int level);
