#include "batch/picture/bands.h"

#include "engine/base/pixel.h"
#include "engine/base/source.h"

static size_t pixel_bytes(const GcPage *page) {
  return gc_page_row_bytes(page) / (size_t)page->width;
}

static size_t band_offset(const GcPage *page, int extra) {
  const int band = extra < 0 ? 0 : gc_page_bands(page) - page->extra_bands + extra;

  return (size_t)band * (size_t)gc_type_bytes(gc_page_type(page));
}

GcPage *gc_page_extract(const GcPage *page, int extra, GError **error) {
  g_autoptr(GcPage) bands = gc_page_copy(page);

  bands->extra_bands = bands->label_bands = 0;
  if (extra >= 0) {
    bands->model = GC_GREY;
    bands->alpha = bands->premultiplied = bands->linear = FALSE;
    bands->meaning = extra < page->extra_bands - page->label_bands ? GC_MEASUREMENT : GC_FLAGS;
    g_ptr_array_set_size(bands->blocks, 0);
  }
  if (!gc_page_allocate(bands, error))
    return NULL;
  for (int y = 0; y < page->height; y++)
    gc_copy_rows(gc_page_row(bands, y), pixel_bytes(bands),
                 gc_page_row(page, y) + band_offset(page, extra), pixel_bytes(page),
                 pixel_bytes(bands), page->width);
  return g_steal_pointer(&bands);
}

void gc_page_insert(const GcPage *page, int extra, const GcPage *bands) {
  for (int y = 0; y < page->height; y++)
    gc_copy_rows(gc_page_row(page, y) + band_offset(page, extra), pixel_bytes(page),
                 gc_page_row(bands, y), pixel_bytes(bands), pixel_bytes(bands), page->width);
}

gboolean gc_page_pick_nearest(GcPage *page, GError **error) {
  const GcGeometry *geometry = &page->geometry;
  const size_t bytes = pixel_bytes(page);

  if (!gc_geometry_crops(geometry) && !gc_geometry_scales(geometry))
    return TRUE;

  g_autoptr(GcPage) result = gc_page_copy(page);
  g_autofree size_t *offsets = g_new(size_t, geometry->result[0]);

  result->width = geometry->result[0];
  result->height = geometry->result[1];
  if (!gc_page_allocate(result, error))
    return FALSE;
  for (int x = 0; x < result->width; x++)
    offsets[x] = (size_t)gc_geometry_nearest(geometry, 0, x) * bytes;
  for (int y = 0; y < result->height; y++) {
    const guint8 *from = gc_page_row(page, gc_geometry_nearest(geometry, 1, y));
    guint8 *to = gc_page_row(result, y);

    for (int x = 0; x < result->width; x++, to += bytes)
      memcpy(to, from + offsets[x], bytes);
  }
  gc_page_swap(page, result);
  return TRUE;
}

gboolean gc_page_expand_palette(GcPage *page, GError **error) {
  static const GcPaletteEntry missing = {{0, 0, 0, G_MAXUINT16}};
  g_autoptr(GcPage) result = gc_page_copy(page);
  const GcType type = gc_page_type(page);
  const size_t others = (size_t)gc_page_bands(page) - 1;
  const size_t taken = !page->alpha && gc_page_has_transparency(page) ? 4 : 3;
  size_t n_entries = 0, from = 0, to = 0;
  const GcPaletteEntry *palette = gc_page_palette(page, &n_entries);

  result->model = GC_RGB;
  result->bits = MAX(page->bits, 8);
  result->alpha = gc_page_has_transparency(page);
  gc_page_remove(result, GC_BLOCK_PALETTE);
  if (!gc_page_allocate(result, error))
    return FALSE;
  for (size_t left = (size_t)page->width * (size_t)page->height; left > 0; left--) {
    const guint64 index = gc_load_bits(type, page->pixels, from++);
    const GcPaletteEntry *entry = index < n_entries ? &palette[index] : &missing;

    for (size_t c = 0; c < taken; c++)
      gc_store_bits(type, result->pixels, to++, entry->rgba[c] >> (type == GC_U8 ? 8 : 0));
    for (size_t band = 0; band < others; band++)
      gc_store_bits(type, result->pixels, to++, gc_load_bits(type, page->pixels, from++));
  }
  gc_page_swap(page, result);
  return TRUE;
}
