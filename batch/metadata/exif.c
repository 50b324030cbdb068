#include "batch/metadata/exif.h"

#include "batch/metadata/ifd.h"

#include <tiffio.h>

/* A simple XMP property is an attribute or an element. This matches up to its value. */
#define XMP_VALUE(names) "\\b(?:" names ")(?:\\s*=\\s*[\"']|>\\s*)\\K"

static GRegex *xmp_regex(const char *pattern) {
  return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

static int xmp_orientation(GBytes *xmp) {
  if (!xmp || g_bytes_get_size(xmp) == 0)
    return 0;

  g_autoptr(GRegex) regex = xmp_regex(XMP_VALUE("tiff:Orientation") "[1-8]");
  g_autoptr(GMatchInfo) match = NULL;
  const char *text = g_bytes_get_data(xmp, NULL);
  int at = 0;

  if (!g_regex_match_full(regex, text, (gssize)g_bytes_get_size(xmp), 0, 0, &match, NULL))
    return 0;
  g_match_info_fetch_pos(match, 0, &at, NULL);
  return text[at] - '0';
}

void gc_metadata_read(GcPage *page) {
  g_autoptr(GcIfd) exif = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));
  const GcTag *note = gc_ifd_find(gc_ifd_child(exif, TIFFTAG_EXIFIFD), GC_TAG_MAKER_NOTE);
  GcResolution stated = gc_ifd_resolution(exif);

  if (!page->orientation)
    page->orientation = (int)gc_ifd_number(exif, TIFFTAG_ORIENTATION, 0);
  if (!page->orientation)
    page->orientation = xmp_orientation(gc_page_data(page, GC_BLOCK_XMP));
  if (page->orientation < GC_UPRIGHT || page->orientation > ORIENTATION_LEFTBOT)
    page->orientation = GC_UPRIGHT;
  if (!gc_resolution_is_set(&page->resolution) && gc_resolution_is_set(&stated))
    page->resolution = stated;
  if (note && !page->maker_note_at)
    page->maker_note_at = note->offset;
}

static void patch_number(GByteArray *exif, const GcIfd *ifd, guint16 id, int number) {
  const GcTag *tag = gc_ifd_find(ifd, id);

  if (tag && tag->count == 1 && (tag->type == TIFF_SHORT || tag->type == TIFF_LONG))
    gc_pack(exif->data + tag->offset, tag->type == TIFF_SHORT ? 2 : 4, tag->big_endian,
            (guint64)number);
}

static void swap_resolutions(GByteArray *exif, const GcIfd *ifd) {
  const GcTag *x = gc_ifd_find(ifd, TIFFTAG_XRESOLUTION),
              *y = gc_ifd_find(ifd, TIFFTAG_YRESOLUTION);

  if (!x || !y || x->count != 1 || y->count != 1 || x->type != y->type)
    return;
  memcpy(exif->data + x->offset, g_bytes_get_data(y->value, NULL), g_bytes_get_size(y->value));
  memcpy(exif->data + y->offset, g_bytes_get_data(x->value, NULL), g_bytes_get_size(x->value));
}

/* Nothing moves, so that a maker note's offsets stay right. */
static void erase_thumbnail(GByteArray *exif, GcIfdReader *reader) {
  if (!reader->next)
    return;
  memset(exif->data + reader->next_field, 0, reader->big_tiff ? 8 : 4);

  guint64 in_use = reader->end;
  g_autoptr(GcIfd) thumbnail = gc_ifd_read(reader, reader->next);
  guint64 start = gc_ifd_number(thumbnail, TIFFTAG_JPEGIFOFFSET, 0);
  guint64 length = gc_ifd_number(thumbnail, TIFFTAG_JPEGIFBYTECOUNT, 0);

  if (start + 2 > exif->len || start > exif->len ||
      gc_unpack(exif->data + start, 2, TRUE) != 0xffd8)
    return;
  if (start >= in_use && length >= exif->len - start)
    g_byte_array_set_size(exif, (guint)start);
  else if (length <= exif->len - start)
    memset(exif->data + start, 0, length);
}

static void patch_exif(GcBlock *block, const GcPage *page, gboolean transposed, gboolean resized) {
  GcIfdReader reader;

  if (!gc_ifd_reader_init(&reader, block->data))
    return;

  g_autoptr(GcIfd) ifd = gc_ifd_read(&reader, reader.first);
  const GcIfd *photo = gc_ifd_child(ifd, TIFFTAG_EXIFIFD);
  GByteArray *exif = g_bytes_unref_to_array(g_bytes_ref(block->data));

  if (resized || gc_ifd_number(ifd, TIFFTAG_ORIENTATION, GC_UPRIGHT) > GC_UPRIGHT) {
    patch_number(exif, ifd, TIFFTAG_ORIENTATION, GC_UPRIGHT);
    patch_number(exif, ifd, TIFFTAG_IMAGEWIDTH, page->width);
    patch_number(exif, ifd, TIFFTAG_IMAGELENGTH, page->height);
    patch_number(exif, photo, EXIFTAG_PIXELXDIMENSION, page->width);
    patch_number(exif, photo, EXIFTAG_PIXELYDIMENSION, page->height);
  }
  if (transposed)
    swap_resolutions(exif, ifd);
  erase_thumbnail(exif, &reader);
  gc_block_replace(block, g_byte_array_free_to_bytes(exif));
}

static GBytes *replace_all(GBytes *xmp, const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = xmp_regex(pattern);
  g_autoptr(GBytes) packet = gc_bytes_unpadded(xmp);
  gsize size = 0;
  const char *old = g_bytes_get_data(packet, &size);

  /* A packet in UTF-16 matches nothing, and must not be cut at its first zero. */
  if (size == 0 || memchr(old, 0, size))
    return g_bytes_ref(xmp);

  g_autofree char *changed = g_regex_replace_literal(regex, old, (gssize)size, 0, text, 0, NULL);

  if (!changed || (strlen(changed) == size && memcmp(changed, old, size) == 0))
    return g_bytes_ref(xmp);
  return g_bytes_new(changed, strlen(changed));
}

static void substitute(GcBlock *xmp, const char *pattern, const char *text) {
  gc_block_replace(xmp, replace_all(xmp->data, pattern, text));
}

GBytes *gc_xmp_without(GBytes *xmp, const char *names) {
  /* An empty element, an element with content, or an attribute. */
  g_autofree char *pattern = g_strdup_printf(
      "<(%s)(?![\\w.-])[^>]*(?:(?<=/)>|>.*?</\\1\\s*>)|\\s(?:%s)\\s*=\\s*([\"']).*?\\2", names,
      names);

  return replace_all(xmp, pattern, "");
}

static void patch_xmp(GcBlock *xmp, const GcPage *page, gboolean resized) {
  g_autofree char *width = g_strdup_printf("%d", page->width);
  g_autofree char *height = g_strdup_printf("%d", page->height);

  if (!resized && xmp_orientation(xmp->data) <= GC_UPRIGHT)
    return;
  substitute(xmp, XMP_VALUE("tiff:Orientation") "\\d+", "1");
  substitute(xmp, XMP_VALUE("tiff:ImageWidth|exif:PixelXDimension") "\\d+", width);
  substitute(xmp, XMP_VALUE("tiff:ImageLength|exif:PixelYDimension") "\\d+", height);
}

static void patch_blocks(GcPage *page, gboolean transposed, gboolean resized) {
  for (guint i = 0; i < page->blocks->len; i++) {
    GcBlock *block = page->blocks->pdata[i];

    if (block->kind == GC_BLOCK_EXIF)
      patch_exif(block, page, transposed, resized);
    else if (block->kind == GC_BLOCK_XMP)
      patch_xmp(block, page, resized);
  }
}

void gc_metadata_set_size(GcPage *page, int width, int height) {
  page->width = width;
  page->height = height;
  patch_blocks(page, FALSE, TRUE);
  if (gc_page_block(page, GC_BLOCK_ATTACHMENT))
    gc_metadata_forget_attachments(page);
}

void gc_metadata_make_upright(GcPage *page) {
  gboolean transposed = page->orientation >= ORIENTATION_LEFTTOP;
  GcResolution old = page->resolution;
  int width = page->width;

  if (transposed) {
    page->width = page->height;
    page->height = width;
    page->resolution = (GcResolution){.x = old.y, .y = old.x, .unit = old.unit};
    if (gc_rational_value(old.x) != gc_rational_value(old.y))
      gc_page_remove(page, GC_BLOCK_RESOLUTION);
  }
  page->orientation = GC_UPRIGHT;
  patch_blocks(page, transposed, transposed);
}

const GcTag *gc_exif_adobe_rgb_mark(const GcIfd *photo) {
  const GcTag *index =
      gc_ifd_find(gc_ifd_child(photo, TIFFTAG_INTEROPERABILITYIFD), GC_TAG_INTEROPERABILITY_INDEX);

  return index && gc_bytes_start_with(index->value, "R03", 3) ? index : NULL;
}

static void say_srgb_in_exif(GcBlock *block) {
  g_autoptr(GcIfd) ifd = gc_ifd_parse(block->data);
  const GcIfd *photo = gc_ifd_child(ifd, TIFFTAG_EXIFIFD);
  const GcTag *index = gc_exif_adobe_rgb_mark(photo);
  GByteArray *exif = g_bytes_unref_to_array(g_bytes_ref(block->data));

  patch_number(exif, photo, EXIFTAG_COLORSPACE, GC_EXIF_SRGB);
  if (index)
    gc_pack(exif->data + index->offset + 1, 2, TRUE, '9' << 8 | '8');
  gc_block_replace(block, g_byte_array_free_to_bytes(exif));
}

void gc_metadata_say_srgb(GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    GcBlock *block = page->blocks->pdata[i];

    if (block->kind == GC_BLOCK_EXIF)
      say_srgb_in_exif(block);
    if (block->kind != GC_BLOCK_XMP)
      continue;
    substitute(block, XMP_VALUE("exif:ColorSpace") "\\d+", "1");
    substitute(block, XMP_VALUE("photoshop:ICCProfile") "[^\"'<]+", "sRGB");
  }
}

void gc_metadata_strip(GcPage *page) {
  static const GcBlockKind kinds[] = {GC_BLOCK_EXIF, GC_BLOCK_XMP, GC_BLOCK_IPTC, GC_BLOCK_COMMENT,
                                      GC_BLOCK_METADATA};

  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    gc_page_remove(page, kinds[i]);
  page->maker_note_at = 0;
}

#define XMP_POINTER                                                                                \
  "(?:G?Container:Directory|hdrgm:\\w+|HDRGainMap:\\w+|G?Camera:(?:MotionPhoto|MicroVideo)\\w*)"

void gc_metadata_forget_attachments(GcPage *page) {
  GcBlock *xmp = gc_page_block(page, GC_BLOCK_XMP);

  if (xmp)
    gc_block_replace(xmp, gc_xmp_without(xmp->data, XMP_POINTER));
}

GBytes *gc_exif_without_prefix(GBytes *bytes) {
  GBytes *rest = gc_bytes_after(bytes, GC_EXIF_PREFIX, sizeof GC_EXIF_PREFIX);

  return rest ? rest : g_bytes_ref(bytes);
}

GBytes *gc_exif_from_box(GBytes *box) {
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(box, &size);
  g_autoptr(GBytes) exif = gc_bytes_from(box, size < 4 ? 0 : 4 + gc_unpack(data, 4, TRUE));

  return gc_exif_without_prefix(exif);
}

GBytes *gc_bytes_unpadded(GBytes *bytes) {
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);

  while (size > 0 && data[size - 1] == 0)
    size--;
  return g_bytes_new_from_bytes(bytes, 0, size);
}
