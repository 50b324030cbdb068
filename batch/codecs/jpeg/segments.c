#include "batch/codecs/jpeg/segments.h"

#include "batch/metadata/exif.h"
#include "batch/metadata/ifd.h"
#include "batch/metadata/photoshop.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
  RST0 = 0xd0,
  SOI = 0xd8,
  EOI = 0xd9,
  APP0 = 0xe0,
  APP1 = 0xe1,
  APP2 = 0xe2,
  APP13 = 0xed,
  APP14 = 0xee,
  APP15 = 0xef,
  COM = 0xfe,
  MAX_SEGMENT = 65533,
  JFIF_BYTES = 14,
  /* CIPA DC-007's index has an entry for each picture: a type, a size, an offset. */
  MPF_ENTRIES = 0xb002,
  MPF_ENTRY_BYTES = 16,
  MPF_PREVIEW = 0x01,
};

/* Each starts a segment, with its final zero. */
#define JFIF "JFIF"
#define JFXX "JFXX"
#define XMP "http://ns.adobe.com/xap/1.0/"
#define ICC "ICC_PROFILE"
#define MPF "MPF"
#define GAIN_MAP "urn:iso:std:iso:ts:21496:-1"
#define STARTS(segment, name) gc_bytes_start_with(segment, name, sizeof(name))

static void add_portable(GcPage *page, GcBlockKind kind, int marker, GBytes *segment,
                         GBytes *data) {
  GcBlock *block = gc_page_add(page, kind, NULL, data);

  block->id = (guint32)marker;
  block->stored = g_bytes_ref(segment);
}

static void read_jfif(GcPage *page, GBytes *segment) {
  const guint8 *data = g_bytes_get_data(segment, NULL);
  guint32 x = (guint32)gc_unpack(data + 8, 2, TRUE), y = (guint32)gc_unpack(data + 10, 2, TRUE);
  guint8 bare[JFIF_BYTES] = {0};

  if (data[7] == 1 || data[7] == 2 || x != y)
    page->resolution = (GcResolution){
        .x = {x, 1}, .y = {y, 1}, .unit = data[7] <= 2 ? GC_NO_UNIT + data[7] : GC_NO_UNIT};
  /* Its last two bytes are the size of a thumbnail. */
  memcpy(bare, data, JFIF_BYTES - 2);
  gc_page_add_stored(page, GC_BLOCK_RESOLUTION, JFIF, APP0, g_bytes_new(bare, sizeof bare));
}

static void read_photoshop(GcPage *page, GBytes *segment) {
  g_autoptr(GBytes) resources = gc_bytes_from(segment, sizeof GC_RESOURCES_PREFIX);
  gboolean more = FALSE;
  GBytes *records = gc_iptc_from_resources(resources, &more);

  if (!records) {
    gc_page_add_stored(page, GC_BLOCK_METADATA, _("Photoshop resources"), APP13,
                       g_bytes_ref(segment));
    return;
  }
  add_portable(page, GC_BLOCK_IPTC, APP13, segment, records);
  if (more)
    gc_page_add(page, GC_BLOCK_METADATA, _("Photoshop resources"), g_bytes_ref(segment));
}

static void read_segment(GcPage *page, int marker, GBytes *segment) {
  g_autofree char *name = g_strdup_printf(_("APP%d segment"), marker - APP0);

  /* libjpeg reads the profile and Adobe's note on the encoding. JFXX is a thumbnail. */
  if ((marker == APP2 && STARTS(segment, ICC)) || (marker == APP0 && STARTS(segment, JFXX)) ||
      (marker == APP14 && gc_bytes_start_with(segment, "Adobe", 5)))
    return;
  if (marker == APP0 && STARTS(segment, JFIF) && g_bytes_get_size(segment) >= JFIF_BYTES)
    read_jfif(page, segment);
  else if (marker == APP1 && STARTS(segment, GC_EXIF_PREFIX))
    add_portable(page, GC_BLOCK_EXIF, marker, segment, gc_exif_without_prefix(segment));
  else if (marker == APP1 && STARTS(segment, XMP))
    add_portable(page, GC_BLOCK_XMP, marker, segment, gc_bytes_from(segment, sizeof XMP));
  else if (marker == APP13 && STARTS(segment, GC_RESOURCES_PREFIX))
    read_photoshop(page, segment);
  else if (marker == COM)
    add_portable(page, GC_BLOCK_COMMENT, marker, segment, g_bytes_ref(segment));
  else if (marker == APP2 && STARTS(segment, GAIN_MAP))
    gc_page_add_stored(page, GC_BLOCK_ATTACHMENT, _("further pictures"), APP2,
                       g_bytes_ref(segment));
  else
    gc_page_add_stored(page, GC_BLOCK_METADATA, name, (guint32)marker, g_bytes_ref(segment));
}

static GcTag *index_entries(GcIfd **ifd, GBytes *segment) {
  g_autoptr(GBytes) index = gc_bytes_from(segment, sizeof MPF);

  *ifd = gc_ifd_parse(index);
  return gc_ifd_find(*ifd, MPF_ENTRIES);
}

/* The index counts offsets from @base, its own place in the file. A census must not compare those,
 * so the block's stored bytes count them from @end, where the first picture ends. */
static gboolean read_further_pictures(GcDocument *document, GBytes *segment, gsize base, gsize end,
                                      GError **error) {
  GcPage *page = gc_document_page(document, 0);
  g_autoptr(GcIfd) ifd = NULL;
  const GcTag *entries = index_entries(&ifd, segment);
  g_autoptr(GByteArray) relative = g_bytes_unref_to_array(g_bytes_ref(segment));
  gsize size = entries ? g_bytes_get_size(entries->value) : 0, previews_end = end;
  gboolean only_previews = TRUE;

  for (gsize at = MPF_ENTRY_BYTES; at + MPF_ENTRY_BYTES <= size; at += MPF_ENTRY_BYTES) {
    guint8 *entry = relative->data + sizeof MPF + entries->offset + at;
    guint64 length = gc_unpack(entry + 4, 4, entries->big_endian);
    guint64 start = base + gc_unpack(entry + 8, 4, entries->big_endian);
    gboolean preview = (gc_unpack(entry, 4, entries->big_endian) >> 16 & 0xff) == MPF_PREVIEW;
    gboolean there = start >= end && gc_document_holds(document, start, 2) &&
                     gc_unpack(document->data + start, 2, TRUE) == (0xff00 | SOI);

    /* Editors often keep the index of pictures that they have dropped or moved. */
    if (!there) {
      gc_page_add(page, GC_BLOCK_ATTACHMENT, _("index of pictures that are not in the file"),
                  g_bytes_ref(segment));
      gc_document_add_trailer(document, end);
      return TRUE;
    }
    /* Some writers count a picture's size from the start of the file. */
    if (!gc_document_holds(document, start, length) &&
        gc_unpack(document->data + document->size - 2, 2, TRUE) != (0xff00 | EOI))
      return gc_fail_cut_short(error);
    gc_pack(entry + 8, 4, entries->big_endian, start - end);
    only_previews &= preview;
    previews_end = MAX(previews_end, MIN(start + length, document->size));
  }
  /* Like a thumbnail, a preview would go on showing the old picture. */
  if (only_previews) {
    gc_document_add_trailer(document, previews_end);
    return TRUE;
  }
  gc_pack(relative->data + sizeof MPF + entries->offset + 4, 4, entries->big_endian, 0);
  gc_page_add_stored(page, GC_BLOCK_ATTACHMENT, _("further pictures"), APP2,
                     g_bytes_new(relative->data, relative->len));
  gc_page_add_stored(page, GC_BLOCK_ATTACHMENT, _("further pictures"), GC_TRAILER_ID,
                     gc_bytes_from(document->bytes, end));
  return TRUE;
}

gboolean gc_jpeg_read_segments(GcDocument *document, size_t *end, GError **error) {
  const guint8 *data = document->data;
  g_autoptr(GBytes) index = NULL;
  gsize at = 2, index_base = 0;

  for (int marker = 0; marker != EOI;) {
    const guint8 *found = memchr(data + at, 0xff, document->size - at);

    if (!found || found + 1 == data + document->size)
      return gc_fail_cut_short(error);
    marker = found[1];
    at = (gsize)(found - data) + (marker == 0xff ? 1 : 2);
    /* These have no length: padding, a 0xff in the compressed data, and restarts. */
    if (marker == 0xff || marker <= 1 || (marker >= RST0 && marker <= EOI))
      continue;
    if (!gc_document_holds(document, at, 2) ||
        !gc_document_holds(document, at, gc_unpack(data + at, 2, TRUE)))
      return gc_fail_cut_short(error);

    gsize length = MAX(gc_unpack(data + at, 2, TRUE), 2);
    g_autoptr(GBytes) segment = gc_document_slice(document, at + 2, length - 2);

    if (marker == APP2 && STARTS(segment, MPF) && !index) {
      index = g_steal_pointer(&segment);
      index_base = at + 2 + sizeof MPF;
    } else if (marker == COM || (marker >= APP0 && marker <= APP15)) {
      read_segment(gc_document_page(document, 0), marker, segment);
    }
    at += length;
  }
  *end = at;
  if (index)
    return read_further_pictures(document, index, index_base, at, error);
  gc_document_add_trailer(document, at);
  return TRUE;
}

static void put_segment(GcWriter *writer, guint32 marker, GBytes *segment) {
  guint8 header[4] = {0xff, (guint8)marker};

  gc_pack(header + 2, 2, TRUE, g_bytes_get_size(segment) + 2);
  gc_writer_put(writer, header, sizeof header);
  gc_writer_put_bytes(writer, segment);
}

static void put_jfif(GcWriter *writer, const GcResolution *resolution) {
  guint8 data[JFIF_BYTES] = {'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1};
  double x = gc_rational_value(resolution->x), y = gc_rational_value(resolution->y);
  /* It holds whole numbers, which are finer to the inch. */
  gboolean to_inches = resolution->unit == GC_PER_CENTIMETRE && (x != round(x) || y != round(y));

  x = round(to_inches ? x * 2.54 : x);
  y = round(to_inches ? y * 2.54 : y);
  if (MIN(x, y) >= 1 && MAX(x, y) <= G_MAXUINT16) {
    data[7] = (guint8)((to_inches ? GC_PER_INCH : resolution->unit) - GC_NO_UNIT);
    gc_pack(data + 8, 2, TRUE, (guint64)x);
    gc_pack(data + 10, 2, TRUE, (guint64)y);
  }

  g_autoptr(GBytes) segment = g_bytes_new(data, sizeof data);

  put_segment(writer, APP0, segment);
}

/* NULL for a block that JPEG has no segment for. */
static GBytes *make_segment(const GcBlock *block, guint32 *marker) {
  g_autoptr(GBytes) resources = NULL;

  switch (block->kind) {
  case GC_BLOCK_EXIF:
    *marker = APP1;
    return gc_bytes_prefixed(GC_EXIF_PREFIX, sizeof GC_EXIF_PREFIX, block->data);
  case GC_BLOCK_XMP:
    *marker = APP1;
    return gc_bytes_prefixed(XMP, sizeof XMP, block->data);
  case GC_BLOCK_IPTC:
    *marker = APP13;
    resources = gc_iptc_to_resources(block->data);
    return gc_bytes_prefixed(GC_RESOURCES_PREFIX, sizeof GC_RESOURCES_PREFIX, resources);
  case GC_BLOCK_COMMENT:
    *marker = COM;
    return g_bytes_ref(block->data);
  default:
    return NULL;
  }
}

static void put_profile(GcWriter *writer, GBytes *profile) {
  enum { HEADER = sizeof ICC + 2, EACH = MAX_SEGMENT - HEADER };
  gsize size = profile ? g_bytes_get_size(profile) : 0, count = (size + EACH - 1) / EACH;

  for (gsize i = 0; i < count && count <= G_MAXUINT8; i++) {
    guint8 header[HEADER] = ICC;
    g_autoptr(GBytes) part = g_bytes_new_from_bytes(profile, i * EACH, MIN(EACH, size - i * EACH));

    header[HEADER - 2] = (guint8)(i + 1);
    header[HEADER - 1] = (guint8)count;

    g_autoptr(GBytes) segment = gc_bytes_prefixed(header, sizeof header, part);

    put_segment(writer, APP2, segment);
  }
}

static gboolean is_index(const GcBlock *block) {
  return block->id == APP2 && block->stored && STARTS(block->stored, MPF);
}

/* A file that had no JFIF segment does not gain one, unless its resolution needs it. */
static gboolean needs_new_jfif(const GcWriter *writer, const GcPage *page) {
  g_autoptr(GcIfd) exif = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));
  GcResolution in_exif = gc_ifd_resolution(exif);

  if (!writer->same_codec)
    return TRUE;
  return !gc_page_block(page, GC_BLOCK_RESOLUTION) && gc_resolution_is_set(&page->resolution) &&
         memcmp(&in_exif, &page->resolution, sizeof in_exif) != 0;
}

gboolean gc_jpeg_write_segments(GcWriter *writer, const GcPage *page, guint64 *index_at,
                                GError **error) {
  gc_writer_put(writer, (const guint8[]){0xff, SOI}, 2);
  if (needs_new_jfif(writer, page))
    put_jfif(writer, &page->resolution);
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];
    guint32 marker = block->id;
    g_autoptr(GBytes) segment =
        gc_writer_stored(writer, block) ? g_bytes_ref(block->stored) : make_segment(block, &marker);

    if (!segment || marker == GC_TRAILER_ID)
      continue;
    if (g_bytes_get_size(segment) > MAX_SEGMENT)
      return gc_fail(error, GC_ERROR_FAILED,
                     _("Its metadata is too long for JPEG. --strip leaves it out."));
    if (is_index(block))
      *index_at = writer->size + 4;
    put_segment(writer, marker, segment);
  }
  put_profile(writer, gc_page_data(page, GC_BLOCK_PROFILE));
  return TRUE;
}

void gc_jpeg_write_picture(GcWriter *writer, GBytes *file) {
  gsize size = 0, at = 2;
  const guint8 *data = g_bytes_get_data(file, &size);

  while (at + 4 <= size && data[at + 1] >= APP0)
    at = MIN(at + 2 + gc_unpack(data + at + 2, 2, TRUE), size);
  gc_writer_put(writer, data + at, size - at);
}

static void correct_index(GcWriter *writer, GBytes *segment, guint64 index_at) {
  g_autoptr(GcIfd) ifd = NULL;
  const GcTag *tag = index_entries(&ifd, segment);
  g_autoptr(GByteArray) entries = g_bytes_unref_to_array(g_bytes_ref(tag->value));
  guint64 base = index_at + sizeof MPF;

  gc_pack(entries->data + 4, 4, tag->big_endian, writer->size);
  for (gsize at = MPF_ENTRY_BYTES; at + MPF_ENTRY_BYTES <= entries->len; at += MPF_ENTRY_BYTES) {
    guint8 *offset = entries->data + at + 8;

    gc_pack(offset, 4, tag->big_endian,
            gc_unpack(offset, 4, tag->big_endian) + writer->size - base);
  }
  gc_writer_patch(writer, base + tag->offset, entries->data, entries->len);
}

void gc_jpeg_correct_index(GcWriter *writer, const GcPage *page, guint64 index_at) {
  for (guint i = 0; index_at && i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (is_index(block))
      correct_index(writer, block->stored, index_at);
  }
}
