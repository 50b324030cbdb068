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

static gboolean fail(GError **error) {
  return *gc_tiff_error() ? gc_fail_to_decode(error, gc_tiff_error()) : gc_fail_cut_short(error);
}

static gboolean read_chunks(TIFF *tiff, const GcTiffLayout *layout, GcPage *page, GError **error) {
  guint64 count = gc_tiff_count_chunks(layout, page);
  g_autofree guint8 *data = g_try_malloc(gc_tiff_chunk(layout, page, 0).bytes);

  if (!data)
    return gc_fail(error, GC_ERROR_FAILED, _("Its header gives an impossible size"));
  for (guint32 i = 0; i < count; i++) {
    GcTiffChunk chunk = gc_tiff_chunk(layout, page, i);
    tmsize_t size = (tmsize_t)chunk.bytes;

    /* GDAL leaves out tiles that are empty. */
    if (layout->tiled && i < TIFFNumberOfTiles(tiff) && TIFFGetStrileByteCount(tiff, i) == 0)
      memset(data, 0, chunk.bytes);
    else if ((layout->tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, i, data, size) !=
             size)
      return fail(error);
    if (*gc_tiff_error())
      return fail(error);
    gc_tiff_unpack(layout, &chunk, data, page);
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

gboolean gc_tiff_decode(GcDocument *document, GcPage *page, GError **error) {
  GcTiffSource *source = document->state;
  const GcTiffPage *stored = &g_array_index(source->pages, GcTiffPage, page->index);
  const GcTiffLayout *layout = &stored->layout;

  gc_tiff_reset_error();
  source->shift = 0;
  /* "c" and "m": neither cut long strips nor map the file. */
  if (!source->tiff)
    source->tiff = TIFFClientOpen("TIFF", "rcm", source, read_bytes, refuse_to_write, seek,
                                  close_nothing, file_size, NULL, NULL);
  if (!source->tiff || !TIFFSetSubDirectory(source->tiff, stored->offset))
    return fail(error);
  /* Errors about other tags do not concern the pixels. */
  gc_tiff_reset_error();
  source->shift = stored->shift;
  if (layout->compression == COMPRESSION_JPEG && !layout->planar)
    TIFFSetField(source->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  else if (layout->photometric == PHOTOMETRIC_YCBCR)
    return read_ycbcr(source->tiff, page, error);
  if (!read_chunks(source->tiff, layout, page, error))
    return FALSE;
  if (layout->photometric == PHOTOMETRIC_CIELAB)
    centre_lab(page);
  else if (layout->photometric == PHOTOMETRIC_MINISWHITE)
    gc_samples_negate_grey(page);
  return TRUE;
}
