/* A frame's palette. libimagequant chooses one where the frame has too many colours. */
#include "batch/codecs/gif/gif.h"

#include <libimagequant.h>

enum { HALF_OPAQUE = 128 };

GcGifColour *gc_gif_colours(const GcPage *page) {
  const size_t count = (size_t)page->width * (size_t)page->height;
  GcGifColour *colours = g_new(GcGifColour, count);
  const guint8 *pixel = page->pixels;

  for (size_t i = 0; i < count; i++, pixel += gc_page_bands(page))
    colours[i] = page->alpha && pixel[3] < HALF_OPAQUE ? GC_GIF_CLEAR
                                                       : (GcGifColour)gc_unpack(pixel, 3, TRUE);
  return colours;
}

gboolean gc_gif_index_exactly(const GcGifColour *pixels, size_t count, GcGifPalette *palette,
                              guint8 *indices) {
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  gpointer index = NULL;

  for (size_t i = 0; i < count; i++) {
    gpointer key = GUINT_TO_POINTER(pixels[i]);

    if ((i == 0 || pixels[i] != pixels[i - 1]) &&
        !g_hash_table_lookup_extended(known, key, NULL, &index)) {
      if (palette->count == GC_GIF_PALETTE)
        return FALSE;
      index = GINT_TO_POINTER(palette->count);
      palette->entries[palette->count++] = pixels[i];
      g_hash_table_insert(known, key, index);
    }
    if (indices)
      indices[i] = (guint8)GPOINTER_TO_UINT(index);
  }
  return TRUE;
}

static void load_row(liq_color *row, int y, int width, void *data) {
  const GcGifColour *pixels = (const GcGifColour *)data + (size_t)y * (size_t)width;

  for (int x = 0; x < width; x++)
    row[x] = pixels[x] == GC_GIF_CLEAR
                 ? (liq_color){0}
                 : (liq_color){(guint8)(pixels[x] >> 16), (guint8)(pixels[x] >> 8),
                               (guint8)pixels[x], G_MAXUINT8};
}

/* The last entry is reserved for exactly the clear pixels. */
gboolean gc_gif_quantise(const GcGifColour *pixels, int width, int height, GcGifPalette *palette,
                         guint8 *indices) {
  const size_t count = (size_t)width * (size_t)height;
  liq_attr *options = liq_attr_create();
  liq_image *image = liq_image_create_custom(options, load_row, (void *)pixels, width, height, 0);
  liq_result *result = NULL;

  liq_set_max_colors(options, GC_GIF_PALETTE - 1);

  gboolean done = image && liq_image_quantize(image, options, &result) == LIQ_OK;

  if (done) {
    liq_set_dithering_level(result, 0);
    done = liq_write_remapped_image(result, image, indices, count) == LIQ_OK;

    const liq_palette *chosen = liq_get_palette(result);

    *palette = (GcGifPalette){.count = (int)chosen->count};
    for (int i = 0; i < palette->count; i++)
      palette->entries[i] = (GcGifColour)(chosen->entries[i].r << 16 | chosen->entries[i].g << 8 |
                                          chosen->entries[i].b);
    liq_result_destroy(result);
  }
  for (size_t i = 0, clear = (size_t)palette->count; done && i < count; i++)
    if (pixels[i] == GC_GIF_CLEAR) {
      indices[i] = (guint8)clear;
      palette->entries[clear] = GC_GIF_CLEAR;
      palette->count = (int)clear + 1;
    }
  g_clear_pointer(&image, liq_image_destroy);
  liq_attr_destroy(options);
  return done;
}
