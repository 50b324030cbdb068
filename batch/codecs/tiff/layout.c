/* Chooses how a result's samples are stored, and says so in its tags. */
#include "batch/codecs/tiff/tiff.h"

/* Strips are several times Deflate's window of 32 kB. TIFF 6.0 sets the tiles' multiple. */
enum { STRIP_BYTES = 1 << 18, TILE_MULTIPLE = 16 };

static void keep_layout(GcTiffLayout *layout, const GcTiffLayout *old, gboolean swapped) {
  gboolean common = old->compression == COMPRESSION_NONE || old->compression == COMPRESSION_LZW ||
                    old->compression == COMPRESSION_PACKBITS;

  if (common)
    layout->compression = old->compression;
  if (layout->bits == 1 && layout->samples == 1 && old->compression >= COMPRESSION_CCITTRLE &&
      old->compression <= COMPRESSION_CCITTFAX4)
    layout->compression = COMPRESSION_CCITTFAX4;
  /* ImageMagick shows such a picture as a negative if it has alpha. */
  if (old->photometric == PHOTOMETRIC_MINISWHITE && old->samples == layout->samples)
    layout->photometric = old->photometric;
  layout->planar = old->planar;
  layout->predictor = old->predictor;
  /* libtiff's predictor for floats is wrong in the other byte order. */
  if (old->bits != layout->bits || layout->bits % 8 != 0 ||
      (old->predictor == PREDICTOR_FLOATINGPOINT && swapped) ||
      layout->compression == COMPRESSION_NONE || layout->compression == COMPRESSION_PACKBITS)
    layout->predictor = PREDICTOR_NONE;
  if (old->tiled && old->chunk_width % TILE_MULTIPLE == 0 &&
      old->chunk_height % TILE_MULTIPLE == 0) {
    layout->tiled = TRUE;
    layout->chunk_width = old->chunk_width;
    layout->chunk_height = old->chunk_height;
  }
}

/* Grey pixels have a palette too, if ImageJ shows them in a colour. */
static gboolean has_palette(const GcPage *page) {
  size_t n_entries = 0;

  gc_page_palette(page, &n_entries);
  return page->model == GC_INDEXED || (page->model == GC_GREY && page->kind == GC_UNSIGNED &&
                                       page->bits <= 16 && n_entries == (size_t)1 << page->bits);
}

static void set_palette(GcIfd *ifd, const GcPage *page, int bits) {
  const size_t count = (size_t)1 << bits;
  g_autofree guint64 *map = g_new0(guint64, 3 * count);
  size_t n_entries = 0;
  const GcPaletteEntry *palette = gc_page_palette(page, &n_entries);

  for (size_t i = 0; i < MIN(count, n_entries); i++)
    for (size_t c = 0; c < 3; c++)
      map[c * count + i] = palette[i].rgba[c];
  gc_ifd_set_numbers(ifd, TIFFTAG_COLORMAP, TIFF_SHORT, map, (guint)(3 * count));
}

GcTiffLayout gc_tiff_choose_layout(const GcPage *page, const GcTiffPage *source,
                                   gboolean big_endian) {
  size_t rows = STRIP_BYTES / gc_page_row_bytes(page);
  GcTiffLayout layout = {.photometric = has_palette(page)        ? PHOTOMETRIC_PALETTE
                                        : page->model == GC_GREY ? PHOTOMETRIC_MINISBLACK
                                                                 : PHOTOMETRIC_RGB,
                         .compression = COMPRESSION_ADOBE_DEFLATE,
                         .predictor =
                             page->kind == GC_FLOATING || page->bits < 8 || has_palette(page)
                                 ? PREDICTOR_NONE
                                 : PREDICTOR_HORIZONTAL,
                         .samples = gc_page_bands(page),
                         .bits = source || page->kind == GC_FLOATING || page->bits < 8
                                     ? page->bits
                                     : 8 * gc_type_bytes(gc_page_type(page)),
                         .chunk_width = (guint32)page->width,
                         .chunk_height = (guint32)CLAMP(rows, 1, (size_t)page->height)};

  if (source)
    keep_layout(&layout, &source->layout, big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN));
  return layout;
}

int gc_tiff_sample_format(const GcPage *page) {
  return page->kind == GC_FLOATING ? SAMPLEFORMAT_IEEEFP
         : page->kind == GC_SIGNED ? SAMPLEFORMAT_INT
                                   : SAMPLEFORMAT_UINT;
}

static void set_for_each_sample(GcIfd *ifd, guint16 id, int count, int value) {
  g_autofree guint64 *values = g_new(guint64, count);

  for (int i = 0; i < count; i++)
    values[i] = (guint64)value;
  gc_ifd_set_numbers(ifd, id, TIFF_SHORT, values, (guint)count);
}

static void set_extra_samples(GcIfd *ifd, const GcPage *page, const GcTiffPage *source) {
  const GcTag *old = source ? gc_ifd_find(source->ifd, TIFFTAG_EXTRASAMPLES) : NULL;
  int count = gc_page_bands(page) - gc_page_colours(page);
  g_autofree guint64 *kinds = g_new(guint64, count);

  if (count == 0)
    return;
  for (int i = 0; i < count; i++)
    kinds[i] = gc_tag_number(old, (guint64)i);
  if (page->alpha)
    kinds[0] = page->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
  gc_ifd_set_numbers(ifd, TIFFTAG_EXTRASAMPLES, TIFF_SHORT, kinds, (guint)count);
}

void gc_tiff_set_layout(GcIfd *ifd, const GcTiffLayout *layout, const GcPage *page,
                        const GcTiffPage *source) {
  gc_ifd_set_number(ifd, TIFFTAG_IMAGEWIDTH, TIFF_LONG, (guint64)page->width);
  gc_ifd_set_number(ifd, TIFFTAG_IMAGELENGTH, TIFF_LONG, (guint64)page->height);
  gc_ifd_set_number(ifd, TIFFTAG_COMPRESSION, TIFF_SHORT, (guint64)layout->compression);
  gc_ifd_set_number(ifd, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, (guint64)layout->photometric);
  gc_ifd_set_number(ifd, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, (guint64)layout->samples);
  gc_ifd_set_number(ifd, TIFFTAG_PLANARCONFIG, TIFF_SHORT, layout->planar ? 2 : 1);
  set_for_each_sample(ifd, TIFFTAG_BITSPERSAMPLE, layout->samples, layout->bits);
  if (layout->photometric == PHOTOMETRIC_PALETTE)
    set_palette(ifd, page, layout->bits);
  if (page->kind != GC_UNSIGNED)
    set_for_each_sample(ifd, TIFFTAG_SAMPLEFORMAT, layout->samples, gc_tiff_sample_format(page));
  if (layout->predictor != PREDICTOR_NONE)
    gc_ifd_set_number(ifd, TIFFTAG_PREDICTOR, TIFF_SHORT, (guint64)layout->predictor);
  if (layout->tiled)
    gc_ifd_set_number(ifd, TIFFTAG_TILEWIDTH, TIFF_LONG, layout->chunk_width);
  gc_ifd_set_number(ifd, layout->tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TIFF_LONG,
                    layout->chunk_height);
  set_extra_samples(ifd, page, source);
}
