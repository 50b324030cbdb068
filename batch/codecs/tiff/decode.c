#include "batch/codecs/tiff/tiff.h"
#include "batch/picture/samples.h"
#include "engine/base/pixel.h"

#include <glib/gi18n-lib.h>

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t wanted) {
  GcTiffSource *source = handle;
  guint64 size = source->document->size, at = MIN(source->at + source->shift, size);
  guint64 count = MIN((guint64)wanted, size - at);

  memcpy(to, source->document->data + at, count);
  source->at += count;
  return (tmsize_t)count;
}

static toff_t file_size(thandle_t handle) {
  return ((GcTiffSource *)handle)->document->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
  GcTiffSource *source = handle;

  source->at = offset + (whence == SEEK_CUR   ? source->at
                         : whence == SEEK_END ? file_size(handle)
                                              : 0);
  return source->at;
}

static tmsize_t refuse_to_write(thandle_t handle G_GNUC_UNUSED, void *from G_GNUC_UNUSED,
                                tmsize_t size G_GNUC_UNUSED) {
  return -1;
}

static int close_nothing(thandle_t handle G_GNUC_UNUSED) {
  return 0;
}

/* The planes that share a directory are found by shifting each read, which a mapping cannot do. */
static int map_file(thandle_t handle, void **data, toff_t *size) {
  const GcTiffSource *source = handle;

  *data = (void *)source->document->data;
  *size = source->document->size;
  return g_array_index(source->pages, GcTiffPage, source->pages->len - 1).shift == 0;
}

static void unmap_nothing(thandle_t handle G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                          toff_t size G_GNUC_UNUSED) {
}

static gboolean fail(GError **error) {
  return *gc_tiff_error() ? gc_fail_to_decode(error, gc_tiff_error()) : gc_fail_cut_short(error);
}

static gboolean read_chunk(TIFF *tiff, const GcTiffLayout *layout, guint32 index, guint8 *data,
                           size_t size) {
  /* GDAL leaves out tiles that are empty. */
  if (layout->tiled && index < TIFFNumberOfTiles(tiff) && TIFFGetStrileByteCount(tiff, index) == 0)
    memset(data, 0, size);
  else if ((layout->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
               tiff, index, data, (tmsize_t)size) != (tmsize_t)size)
    return FALSE;
  return !*gc_tiff_error();
}

/* Compressed rows can only be decoded in turn, from the start of their strip. */
static gboolean read_row(GcTiffSource *source, const GcTiffLayout *layout, guint32 y,
                         guint8 *data) {
  enum { RESIDENT_ROWS = 256 };
  guint32 row = layout->compression == COMPRESSION_NONE
                    ? y
                    : MAX(source->next_row, y - y % layout->chunk_height);

  for (source->next_row = y + 1; row <= y; row++) {
    if (TIFFReadScanline(source->tiff, data, row, 0) < 0 || *gc_tiff_error())
      return FALSE;
    if (row % RESIDENT_ROWS == 0)
      gc_document_release(source->document);
  }
  return TRUE;
}

/* Fills @part, which lies at (@x, @y) in @page. */
static gboolean read_chunks(GcTiffSource *source, const GcTiffLayout *stored, const GcPage *page,
                            GcPage *part, int x, int y, GError **error) {
  const gboolean by_rows = part->height < page->height && gc_tiff_is_read_by_rows(stored, page);
  GcTiffLayout layout = *stored;

  layout.chunk_height = by_rows ? 1 : stored->chunk_height;

  const GcTiffRange range = gc_tiff_find_chunks(&layout, page, y, part->height);
  g_autofree guint8 *buffer = g_try_malloc(gc_tiff_chunk(&layout, page, 0).bytes);

  if (!buffer)
    return gc_fail(error, GC_ERROR_FAILED, _("Its header gives an impossible size"));
  for (guint32 i = range.first; i < range.end; i++) {
    GcTiffChunk chunk = gc_tiff_chunk(&layout, page, i);

    chunk.x -= x;
    chunk.y -= y;
    if (chunk.x < 0 || chunk.x >= part->width)
      continue;

    const gboolean in_place = !layout.tiled && gc_tiff_is_plain(&layout, &chunk, part);
    guint8 *data = in_place ? gc_page_row(part, chunk.y) : buffer;

    if (by_rows ? !read_row(source, stored, i, data)
                : !read_chunk(source->tiff, &layout, i, data, chunk.bytes))
      return fail(error);
    if (!in_place)
      gc_tiff_unpack(&layout, &chunk, data, part);
  }
  return TRUE;
}

/* libtiff's RGBA interface undoes any subsampling, and gives 8 bits. */
static gboolean read_ycbcr(TIFF *tiff, GcPage *page, GError **error) {
  size_t count = (size_t)page->width * (size_t)page->height;
  g_autofree guint32 *rgba = g_try_new(guint32, count);
  guint16 orientation = ORIENTATION_TOPLEFT;

  TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
  if (!rgba || !TIFFReadRGBAImageOriented(tiff, (guint32)page->width, (guint32)page->height, rgba,
                                          orientation, TRUE))
    return fail(error);
  for (size_t i = 0; i < count; i++) {
    page->pixels[3 * i] = TIFFGetR(rgba[i]);
    page->pixels[3 * i + 1] = TIFFGetG(rgba[i]);
    page->pixels[3 * i + 2] = TIFFGetB(rgba[i]);
  }
  return TRUE;
}

/* TIFF's own Lab has signed a and b. */
static void centre_lab(GcPage *page) {
  GcType type = gc_page_type(page);
  size_t bands = (size_t)gc_page_bands(page), count = (size_t)page->width * (size_t)page->height;

  for (size_t at = 0; at < count * bands; at += bands)
    for (size_t c = at + 1; c < at + 3; c++)
      gc_store_bits(type, page->pixels, c,
                    gc_load_bits(type, page->pixels, c) ^ 1u << (page->bits - 1));
}

static gboolean turn_to_page(GcTiffSource *source, const GcTiffPage *stored) {
  gc_tiff_reset_error();
  if (source->current == stored)
    return TRUE;
  source->shift = source->next_row = 0;
  /* "c": long strips are not cut. */
  if (!source->tiff)
    source->tiff = TIFFClientOpen("TIFF", "rc", source, read_bytes, refuse_to_write, seek,
                                  close_nothing, file_size, map_file, unmap_nothing);
  if (!source->tiff || !TIFFSetSubDirectory(source->tiff, stored->offset))
    return FALSE;
  /* Errors about other tags do not concern the pixels. */
  gc_tiff_reset_error();
  source->shift = stored->shift;
  source->current = stored;
  if (gc_tiff_is_jpeg_in_rgb(&stored->layout))
    TIFFSetField(source->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  return TRUE;
}

gboolean gc_tiff_decode_part(GcDocument *document, GcPage *part, int x, int y, GError **error) {
  GcTiffSource *source = document->state;
  const GcTiffPage *stored = &g_array_index(source->pages, GcTiffPage, part->index);
  const GcTiffLayout *layout = &stored->layout;

  if (!turn_to_page(source, stored))
    return fail(error);
  if (layout->photometric == PHOTOMETRIC_YCBCR && !gc_tiff_is_jpeg_in_rgb(layout))
    return read_ycbcr(source->tiff, part, error);
  if (!read_chunks(source, layout, gc_document_page(document, part->index), part, x, y, error))
    return FALSE;
  if (layout->photometric == PHOTOMETRIC_CIELAB)
    centre_lab(part);
  else if (layout->photometric == PHOTOMETRIC_MINISWHITE)
    gc_samples_negate_grey(part);
  return TRUE;
}

gboolean gc_tiff_decode(GcDocument *document, GcPage *page, GError **error) {
  return gc_tiff_decode_part(document, page, 0, 0, error);
}
