/* What GIF's decoder and encoder share. */
#pragma once

#include "batch/codecs/codec.h"

#include <gif_lib.h>

G_BEGIN_DECLS

#define GC_GIF_LOOP_APPLICATION "NETSCAPE2.0"
#define GC_GIF_XMP_APPLICATION "\x0bXMP DataXMP" /* with its length */

enum { GC_GIF_PALETTE = 256, GC_GIF_MS_PER_TICK = 10, GC_GIF_LOOP_BYTES = 3 };

gboolean gc_gif_encode(GcWriter *writer, const GcPage *page, GError **error);
gboolean gc_gif_finish(GcWriter *writer, GError **error);

void gc_gif_put_extensions(GcWriter *writer, const GcPage *page);

/* 0xRRGGBB, or GC_GIF_CLEAR for a transparent pixel. */
typedef guint32 GcGifColour;
#define GC_GIF_CLEAR 0x1000000u

GcGifColour *gc_gif_colours(const GcPage *page);

typedef struct {
  GcGifColour entries[GC_GIF_PALETTE];
  int count;
} GcGifPalette;

/* These fill an empty @palette for @count pixels, and their @indices unless that is NULL. The first
 * is FALSE if they have too many colours. */
gboolean gc_gif_index_exactly(const GcGifColour *pixels, size_t count, GcGifPalette *palette,
                              guint8 *indices);
gboolean gc_gif_quantise(const GcGifColour *pixels, int width, int height, GcGifPalette *palette,
                         guint8 *indices);

G_END_DECLS
