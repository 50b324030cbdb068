#include "batch/metadata/rights.h"

#include "batch/metadata/exif.h"
#include "batch/metadata/iptc.h"
#include "batch/metadata/photoshop.h"
#include "batch/metadata/xmp.h"

#include <glib/gi18n-lib.h>
#include <tiffio.h>

static void replace_text(GcIfd *tags, GByteArray *bytes, guint16 id, const char *text) {
  const GcTag *old = gc_ifd_find(tags, id);

  if (old && text)
    memset(bytes->data + old->offset, 0, g_bytes_get_size(old->value));
  if (text)
    gc_ifd_set_text(tags, id, text);
}

/* A new first directory is appended, so that no value moves. */
static GBytes *exif_with_rights(GBytes *exif, GcRights rights) {
  GcIfdReader reader = {0};
  const gboolean is_sound = exif && gc_ifd_reader_init(&reader, exif) && !reader.big_tiff;
  g_autoptr(GcIfd) tags = gc_ifd_parse(is_sound ? exif : NULL);
  GcIfdWriter writer = {g_byte_array_new(), .big_endian = is_sound && reader.big_endian};

  if (is_sound)
    gc_bytes_append(writer.out, exif);
  else
    g_byte_array_set_size(writer.out, 8);
  for (guint i = 0; i < tags->len; i++) {
    GcTag *tag = tags->pdata[i];

    tag->placed = TRUE;
    g_clear_pointer(&tag->child, g_ptr_array_unref);
  }
  replace_text(tags, writer.out, TIFFTAG_COPYRIGHT, rights.copyright);
  replace_text(tags, writer.out, TIFFTAG_ARTIST, rights.artist);
  gc_ifd_write(&writer, tags);
  gc_ifd_write_header(&writer, writer.out->data);
  return g_byte_array_free_to_bytes(writer.out);
}

static void set_block(GcPage *page, GcBlockKind kind, GBytes *data) {
  if (gc_page_block(page, kind))
    gc_block_replace(gc_page_block(page, kind), data);
  else
    gc_page_add(page, kind, NULL, data);
}

void gc_metadata_add_rights(GcPage *page, const GcFileFormat *format, GcRights rights,
                            GcNotes *notes) {
  if (!rights.copyright && !rights.artist)
    return;
  if (!(format->traits & GC_HOLDS_XMP)) {
    gc_note(notes, GC_NOTE_CHANGE,
            _("has no copyright or artist, as they cannot be written into %s"), format->name);
    return;
  }
  set_block(page, GC_BLOCK_EXIF, exif_with_rights(gc_page_data(page, GC_BLOCK_EXIF), rights));
  set_block(page, GC_BLOCK_XMP,
            gc_xmp_with_rights(gc_page_data(page, GC_BLOCK_XMP), rights.copyright, rights.artist));
  if (!(format->traits & GC_HOLDS_IPTC))
    return;
  set_block(page, GC_BLOCK_IPTC, gc_iptc_with_rights(gc_page_data(page, GC_BLOCK_IPTC), rights));
  if (gc_page_block(page, GC_BLOCK_PHOTOSHOP))
    set_block(page, GC_BLOCK_PHOTOSHOP,
              gc_photoshop_with_iptc(gc_page_data(page, GC_BLOCK_PHOTOSHOP),
                                     gc_page_data(page, GC_BLOCK_IPTC)));
}
