/* ImageJ keeps labels, colour tables, display ranges and outlines in a pair of TIFF tags. One has
 * the entries, after a header that lists each kind with its count. The other has their lengths. */
#include "batch/codecs/tiff/tiff.h"

#include <glib/gi18n-lib.h>

enum { WORD = 4, KIND_BYTES = 8 };

static gboolean is_kind(guint64 kind, const char *name) {
  return kind == gc_unpack(name, WORD, TRUE);
}

static gboolean keeps_kind(guint64 kind, const GcEdit *edit) {
  if ((is_kind(kind, "roi ") || is_kind(kind, "over")) && gc_geometry_moves(edit->geometry)) {
    gc_edit_note_stale(edit, _("regions of interest"));
    return FALSE;
  }
  return !(is_kind(kind, "rang") && edit->depth);
}

void gc_imagej_follow(GcPage *page, const GcEdit *edit) {
  GcBlock *lengths = gc_page_find(page, GC_TAG_IMAGEJ_LENGTHS);
  GcBlock *entries = gc_page_find(page, GC_TAG_IMAGEJ_ENTRIES);

  if (!lengths || !entries || lengths->type != TIFF_LONG)
    return;

  const gboolean big_endian = lengths->big_endian;
  gsize lengths_size = 0, size = 0, next = WORD;
  const guint8 *length = g_bytes_get_data(lengths->data, &lengths_size);
  const guint8 *data = g_bytes_get_data(entries->data, &size);
  const gsize header_size = lengths_size >= WORD ? gc_unpack(length, WORD, big_endian) : 0;

  if (header_size < WORD || header_size > size)
    return;

  GByteArray *kept = g_byte_array_append(g_byte_array_new(), data, WORD);
  GByteArray *kept_lengths = g_byte_array_append(g_byte_array_new(), length, WORD);
  g_autoptr(GByteArray) bodies = g_byte_array_new();

  for (gsize at = WORD, body = header_size; at + KIND_BYTES <= header_size; at += KIND_BYTES) {
    const gboolean keeps = keeps_kind(gc_unpack(data + at, WORD, big_endian), edit);

    if (keeps)
      g_byte_array_append(kept, data + at, KIND_BYTES);
    for (guint64 left = gc_unpack(data + at + WORD, WORD, big_endian);
         left > 0 && next + WORD <= lengths_size; left--, next += WORD) {
      const gsize bytes = MIN(gc_unpack(length + next, WORD, big_endian), size - body);

      if (keeps) {
        g_byte_array_append(bodies, data + body, (guint)bytes);
        g_byte_array_append(kept_lengths, length + next, WORD);
      }
      body += bytes;
    }
  }
  gc_pack(kept_lengths->data, WORD, big_endian, kept->len);
  g_byte_array_append(kept, bodies->data, bodies->len);
  gc_block_replace(lengths, g_byte_array_free_to_bytes(kept_lengths));
  gc_block_replace(entries, g_byte_array_free_to_bytes(kept));
  if (bodies->len == 0) {
    g_ptr_array_remove(page->blocks, lengths);
    g_ptr_array_remove(page->blocks, entries);
  }
}
