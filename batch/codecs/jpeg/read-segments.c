#include "batch/codecs/jpeg/mpf.h"
#include "batch/codecs/jpeg/segments.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/photoshop.h"
#include "batch/metadata/xmp.h"
#include "engine/base/vectorised.h"

#include <glib/gi18n-lib.h>

enum { DHT = 0xc4, DAC = 0xcc, RST0 = 0xd0, RST7 = 0xd7, SOS = 0xda, DRI = 0xdd };

#define GAIN_MAP_PREFIX "urn:iso:std:iso:ts:21496:-1"

static gboolean is_metadata(int marker) {
  return marker == GC_JPEG_COM || (marker >= GC_JPEG_APP0 && marker <= GC_JPEG_APP15);
}

static gboolean may_follow_scan(int marker) {
  return marker == DHT || marker == DAC || (marker >= SOS && marker <= DRI) || is_metadata(marker);
}

/* The first 0xff from @at on that no zero follows, or NULL. Compressed data has one that a zero
 * does follow in every few hundred bytes, so whole blocks are ruled out first. */
GC_VECTORISED static const guint8 *find_marker(const guint8 *at, const guint8 *end) {
  enum { BLOCK = 256 };

  for (; end - at > BLOCK; at += BLOCK) {
    guint8 found = 0;

    for (int i = 0; i < BLOCK; i++)
      found |= (guint8)(-(at[i] == 0xff) & at[i + 1]);
    if (found)
      break;
  }
  for (; end - at > 1; at++)
    if (at[0] == 0xff && at[1] != 0)
      return at;
  return NULL;
}

/* Further pictures follow a file that has an index of them, and end with the same marker. */
static gboolean seems_to_end_with_scan(const GcDocument *document, const GcJpegOutline *outline) {
  const guint8 *end = document->data + document->size;

  for (guint i = 0; i < outline->segments->len; i++) {
    const GcJpegSegment *where = &g_array_index(outline->segments, GcJpegSegment, i);
    g_autoptr(GBytes) segment = gc_document_slice(document, where->at, where->length);

    if (GC_SEGMENT_IS(segment, GC_MPF_PREFIX))
      return FALSE;
  }
  return gc_document_holds(document, outline->scan, 2) && end[-2] == 0xff && end[-1] == GC_JPEG_EOI;
}

gboolean gc_jpeg_outline(GcDocument *document, GcJpegOutline *outline, GError **error) {
  const guint8 *data = document->data, *found = NULL;
  guint before_scan = 0;

  *outline = (GcJpegOutline){.segments = g_array_new(FALSE, FALSE, sizeof(GcJpegSegment))};
  for (gsize at = 2;
       at < document->size && (found = find_marker(data + at, data + document->size));) {
    const int marker = found[1];

    at = (gsize)(found - data) + (marker == 0xff ? 1 : 2);
    if (marker == GC_JPEG_EOI) {
      outline->end = at;
      return TRUE;
    }
    /* These have no length: padding, a private marker, and restarts. */
    if (marker == 0xff || marker == 1 || (marker >= RST0 && marker <= RST7))
      continue;
    if ((outline->scan && !may_follow_scan(marker)) || !gc_document_holds(document, at, 2) ||
        !gc_document_holds(document, at, MAX(gc_unpack(data + at, 2, TRUE), 2)))
      break;

    const GcJpegSegment segment = {marker, at + 2, MAX(gc_unpack(data + at, 2, TRUE), 2) - 2};

    if (is_metadata(marker))
      g_array_append_val(outline->segments, segment);
    at = segment.at + segment.length;
    if (marker == SOS && !outline->scan) {
      outline->scan = at;
      before_scan = outline->segments->len;
      document->presumes_end = document->may_presume && seems_to_end_with_scan(document, outline);
      at = document->presumes_end ? document->size - 2 : at;
    }
  }
  /* Without an end marker, what looks like a segment after the pixels may be anything. */
  g_array_set_size(outline->segments, before_scan);
  return outline->scan > 0 || gc_fail_cut_short(error);
}

static void add_portable(GcPage *page, GcBlockKind kind, int marker, GBytes *segment,
                         GBytes *data) {
  GcBlock *block = gc_page_add(page, kind, NULL, data);

  block->id = (guint32)marker;
  block->stored = g_bytes_ref(segment);
}

static void read_jfif(GcPage *page, GBytes *segment) {
  const guint8 *data = g_bytes_get_data(segment, NULL);
  guint32 x = (guint32)gc_unpack(data + 8, 2, TRUE), y = (guint32)gc_unpack(data + 10, 2, TRUE);
  guint8 bare[GC_JFIF_BYTES] = {0};

  if (data[7] == 1 || data[7] == 2 || x != y)
    page->resolution = (GcResolution){
        .x = {x, 1}, .y = {y, 1}, .unit = data[7] <= 2 ? GC_NO_UNIT + data[7] : GC_NO_UNIT};
  /* JFIF's last two bytes are the size of a thumbnail. */
  memcpy(bare, data, GC_JFIF_BYTES - 2);
  gc_page_add_stored(page, GC_BLOCK_RESOLUTION, GC_JFIF_PREFIX, GC_JPEG_APP0,
                     g_bytes_new(bare, sizeof bare));
}

/* Metadata that spans several segments. */
typedef struct {
  GByteArray *exif, *photoshop, *xmp;
} Continuations;

static void append_after(GByteArray *array, GBytes *segment, gsize prefix) {
  g_autoptr(GBytes) rest = gc_bytes_from(segment, prefix);

  gc_bytes_append(array, rest);
}

static void read_exif(GcPage *page, GBytes *segment, Continuations *more) {
  g_autoptr(GBytes) exif = gc_exif_without_prefix(segment);
  GcIfdReader reader;

  if (gc_page_block(page, GC_BLOCK_EXIF) && !gc_ifd_reader_init(&reader, exif))
    gc_bytes_append(more->exif, exif);
  else
    add_portable(page, GC_BLOCK_EXIF, GC_JPEG_APP1, segment, g_steal_pointer(&exif));
}

/* The pieces may come in any order. Together they are no longer than the file. */
static void read_extended_xmp(const GcDocument *document, GBytes *segment, GByteArray *whole) {
  const gsize header = sizeof GC_XMP_PART_PREFIX + GC_XMP_PART_HEADER;
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(segment, &size);
  const gsize offset = size > header ? gc_unpack(data + header - 4, 4, TRUE) : document->size;
  const guint old = whole->len;

  if (offset >= MIN(document->size, G_MAXINT))
    return;
  g_byte_array_set_size(whole, (guint)MAX(old, offset + size - header));
  memset(whole->data + old, 0, whole->len - old);
  memcpy(whole->data + offset, data + header, size - header);
}

/* libjpeg reads the profile and Adobe's note on the encoding. JFXX and FlashPix hold previews. */
static gboolean is_skipped(int marker, GBytes *segment) {
  if (marker == GC_JPEG_APP2)
    return GC_SEGMENT_IS(segment, GC_ICC_PREFIX) || GC_SEGMENT_IS(segment, GC_MPF_PREFIX) ||
           GC_SEGMENT_IS(segment, "FPXR");
  return (marker == GC_JPEG_APP0 && GC_SEGMENT_IS(segment, "JFXX")) ||
         (marker == GC_JPEG_APP14 && gc_bytes_start_with(segment, "Adobe", 5));
}

static void read_segment(GcDocument *document, int marker, GBytes *segment, Continuations *more) {
  GcPage *page = gc_document_page(document, 0);
  g_autofree char *name = g_strdup_printf(_("APP%d segment"), marker - GC_JPEG_APP0);

  if (marker == GC_JPEG_APP0 && GC_SEGMENT_IS(segment, GC_JFIF_PREFIX) &&
      g_bytes_get_size(segment) >= GC_JFIF_BYTES)
    read_jfif(page, segment);
  else if (marker == GC_JPEG_APP1 && GC_SEGMENT_IS(segment, GC_EXIF_PREFIX))
    read_exif(page, segment, more);
  else if (marker == GC_JPEG_APP1 && GC_SEGMENT_IS(segment, GC_XMP_PREFIX))
    add_portable(page, GC_BLOCK_XMP, marker, segment, gc_bytes_from(segment, sizeof GC_XMP_PREFIX));
  else if (marker == GC_JPEG_APP1 && GC_SEGMENT_IS(segment, GC_XMP_PART_PREFIX))
    read_extended_xmp(document, segment, more->xmp);
  else if (marker == GC_JPEG_APP13 && GC_SEGMENT_IS(segment, GC_PHOTOSHOP_PREFIX))
    append_after(more->photoshop, segment, sizeof GC_PHOTOSHOP_PREFIX);
  else if (marker == GC_JPEG_COM)
    add_portable(page, GC_BLOCK_COMMENT, marker, segment, g_bytes_ref(segment));
  else if (marker == GC_JPEG_APP2 && GC_SEGMENT_IS(segment, GAIN_MAP_PREFIX))
    gc_page_add_stored(page, GC_BLOCK_ATTACHMENT, _("further pictures"), GC_JPEG_APP2,
                       g_bytes_ref(segment));
  else if (!is_skipped(marker, segment))
    gc_page_add_stored(page, GC_BLOCK_UNKNOWN, name, (guint32)marker, g_bytes_ref(segment));
}

static void join_continuations(GcPage *page, const Continuations *more) {
  g_autoptr(GBytes) exif = g_byte_array_free_to_bytes(more->exif);
  g_autoptr(GBytes) resources = g_byte_array_free_to_bytes(more->photoshop);
  g_autoptr(GBytes) extension = g_byte_array_free_to_bytes(more->xmp);
  GcBlock *first = gc_page_block(page, GC_BLOCK_EXIF);
  GBytes *records = gc_iptc_from_resources(resources);
  GBytes *xmp = g_bytes_get_size(extension) > 0
                    ? gc_xmp_join(gc_page_data(page, GC_BLOCK_XMP), extension)
                    : NULL;

  if (g_bytes_get_size(exif) > 0)
    gc_block_replace(first, gc_bytes_prefixed(g_bytes_get_data(first->data, NULL),
                                              g_bytes_get_size(first->data), exif));
  if (g_bytes_get_size(resources) > 0)
    gc_page_add_stored(page, GC_BLOCK_PHOTOSHOP, NULL, GC_JPEG_APP13, g_bytes_ref(resources));
  if (records)
    gc_page_add(page, GC_BLOCK_IPTC, NULL, records);
  if (xmp)
    gc_block_replace(gc_page_block(page, GC_BLOCK_XMP), xmp);
  else if (g_bytes_get_size(extension) > 0)
    gc_page_add_empty(page, GC_BLOCK_METADATA, _("damaged XMP"));
}

gboolean gc_jpeg_read_segments(GcDocument *document, const GcJpegOutline *outline, GError **error) {
  Continuations more = {g_byte_array_new(), g_byte_array_new(), g_byte_array_new()};
  g_autoptr(GBytes) index = NULL;
  gsize index_at = 0;

  for (guint i = 0; i < outline->segments->len; i++) {
    const GcJpegSegment *where = &g_array_index(outline->segments, GcJpegSegment, i);
    g_autoptr(GBytes) segment = gc_document_slice(document, where->at, where->length);

    if (where->marker == GC_JPEG_APP2 && GC_SEGMENT_IS(segment, GC_MPF_PREFIX) && !index) {
      index = g_bytes_ref(segment);
      index_at = where->at;
    }
    read_segment(document, where->marker, segment, &more);
  }
  join_continuations(gc_document_page(document, 0), &more);
  if (index)
    return gc_mpf_read(document, index, index_at, outline->end, error);
  gc_document_add_trailer(document, outline->end);
  return TRUE;
}
