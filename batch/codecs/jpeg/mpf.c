#include "batch/codecs/jpeg/mpf.h"

#include "batch/codecs/jpeg/segments.h"
#include "batch/metadata/ifd.h"

#include <glib/gi18n-lib.h>

/* The index has an entry for each picture: a type, a size and an offset. */
enum { ENTRIES = 0xb002, ENTRY_BYTES = 16, PREVIEW = 0x01 };

static GcTag *find_entries(GcIfd **ifd, GBytes *segment) {
  g_autoptr(GBytes) index = gc_bytes_from(segment, sizeof GC_MPF_PREFIX);

  *ifd = gc_ifd_parse(index);

  GcTag *entries = gc_ifd_find(*ifd, ENTRIES);

  return entries && g_bytes_get_size(entries->value) >= ENTRY_BYTES ? entries : NULL;
}

static gboolean has_marker(const GcDocument *document, guint64 at, int marker) {
  return gc_document_holds(document, at, 2) && document->data[at] == 0xff &&
         document->data[at + 1] == marker;
}

/* The index's offsets count from its own position, which an inventory must not compare. So the
 * block counts them from @end. */
gboolean gc_mpf_read(GcDocument *document, GBytes *segment, gsize at, gsize end, GError **error) {
  GcPage *page = gc_document_page(document, 0);
  g_autoptr(GcIfd) ifd = NULL;
  const GcTag *entries = find_entries(&ifd, segment);
  g_autoptr(GByteArray) relative = g_bytes_unref_to_array(g_bytes_ref(segment));
  gsize size = entries ? g_bytes_get_size(entries->value) : 0, pictures_end = end;
  gboolean only_previews = TRUE;

  for (gsize next = ENTRY_BYTES; next + ENTRY_BYTES <= size; next += ENTRY_BYTES) {
    guint8 *entry = relative->data + sizeof GC_MPF_PREFIX + entries->offset + next;
    guint64 length = gc_unpack(entry + 4, 4, entries->big_endian);
    guint64 start = at + sizeof GC_MPF_PREFIX + gc_unpack(entry + 8, 4, entries->big_endian);

    /* Editors often keep the index of pictures that they have dropped or moved. */
    if (start < end || !has_marker(document, start, GC_JPEG_SOI)) {
      gc_document_add_trailer(document, end);
      return TRUE;
    }
    /* Some writers count a picture's size from the start of the file. */
    if (!gc_document_holds(document, start, length) &&
        !has_marker(document, document->size - 2, GC_JPEG_EOI))
      return gc_fail_cut_short(error);
    gc_pack(entry + 8, 4, entries->big_endian, start - end);
    only_previews &= (gc_unpack(entry, 4, entries->big_endian) >> 16 & 0xff) == PREVIEW;
    pictures_end = MAX(pictures_end, MIN(start + length, document->size));
  }
  if (!only_previews) {
    gc_pack(relative->data + sizeof GC_MPF_PREFIX + entries->offset + 4, 4, entries->big_endian, 0);
    gc_page_add_stored(page, GC_BLOCK_ATTACHMENT, _("further pictures"), GC_JPEG_APP2,
                       g_bytes_new(relative->data, relative->len));
    gc_page_add_stored(page, GC_BLOCK_ATTACHMENT, _("further pictures"), GC_TRAILER_ID,
                       gc_document_slice(document, end, pictures_end - end));
  }
  gc_document_add_trailer(document, pictures_end);
  return TRUE;
}

gboolean gc_mpf_is_index(const GcBlock *block) {
  return block->kind == GC_BLOCK_ATTACHMENT && block->id == GC_JPEG_APP2 && block->stored &&
         GC_SEGMENT_IS(block->stored, GC_MPF_PREFIX);
}

static void patch_entries(GcWriter *writer, GBytes *segment, guint64 base) {
  g_autoptr(GcIfd) ifd = NULL;
  const GcTag *tag = find_entries(&ifd, segment);

  if (!tag)
    return;

  g_autoptr(GByteArray) entries = g_bytes_unref_to_array(g_bytes_ref(tag->value));

  gc_pack(entries->data + 4, 4, tag->big_endian, writer->size);
  for (gsize at = ENTRY_BYTES; at + ENTRY_BYTES <= entries->len; at += ENTRY_BYTES) {
    guint8 *offset = entries->data + at + 8;

    gc_pack(offset, 4, tag->big_endian,
            gc_unpack(offset, 4, tag->big_endian) + writer->size - base);
  }
  gc_writer_patch(writer, base + tag->offset, entries->data, entries->len);
}

void gc_mpf_patch(GcWriter *writer, const GcPage *page, guint64 at) {
  for (guint i = 0; at && i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (gc_mpf_is_index(block))
      patch_entries(writer, block->stored, at + sizeof GC_MPF_PREFIX);
  }
}
