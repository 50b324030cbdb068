#include "batch/metadata/exif.h"

#include <tiffio.h>

/* The tags after a maker note must still fit a JPEG's segment of 64 KB. */
enum { HEADER = 8, MAX_MAKER_NOTE_END = 60000 };

GcTag *gc_exif_maker_note(const GcIfd *exif) {
  return gc_ifd_find(gc_ifd_child(exif, TIFFTAG_EXIFIFD), GC_TAG_MAKER_NOTE);
}

gboolean gc_exif_says_adobe_rgb(const GcIfd *exif) {
  const GcIfd *photo = gc_ifd_child(exif, TIFFTAG_EXIFIFD);
  const GcTag *index =
      gc_ifd_find(gc_ifd_child(photo, TIFFTAG_INTEROPERABILITYIFD), GC_TAG_INTEROPERABILITY_INDEX);

  return gc_ifd_number(photo, EXIFTAG_COLORSPACE, GC_EXIF_SRGB) != GC_EXIF_SRGB && index &&
         gc_bytes_start_with(index->value, "R03", 3);
}

GBytes *gc_exif_new(GcIfd *tags, gboolean big_endian) {
  GcTag *note = gc_exif_maker_note(tags);
  GcIfdWriter writer = {.out = g_byte_array_new(), .big_endian = big_endian};
  gsize note_size = note ? g_bytes_get_size(note->value) : 0, start = HEADER;

  if (note) {
    note->placed = note->offset >= start && note->offset + note_size <= MAX_MAKER_NOTE_END;
    start = note->placed ? note->offset + note_size : start;
  }
  g_byte_array_set_size(writer.out, (guint)start);
  memset(writer.out->data, 0, start);
  if (note && note->placed && note_size > 0)
    memcpy(writer.out->data + note->offset, g_bytes_get_data(note->value, NULL), note_size);
  gc_ifd_write(&writer, tags);
  gc_ifd_write_header(&writer, writer.out->data);
  if (note)
    note->placed = FALSE;
  return g_byte_array_free_to_bytes(writer.out);
}

GBytes *gc_exif_new_turned(int orientation) {
  g_autoptr(GcIfd) tags = gc_ifd_new();

  gc_ifd_set_number(tags, TIFFTAG_ORIENTATION, TIFF_SHORT, (guint64)orientation);
  return gc_exif_new(tags, FALSE);
}

static void find_longest(GcIfd *ifd, GcIfd **holder, GcTag **longest) {
  for (guint i = 0; i < ifd->len; i++) {
    GcTag *tag = ifd->pdata[i];

    if (tag->child) {
      find_longest(tag->child, holder, longest);
    } else if (!*longest || g_bytes_get_size(tag->value) > g_bytes_get_size((*longest)->value)) {
      *holder = ifd;
      *longest = tag;
    }
  }
}

GBytes *gc_exif_shortened(GBytes *exif, gsize size) {
  enum { MAX_REMOVED = 16 }; /* bounds the work on a hostile file */
  g_autoptr(GcIfd) tags = gc_ifd_parse(exif);
  g_autoptr(GBytes) result = g_bytes_ref(exif);

  for (int i = 0; g_bytes_get_size(result) > size; i++) {
    GcIfd *holder = tags;
    GcTag *longest = NULL;

    find_longest(tags, &holder, &longest);
    if (i > 0)
      g_ptr_array_remove(holder, longest);
    if (i > MAX_REMOVED)
      g_ptr_array_set_size(tags, 0);
    g_bytes_unref(result);
    result = gc_exif_new(tags, gc_bytes_start_with(exif, "MM", 2));
  }
  return g_steal_pointer(&result);
}

GBytes *gc_exif_without_prefix(GBytes *bytes) {
  const gboolean has_prefix = gc_bytes_start_with(bytes, GC_EXIF_PREFIX, sizeof GC_EXIF_PREFIX);

  return has_prefix ? gc_bytes_from(bytes, sizeof GC_EXIF_PREFIX) : g_bytes_ref(bytes);
}

/* Some writers leave the offset out. */
GBytes *gc_exif_from_box(GBytes *box) {
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(box, &size);
  const gsize offset = size < 4 ? size : 4 + gc_unpack(data, 4, TRUE);
  g_autoptr(GBytes) exif = gc_bytes_from(box, offset < size ? offset : 0);

  return gc_exif_without_prefix(exif);
}

GBytes *gc_exif_to_box(GBytes *exif) {
  return gc_bytes_prefixed("\0\0\0\0", 4, exif);
}
