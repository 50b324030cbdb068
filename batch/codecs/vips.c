#include "batch/codecs/vips.h"

enum { BAND_ROWS = 64 };

gboolean gc_vips_start(const char *program, GError **error) {
  /* libvips's modules (ImageMagick, Poppler) take longer to load than a file to filter. */
  g_setenv("VIPSHOME", "/nonexistent", TRUE);
  g_setenv("VIPS_WARNING", "0", TRUE);
  if (VIPS_INIT(program) != 0)
    return gc_vips_fail(gc_fail_to_decode, error);
  vips_cache_set_max(0);
  vips_concurrency_set(1);
  return TRUE;
}

gboolean gc_vips_recognises(const char *loader, const GcDocument *document) {
  VipsSource *source = vips_source_new_from_memory(document->data, document->size);
  gboolean recognised = vips_foreign_is_a_source(loader, source);

  g_object_unref(source);
  vips_error_clear();
  return recognised;
}

gboolean gc_vips_fail(gboolean (*fail)(GError **error, const char *cause), GError **error) {
  g_autofree char *cause = g_strndup(vips_error_buffer(), strcspn(vips_error_buffer(), "\n"));

  vips_error_clear();
  return fail(error, cause);
}

gboolean gc_vips_read(VipsImage *image, int top, GcPage *page, GError **error) {
  size_t row_bytes = gc_page_row_bytes(page);

  if (VIPS_IMAGE_SIZEOF_LINE(image) != row_bytes || top + page->height > image->Ysize)
    return gc_fail_cut_short(error);

  g_autoptr(GcRegion) region = vips_region_new(image);

  for (int y = 0; y < page->height; y += BAND_ROWS) {
    VipsRect band = {
        .top = top + y, .width = page->width, .height = MIN(BAND_ROWS, page->height - y)};

    if (!region || vips_region_prepare(region, &band) != 0)
      return gc_vips_fail(gc_fail_to_decode, error);
    for (int row = 0; row < band.height; row++)
      memcpy(gc_page_row(page, y + row), VIPS_REGION_ADDR(region, 0, band.top + row), row_bytes);
  }
  return TRUE;
}

gboolean gc_vips_turn(GcPage *page, int orientation, GError **error) {
  if (orientation == GC_UPRIGHT)
    return TRUE;

  gboolean transposed = orientation >= GC_FIRST_TRANSPOSED;
  size_t row_bytes = gc_page_row_bytes(page);
  g_autofree guint8 *old = g_steal_pointer(&page->pixels);
  g_autoptr(GcImage) turned = NULL;
  g_autoptr(GcImage) stored = vips_image_new_from_memory(
      old, row_bytes * (size_t)page->height, transposed ? page->height : page->width,
      transposed ? page->width : page->height, (int)(row_bytes / (size_t)page->width),
      VIPS_FORMAT_UCHAR);

  if (!stored)
    return gc_vips_fail(gc_fail_to_decode, error);
  vips_image_set_int(stored, VIPS_META_ORIENTATION, orientation);
  if (vips_autorot(stored, &turned, NULL) != 0)
    return gc_vips_fail(gc_fail_to_decode, error);
  if (!gc_page_allocate(page, error))
    return FALSE;
  return gc_vips_read(turned, 0, page, error);
}

GcPage *gc_document_decode_upright(GcDocument *document, int index, GError **error) {
  g_autoptr(GcPage) page = gc_document_decode(document, index, error);
  const GcPage *stored = gc_document_page(document, index);

  if (!page)
    return NULL;
  if (page->orientation >= GC_FIRST_TRANSPOSED) {
    page->width = stored->height;
    page->height = stored->width;
  }
  return gc_vips_turn(page, page->orientation, error) ? g_steal_pointer(&page) : NULL;
}
