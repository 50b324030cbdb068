#include "batch/codecs/jpeg/mpf.h"
#include "batch/codecs/jpeg/segments.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/photoshop.h"
#include "batch/metadata/xmp.h"

#include <math.h>

enum { MAX_SEGMENT = 65533, SEGMENT_HEADER = 4 };

/* Data that is too long is left out, and the inventory reports the loss. */
static void put_segment(GcWriter *writer, guint32 marker, const void *prefix, gsize prefix_size,
                        GBytes *data) {
  guint8 header[SEGMENT_HEADER] = {0xff, (guint8)marker};

  if (!data || prefix_size + g_bytes_get_size(data) > MAX_SEGMENT)
    return;
  gc_pack(header + 2, 2, TRUE, prefix_size + g_bytes_get_size(data) + 2);
  gc_writer_put(writer, header, sizeof header);
  gc_writer_put(writer, prefix, prefix_size);
  gc_writer_put_bytes(writer, data);
}

/* Puts as much of @data from @at on as fits, and returns where the rest starts. */
static gsize put_piece(GcWriter *writer, guint32 marker, const void *prefix, gsize prefix_size,
                       GBytes *data, gsize at) {
  const gsize length = MIN(MAX_SEGMENT - prefix_size, g_bytes_get_size(data) - at);
  g_autoptr(GBytes) piece = g_bytes_new_from_bytes(data, at, length);

  put_segment(writer, marker, prefix, prefix_size, piece);
  return at + length;
}

static void put_jfif(GcWriter *writer, const GcResolution *resolution) {
  guint8 data[GC_JFIF_BYTES] = {'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1};
  double x = gc_rational_value(resolution->x), y = gc_rational_value(resolution->y);
  /* JFIF holds whole numbers, which are finer per inch. */
  gboolean to_inches = resolution->unit == GC_PER_CENTIMETRE && (x != round(x) || y != round(y));

  x = round(to_inches ? x * 2.54 : x);
  y = round(to_inches ? y * 2.54 : y);
  if (MIN(x, y) >= 1 && MAX(x, y) <= G_MAXUINT16) {
    data[7] = (guint8)((to_inches ? GC_PER_INCH : resolution->unit) - GC_NO_UNIT);
    gc_pack(data + 8, 2, TRUE, (guint64)x);
    gc_pack(data + 10, 2, TRUE, (guint64)y);
  }

  g_autoptr(GBytes) segment = g_bytes_new(data, sizeof data);

  put_segment(writer, GC_JPEG_APP0, NULL, 0, segment);
}

static void put_profile(GcWriter *writer, GBytes *profile) {
  enum { HEADER = sizeof GC_ICC_PREFIX + 2, EACH = MAX_SEGMENT - HEADER };
  const gsize size = profile ? g_bytes_get_size(profile) : 0, count = (size + EACH - 1) / EACH;
  guint8 header[HEADER] = GC_ICC_PREFIX;

  header[HEADER - 1] = (guint8)count;
  for (gsize at = 0; at < size && count <= G_MAXUINT8;) {
    header[HEADER - 2]++;
    at = put_piece(writer, GC_JPEG_APP2, header, sizeof header, profile, at);
  }
}

static void put_exif(GcWriter *writer, GBytes *exif) {
  g_autoptr(GBytes) fitting = gc_exif_shortened(exif, MAX_SEGMENT - sizeof GC_EXIF_PREFIX);

  put_segment(writer, GC_JPEG_APP1, GC_EXIF_PREFIX, sizeof GC_EXIF_PREFIX, fitting);
}

static void put_xmp(GcWriter *writer, GBytes *packet) {
  enum { LIMIT = MAX_SEGMENT - sizeof GC_XMP_PREFIX };
  g_autoptr(GBytes) extension = NULL;
  g_autoptr(GBytes) first = g_bytes_get_size(packet) <= LIMIT
                                ? g_bytes_ref(packet)
                                : gc_xmp_split(packet, LIMIT, &extension);

  put_segment(writer, GC_JPEG_APP1, GC_XMP_PREFIX, sizeof GC_XMP_PREFIX, first);
  if (!first || !extension)
    return;

  guint8 header[sizeof GC_XMP_PART_PREFIX + GC_XMP_PART_HEADER] = GC_XMP_PART_PREFIX;
  g_autofree char *digest = gc_xmp_extension_name(extension);

  memcpy(header + sizeof GC_XMP_PART_PREFIX, digest, GC_XMP_DIGEST_BYTES);
  gc_pack(header + sizeof header - 8, 4, TRUE, g_bytes_get_size(extension));
  for (gsize at = 0; at < g_bytes_get_size(extension);) {
    gc_pack(header + sizeof header - 4, 4, TRUE, at);
    at = put_piece(writer, GC_JPEG_APP1, header, sizeof header, extension, at);
  }
}

static void put_resources(GcWriter *writer, const GcPage *page) {
  const GcBlock *own = gc_page_block(page, GC_BLOCK_PHOTOSHOP);
  GBytes *records = gc_page_data(page, GC_BLOCK_IPTC);
  g_autoptr(GBytes) resources = own && own->stored ? g_bytes_ref(own->stored)
                                : records          ? gc_iptc_to_resources(records)
                                                   : NULL;

  for (gsize at = 0; resources && at < g_bytes_get_size(resources);)
    at = put_piece(writer, GC_JPEG_APP13, GC_PHOTOSHOP_PREFIX, sizeof GC_PHOTOSHOP_PREFIX,
                   resources, at);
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

guint64 gc_jpeg_write_segments(GcWriter *writer, const GcPage *page, gboolean may_add_jfif) {
  guint64 index_at = 0;

  gc_writer_put(writer, (const guint8[]){0xff, GC_JPEG_SOI}, 2);
  if (may_add_jfif && needs_new_jfif(writer, page))
    put_jfif(writer, &page->resolution);
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (gc_mpf_is_index(block))
      index_at = writer->size + SEGMENT_HEADER;
    if (block->kind == GC_BLOCK_EXIF)
      put_exif(writer, block->data);
    else if (block->kind == GC_BLOCK_XMP)
      put_xmp(writer, block->data);
    else if (block->kind == GC_BLOCK_COMMENT)
      put_segment(writer, GC_JPEG_COM, NULL, 0, block->data);
    else if (block->kind != GC_BLOCK_PHOTOSHOP && block->id != GC_TRAILER_ID)
      put_segment(writer, block->id, NULL, 0, block->stored);
  }
  put_resources(writer, page);
  put_profile(writer, gc_page_data(page, GC_BLOCK_PROFILE));
  return index_at;
}

/* Adobe's segment says how the colours are stored, so it is a piece of the picture. */
void gc_jpeg_copy_picture(GcWriter *writer, const GcJpegOutline *outline, gboolean adds_end) {
  const guint8 *data = writer->source->data;
  size_t at = 2;

  for (guint i = 0; i < outline->segments->len; i++) {
    const GcJpegSegment *segment = &g_array_index(outline->segments, GcJpegSegment, i);

    if (segment->marker == GC_JPEG_APP14 && segment->length >= 5 &&
        memcmp(data + segment->at, "Adobe", 5) == 0)
      continue;
    gc_writer_put(writer, data + at, segment->at - SEGMENT_HEADER - at);
    at = segment->at + segment->length;
  }
  gc_writer_put(writer, data + at, outline->end - at);
  if (adds_end)
    gc_writer_put(writer, (const guint8[]){0xff, GC_JPEG_EOI}, 2);
}
