/* The inventory of a TIFF file: its pages, and whether all their bytes are there. */
#include "batch/codecs/tiff/tiff.h"

#include <glib/gi18n-lib.h>

enum {
  METAMORPH_PLANES = 33629,
  MAX_THUMBNAIL_SIDE = 256,
  MAX_SAMPLES = 4096,
  THUMBNAIL_ID = 1 << 16
};

static void clear_page(gpointer page) {
  g_ptr_array_unref(((GcTiffPage *)page)->ifd);
}

static void source_free(gpointer data) {
  GcTiffSource *source = data;

  if (source->tiff)
    TIFFClose(source->tiff);
  g_array_unref(source->pages);
  g_free(source);
}

static int field(const GcIfd *ifd, guint16 id, int otherwise) {
  guint64 number = gc_ifd_number(ifd, id, (guint64)otherwise);

  return (int)MIN(number, G_MAXINT);
}

static GcTiffLayout read_layout(const GcIfd *ifd) {
  int width = field(ifd, TIFFTAG_IMAGEWIDTH, 0), height = field(ifd, TIFFTAG_IMAGELENGTH, 0);
  int samples = field(ifd, TIFFTAG_SAMPLESPERPIXEL, 1);
  int rows = field(ifd, TIFFTAG_ROWSPERSTRIP, height);

  return (GcTiffLayout){
      .photometric =
          field(ifd, TIFFTAG_PHOTOMETRIC, samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK),
      .compression = field(ifd, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
      .predictor = field(ifd, TIFFTAG_PREDICTOR, PREDICTOR_NONE),
      .samples = samples,
      .bits = field(ifd, TIFFTAG_BITSPERSAMPLE, 1),
      .planar = samples > 1 && field(ifd, TIFFTAG_PLANARCONFIG, 1) == PLANARCONFIG_SEPARATE,
      .tiled = gc_ifd_find(ifd, TIFFTAG_TILEWIDTH) != NULL,
      .chunk_width = (guint32)MAX(field(ifd, TIFFTAG_TILEWIDTH, width), 1),
      .chunk_height =
          (guint32)MAX(field(ifd, TIFFTAG_TILELENGTH, rows ? MIN(rows, height) : height), 1)};
}

static void read_palette(GcPage *page, const GcTag *map) {
  const guint64 count = MIN(map->count / 3, (guint64)1 << page->bits);
  GcPaletteEntry *entries = g_new(GcPaletteEntry, count);
  guint64 largest = 0;

  /* Some old programs fill only the low byte. */
  for (guint64 i = 0; i < map->count; i++)
    largest |= gc_tag_number(map, i);
  for (guint64 i = 0; i < count; i++)
    for (guint64 c = 0; c < 4; c++)
      entries[i].rgba[c] = c == 3 ? G_MAXUINT16
                                  : (guint16)(gc_tag_number(map, c * (map->count / 3) + i) *
                                              (largest > G_MAXUINT8 ? 1 : 257));
  gc_page_add(page, GC_BLOCK_PALETTE, NULL, g_bytes_new_take(entries, count * sizeof *entries));
}

static gboolean read_model(GcPage *page, const GcTiffLayout *layout, const GcIfd *ifd) {
  gboolean whole_bytes = layout->bits == 8 || layout->bits == 16;

  switch (layout->photometric) {
  case PHOTOMETRIC_MINISWHITE:
  case PHOTOMETRIC_MINISBLACK:
  case PHOTOMETRIC_MASK:
    page->model = GC_GREY;
    return TRUE;
  case PHOTOMETRIC_RGB:
    page->model = GC_RGB;
    return TRUE;
  case PHOTOMETRIC_YCBCR:
    page->model = GC_RGB;
    return layout->bits == 8 && layout->samples == 3;
  case PHOTOMETRIC_PALETTE:
    page->model = GC_INDEXED;
    return layout->bits <= 16 && page->kind == GC_UNSIGNED && gc_ifd_find(ifd, TIFFTAG_COLORMAP);
  case PHOTOMETRIC_SEPARATED:
    page->model = GC_CMYK;
    return field(ifd, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
  case PHOTOMETRIC_CIELAB:
  case PHOTOMETRIC_ICCLAB:
    page->model = GC_LAB;
    page->kind = page->kind == GC_SIGNED ? GC_UNSIGNED : page->kind;
    return whole_bytes && page->kind == GC_UNSIGNED;
  default:
    return FALSE;
  }
}

static gboolean read_samples(GcPage *page, const GcTiffLayout *layout, const GcIfd *ifd) {
  int format = field(ifd, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), bits = layout->bits;

  page->bits = bits;
  page->kind = format == SAMPLEFORMAT_IEEEFP ? GC_FLOATING
               : format == SAMPLEFORMAT_INT  ? GC_SIGNED
                                             : GC_UNSIGNED;
  if (page->kind == GC_FLOATING)
    return bits == 16 || bits == 32 || bits == 64;
  if (page->kind == GC_SIGNED)
    return bits == 8 || bits == 16 || bits == 32;
  /* Programs disagree on the byte order of 24 bits. */
  return format <= SAMPLEFORMAT_VOID && bits >= 1 && bits <= 32 && bits != 24;
}

/* A tile is held whole, so a tile far larger than its page would escape the memory check. */
static gboolean check_tiles(const GcPage *page, const GcTiffLayout *layout, GError **error) {
  const double max_bytes = 1 << 26, tile = (double)layout->chunk_width * layout->chunk_height;

  if (tile > 2.0 * page->width * page->height &&
      tile * layout->samples * layout->bits / 8 > max_bytes)
    return gc_fail(error, GC_ERROR_FAILED, _("Its header gives an impossible size"));
  return TRUE;
}

static gboolean describe(GcPage *page, const GcTiffLayout *layout, const GcIfd *ifd,
                         GError **error) {
  page->width = field(ifd, TIFFTAG_IMAGEWIDTH, 0);
  page->height = field(ifd, TIFFTAG_IMAGELENGTH, 0);
  if (!read_samples(page, layout, ifd))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("Its samples, of %d bits in TIFF's format %d, are not supported"),
                   layout->bits, field(ifd, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT));
  if (field(ifd, TIFFTAG_IMAGEDEPTH, 1) > 1)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It stores a 3D volume in one page, which is not supported"));

  gboolean known = read_model(page, layout, ifd);
  int extra = layout->samples - gc_page_colours(page);

  if (!known || extra < 0 || extra > MAX_SAMPLES)
    return gc_fail_unsupported(error, _("its colour model is not supported"));

  /* OpenCV writes alpha without saying what it is. */
  int first = field(ifd, TIFFTAG_EXTRASAMPLES, extra == 1 ? EXTRASAMPLE_UNASSALPHA : 0);

  page->premultiplied = extra > 0 && first == EXTRASAMPLE_ASSOCALPHA;
  page->alpha = page->premultiplied || (extra > 0 && first == EXTRASAMPLE_UNASSALPHA);
  page->extra_bands = extra - page->alpha;
  if (page->model == GC_INDEXED)
    read_palette(page, gc_ifd_find(ifd, TIFFTAG_COLORMAP));
  return check_tiles(page, layout, error);
}

/* Notes the end of the directory's pixels, or that they are cut short. */
static void check_pixel_data(GcIfdReader *reader, const GcDocument *document, const GcIfd *ifd) {
  const GcTag *offsets = gc_ifd_find(ifd, TIFFTAG_TILEOFFSETS);
  const GcTag *lengths = gc_ifd_find(ifd, TIFFTAG_TILEBYTECOUNTS);

  if (!offsets) {
    offsets = gc_ifd_find(ifd, TIFFTAG_STRIPOFFSETS);
    lengths = gc_ifd_find(ifd, TIFFTAG_STRIPBYTECOUNTS);
  }
  for (guint64 i = 0; offsets && i < offsets->count; i++) {
    guint64 start = gc_tag_number(offsets, i), length = gc_tag_number(lengths, i);

    reader->cut_short |= !gc_document_holds(document, start, length);
    reader->end = MAX(reader->end, start + length);
  }
}

static gboolean is_mask(const GcIfd *ifd) {
  return (gc_ifd_number(ifd, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_MASK) != 0;
}

static int longer_side(const GcIfd *ifd) {
  return MAX(field(ifd, TIFFTAG_IMAGEWIDTH, 0), field(ifd, TIFFTAG_IMAGELENGTH, 0));
}

static GcPage *last_page(const GcDocument *document) {
  return gc_document_page(document, (int)document->pages->len - 1);
}

/* Whether @ifd is a mask or a smaller copy of the page before it. */
static gboolean is_companion(const GcDocument *document, const GcIfd *ifd) {
  const guint64 reduced = gc_ifd_number(ifd, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE;
  const GcPage *last = document->pages->len > 0 ? last_page(document) : NULL;

  return last && (is_mask(ifd) || (reduced && longer_side(ifd) < MAX(last->width, last->height)));
}

/* No result has masks or reduced copies, so the inventory reports their loss. */
static void add_companion(GcDocument *document, const GcIfd *ifd) {
  GcPage *page = last_page(document);
  gboolean level = ABS(longer_side(ifd) - MAX(page->width, page->height) / 2) <= 1;

  if (is_mask(ifd))
    gc_page_add_empty(page, GC_BLOCK_OTHER, _("transparency mask"));
  else if (level || longer_side(ifd) > MAX_THUMBNAIL_SIDE || gc_page_find(page, THUMBNAIL_ID))
    gc_page_add_empty(page, GC_BLOCK_OTHER, _("reduced copies"));
  else
    gc_page_add_empty(page, GC_BLOCK_HINT, NULL)->id = THUMBNAIL_ID;
}

static gboolean read_sub_directories(GcDocument *document, GcIfdReader *reader, const GcIfd *ifd,
                                     GError **error) {
  const GcTag *below = gc_ifd_find(ifd, TIFFTAG_SUBIFD);

  for (guint64 i = 0; below && i < below->count && !reader->cut_short; i++) {
    g_autoptr(GcIfd) sub = gc_ifd_read(reader, gc_tag_number(below, i));

    check_pixel_data(reader, document, sub);
    if (!reader->cut_short && !is_companion(document, sub))
      return gc_fail(error, GC_ERROR_FAILED,
                     _("It has sub-images (SubIFDs), as a raw file does. They would be lost."));
    add_companion(document, sub);
  }
  return TRUE;
}

/* See GcPage.plain_at. */
static guint64 find_plain_pixels(const GcDocument *document, const GcTiffPage *stored,
                                 const GcPage *page) {
  const GcTiffLayout *layout = &stored->layout;
  const GcTiffChunk strip = gc_tiff_chunk(layout, page, 0);
  const GcTag *starts = gc_ifd_find(stored->ifd, TIFFTAG_STRIPOFFSETS);
  const GcTag *lengths = gc_ifd_find(stored->ifd, TIFFTAG_STRIPBYTECOUNTS);
  const guint64 start = gc_tag_number(starts, 0);
  const gboolean swapped =
      ((const GcTiffSource *)document->state)->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);

  if (layout->tiled || layout->compression != COMPRESSION_NONE || (swapped && layout->bits > 8) ||
      (layout->photometric != PHOTOMETRIC_RGB && layout->photometric != PHOTOMETRIC_MINISBLACK) ||
      !gc_tiff_is_plain(layout, &strip, page) || start % (guint64)(layout->bits / 8) != 0 ||
      field(stored->ifd, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
    return 0;
  for (guint32 i = 0, n = gc_tiff_find_chunks(layout, page, 0, page->height).end; i < n; i++)
    if (gc_tag_number(starts, i) != start + i * strip.bytes ||
        gc_tag_number(lengths, i) < gc_tiff_chunk(layout, page, i).bytes)
      return 0;
  return start;
}

static gboolean read_page(GcDocument *document, GcIfdReader *reader, GcIfd *ifd, guint64 offset,
                          GError **error) {
  GcTiffSource *source = document->state;

  check_pixel_data(reader, document, ifd);
  if (reader->cut_short)
    return gc_fail_cut_short(error);
  if (is_companion(document, ifd)) {
    add_companion(document, ifd);
    return TRUE;
  }

  GcTiffPage stored = {.layout = read_layout(ifd), .ifd = g_ptr_array_ref(ifd), .offset = offset};
  GcPage *page = gc_document_add_page(document);

  g_array_append_val(source->pages, stored);
  if (!describe(page, &stored.layout, ifd, error))
    return FALSE;
  /* An empty page is refused later, by its size. */
  if (page->width > 0 && page->height > 0) {
    gc_tiff_find_parts(&stored.layout, page);
    page->plain_at = find_plain_pixels(document, &stored, page);
  }
  /* ImageJ's palette only shows its counts in a colour. */
  if (page->model == GC_INDEXED &&
      gc_tiff_is_imagej(g_array_index(source->pages, GcTiffPage, 0).ifd))
    page->model = GC_GREY;
  gc_tiff_read_tags(page, ifd, reader->big_endian);
  /* The old kind of JPEG has its tables apart from its strips. */
  document->copyable &= stored.layout.compression != COMPRESSION_OJPEG;
  return read_sub_directories(document, reader, ifd, error);
}

/* How many planes the first page says that there are, if its program counts them there. */
static guint64 count_planes(const GcIfd *ifd, guint64 present) {
  const GcTag *tag = gc_ifd_find(ifd, TIFFTAG_IMAGEDESCRIPTION);
  const GcTag *metamorph = gc_ifd_find(ifd, METAMORPH_PLANES);

  if (metamorph)
    return metamorph->count;
  if (!tag || tag->count == 0)
    return 1;

  g_autofree char *text = gc_bytes_to_text(tag->value);
  const char *images = g_str_has_prefix(text, "ImageJ=") ? strstr(text, "\nimages=") : NULL;

  if (images)
    return g_ascii_strtoull(images + strlen("\nimages="), NULL, 10);
  return strstr(text, "\"truncated\": true") ? present : 1;
}

/* ImageJ above 4 GB, MetaMorph and tifffile put consecutive planes under one directory. */
static gboolean add_unlisted_pages(GcDocument *document, GcIfdReader *reader, GError **error) {
  GcTiffSource *source = document->state;
  GcTiffPage stored = g_array_index(source->pages, GcTiffPage, 0);
  const GcPage *first = gc_document_page(document, 0);
  const GcTag *lengths = gc_ifd_find(stored.ifd, TIFFTAG_STRIPBYTECOUNTS);
  guint64 start = gc_ifd_number(stored.ifd, TIFFTAG_STRIPOFFSETS, 0), each = 0;

  for (guint64 i = 0; lengths && i < lengths->count; i++)
    each += gc_tag_number(lengths, i);

  guint64 present = each ? (document->size - start) / each : 1;
  guint64 planes = count_planes(stored.ifd, present);

  /* ImageJ counts the colours of one page among its images. */
  if (planes <= (guint64)document->pages->len * (stored.layout.planar ? stored.layout.samples : 1))
    return TRUE;
  if (document->pages->len > 1 || stored.layout.compression != COMPRESSION_NONE || planes > present)
    return gc_fail(error, GC_ERROR_FAILED, _("The file is cut short: it should have %u pages"),
                   (guint)MIN(planes, G_MAXUINT));
  for (guint64 i = 1; i < planes; i++) {
    GcPage *page = gc_document_add_like(document, first);

    if (gc_page_block(first, GC_BLOCK_PALETTE))
      gc_page_add(page, GC_BLOCK_PALETTE, NULL, g_bytes_ref(gc_page_data(first, GC_BLOCK_PALETTE)));
    stored.shift = i * each;
    page->plain_at += page->plain_at ? stored.shift : 0;
    g_ptr_array_ref(stored.ifd);
    g_array_append_val(source->pages, stored);
  }
  reader->end = MAX(reader->end, start + planes * each);
  return TRUE;
}

gboolean gc_tiff_open(GcDocument *document, GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  GcTiffSource *source = document->state = g_new(GcTiffSource, 1);
  GcIfdReader reader;

  gc_ifd_reader_init(&reader, document->bytes);
  *source = (GcTiffSource){.pages = g_array_new(FALSE, FALSE, sizeof(GcTiffPage)),
                           .big_endian = reader.big_endian,
                           .big_tiff = reader.big_tiff,
                           .document = document};
  g_array_set_clear_func(source->pages, clear_page);
  document->free_state = source_free;
  document->copyable = TRUE;
  for (guint64 offset = reader.first; offset;) {
    g_autoptr(GcIfd) ifd = gc_ifd_read(&reader, offset);
    guint64 next = reader.next;

    if (!g_hash_table_add(seen, GSIZE_TO_POINTER(offset)))
      return gc_fail_to_decode(error, _("its pages form a loop"));
    if (!read_page(document, &reader, ifd, offset, error))
      return FALSE;
    offset = next;
  }
  if (reader.cut_short || document->pages->len == 0)
    return gc_fail_cut_short(error);
  if (!add_unlisted_pages(document, &reader, error))
    return FALSE;
  gc_tiff_read_description(document, g_array_index(source->pages, GcTiffPage, 0).ifd);
  gc_document_add_trailer(document, reader.end);
  return TRUE;
}
