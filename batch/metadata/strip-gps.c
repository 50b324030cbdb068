#include "batch/metadata/strip-gps.h"

#include "batch/metadata/exif.h"
#include "batch/metadata/ifd.h"
#include "batch/metadata/photoshop.h"
#include "batch/plan/delivery.h"

#include <glib/gi18n-lib.h>
#include <tiffio.h>

#define PROPERTY "[\\w.-]+:(?i:" GC_PLACE_PROPERTY ")(?![\\w.-])"

/* In bytes that we cannot edit: such a property; further EXIF or IPTC, also as ImageMagick packs
 * them; a video; Samsung's trailer, which names the country; and GoPro's track. */
#define SIGNS                                                                                      \
  "\\w:(?i:" GC_PLACE_PROPERTY ")\\b|Exif\\x00\\x00|8BIM\\x04[\\x04\\x22]|^Raw profile type |"     \
  "ftyp|SEFT|GPS[59]"

static gboolean matches(const char *pattern, GBytes *bytes) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  gsize size = 0;
  const char *data = g_bytes_get_data(bytes, &size);

  return size > 0 && g_regex_match_full(regex, data, (gssize)size, 0, 0, NULL, NULL);
}

/* In EXIF nothing moves, so that a maker note's offsets stay right. */
typedef struct {
  GcIfdReader reader;
  guint8 *bytes; /* a copy of the reader's, to change */
} Exif;

static void erase_value(const Exif *exif, const GcTag *tag, guint64 base) {
  memset(exif->bytes + base + tag->offset, 0, g_bytes_get_size(tag->value));
}

/* Takes an entry out of the directory at @offset. Those after it, and the link, move up. */
static void remove_entry(const Exif *exif, guint64 offset, guint16 id) {
  enum { ENTRY = 12, LINK = 4 };
  gboolean big_endian = exif->reader.big_endian;
  guint8 *directory = exif->bytes + offset;
  guint64 count = gc_unpack(directory, 2, big_endian);
  guint8 *end =
      exif->bytes + MIN(offset + 2 + count * ENTRY + LINK, g_bytes_get_size(exif->reader.bytes));

  for (guint8 *entry = directory + 2; entry + ENTRY <= end; entry += ENTRY)
    if (gc_unpack(entry, 2, big_endian) == id) {
      memmove(entry, entry + ENTRY, (size_t)(end - entry - ENTRY));
      memset(end - ENTRY, 0, ENTRY);
      gc_pack(directory, 2, big_endian, count - 1);
      return;
    }
}

static void erase_gps(const Exif *exif, const GcTag *pointer) {
  for (guint i = 0; pointer->child && i < pointer->child->len; i++)
    erase_value(exif, pointer->child->pdata[i], 0);
  for (guint i = 0; pointer->child && i < pointer->child->len; i++)
    remove_entry(exif, gc_tag_number(pointer, 0), ((const GcTag *)pointer->child->pdata[i])->id);
}

/* Cameras with a gazetteer write the names of the place into their maker notes. */
static void erase_names(const Exif *exif, const GcTag *note, guint64 note_was_at) {
  enum { PANASONIC_AT = 12, NIKON_AT = 10, NIKON_LOCATION = 0x39 };
  static const guint16 panasonic_names[] = {0x67, 0x69, 0x6b, 0x6d, 0x6f, 0x80};
  g_autoptr(GBytes) nikon = gc_bytes_after(note->value, "Nikon\0\2", 7);

  if (nikon) {
    g_autoptr(GBytes) inner = gc_bytes_from(note->value, NIKON_AT);
    g_autoptr(GcIfd) ifd = gc_ifd_parse(inner);

    if (gc_ifd_find(ifd, NIKON_LOCATION))
      erase_value(exif, gc_ifd_find(ifd, NIKON_LOCATION), note->offset + NIKON_AT);
  } else if (gc_bytes_start_with(note->value, "Panasonic", 9)) {
    GcIfdReader reader = exif->reader;
    g_autoptr(GcIfd) ifd = gc_ifd_read(&reader, note->offset + PANASONIC_AT);

    /* Its offsets count from the start of the EXIF, so the names cannot be found once it moves. */
    if (note->offset != note_was_at) {
      erase_value(exif, note, 0);
      return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(panasonic_names); i++)
      if (gc_ifd_find(ifd, panasonic_names[i]))
        erase_value(exif, gc_ifd_find(ifd, panasonic_names[i]), 0);
  }
}

/* Some writers keep a second XMP or IPTC among the tags. */
static gboolean is_telling_copy(const GcTag *tag) {
  return tag->id == TIFFTAG_RICHTIFFIPTC ||
         ((tag->id == TIFFTAG_XMLPACKET || tag->id == TIFFTAG_PHOTOSHOP) &&
          matches(SIGNS, tag->value));
}

/* Each of these returns NULL for data that it cannot edit. */
static GBytes *edit_exif(GBytes *data, guint64 note_was_at) {
  Exif exif;

  if (!gc_ifd_reader_init(&exif.reader, data) || exif.reader.big_tiff)
    return NULL;

  g_autoptr(GcIfd) ifd = gc_ifd_read(&exif.reader, exif.reader.first);
  const GcTag *note = gc_ifd_find(gc_ifd_child(ifd, TIFFTAG_EXIFIFD), GC_TAG_MAKER_NOTE);

  exif.bytes = g_memdup2(g_bytes_get_data(data, NULL), g_bytes_get_size(data));
  if (note)
    erase_names(&exif, note, note_was_at);
  for (guint i = ifd->len; i-- > 0;) {
    const GcTag *tag = ifd->pdata[i];

    if (tag->id == TIFFTAG_GPSIFD)
      erase_gps(&exif, tag);
    else if (is_telling_copy(tag))
      erase_value(&exif, tag, 0);
    else
      continue;
    remove_entry(&exif, exif.reader.first, tag->id);
  }
  return g_bytes_new_take(exif.bytes, g_bytes_get_size(data));
}

static GBytes *edit_xmp(GBytes *data) {
  g_autoptr(GBytes) packet = gc_bytes_unpadded(data);

  /* A packet in UTF-16 has zeros. */
  if (matches("\\x00", packet))
    return NULL;

  g_autoptr(GBytes) edited = gc_xmp_without(data, PROPERTY);

  return matches("<" PROPERTY "|\\s" PROPERTY "\\s*=", edited) ? NULL : g_steal_pointer(&edited);
}

/* Each dataset is a marker, a record's number, its own number, a length and the data. */
static GBytes *edit_iptc(GBytes *records) {
  enum { MARKER = 0x1c, APPLICATION = 2, HEADER = 5, EXTENDED = 0x8000 };
  /* The location's code and name, the city, the district, the state, the country's code and name */
  static const guint8 places[] = {26, 27, 90, 92, 95, 100, 101};
  g_autoptr(GBytes) unpadded = gc_bytes_unpadded(records);
  g_autoptr(GByteArray) kept = g_byte_array_new();
  gsize size = 0, at = 0;
  const guint8 *data = g_bytes_get_data(records, &size);

  while (at < g_bytes_get_size(unpadded)) {
    gsize length = at + HEADER <= size ? gc_unpack(data + at + 3, 2, TRUE) : EXTENDED;

    if (data[at] != MARKER || length >= EXTENDED || at + HEADER + length > size)
      return NULL;
    if (data[at + 1] != APPLICATION || !memchr(places, data[at + 2], sizeof places))
      g_byte_array_append(kept, data + at, (guint)(HEADER + length));
    at += HEADER + length;
  }
  return kept->len == at ? g_bytes_ref(records)
                         : g_byte_array_free_to_bytes(g_steal_pointer(&kept));
}

static GBytes *edit_resource(guint16 id, GBytes *data) {
  if (id == GC_RESOURCE_IPTC)
    return edit_iptc(data);
  if (id == GC_RESOURCE_XMP)
    return edit_xmp(data);
  return id == GC_RESOURCE_EXIF ? edit_exif(data, 0) : g_bytes_ref(data);
}

/* Photoshop's resources, bare as in TIFF or as JPEG's segment. NULL if @bytes are neither. */
static GBytes *edit_resources(GBytes *bytes) {
  gsize prefix = gc_bytes_start_with(bytes, GC_RESOURCES_PREFIX, sizeof GC_RESOURCES_PREFIX)
                     ? sizeof GC_RESOURCES_PREFIX
                     : 0;
  g_autoptr(GBytes) resources = gc_bytes_from(bytes, prefix);
  g_autoptr(GBytes) edited = gc_bytes_start_with(resources, "8BIM", 4)
                                 ? gc_resources_edit(resources, edit_resource)
                                 : NULL;

  return edited ? gc_bytes_prefixed(GC_RESOURCES_PREFIX, prefix, edited) : NULL;
}

static void set_bytes(GBytes **field, GBytes *bytes) {
  g_bytes_unref(*field);
  *field = bytes;
}

/* Returns whether the block can stay. */
static gboolean edit_block(GcBlock *block, const GcPage *page) {
  GBytes *segment = block->stored ? edit_resources(block->stored) : NULL;
  GBytes *data = block->kind == GC_BLOCK_EXIF   ? edit_exif(block->data, page->maker_note_at)
                 : block->kind == GC_BLOCK_XMP  ? edit_xmp(block->data)
                 : block->kind == GC_BLOCK_IPTC ? edit_iptc(block->data)
                                                : edit_resources(block->data);

  if (data)
    gc_block_replace(block, data);
  if (segment)
    set_bytes(&block->stored, segment);
  if (data)
    return TRUE;
  if (block->kind == GC_BLOCK_EXIF || block->kind == GC_BLOCK_XMP || block->kind == GC_BLOCK_IPTC)
    return FALSE;
  return block->kind == GC_BLOCK_PROFILE || block->kind == GC_BLOCK_COMMENT ||
         !matches(SIGNS, block->data);
}

/* JPEG cuts long data into segments, and attachments point to each other. */
static gboolean belong_together(const GcBlock *a, const GcBlock *b) {
  return a == b ||
         (a->kind == b->kind &&
          (a->kind == GC_BLOCK_ATTACHMENT ||
           (a->kind == GC_BLOCK_METADATA && a->id == b->id && a->id > 0 && a->id <= 0xff)));
}

static void remove_whole(GcPage *page, guint index, GcNotes *notes) {
  const GcBlock *block = page->blocks->pdata[index];
  g_autoptr(GPtrArray) doomed = g_ptr_array_new();

  if (notes)
    gc_note(notes, GC_NOTE_LOSS, _("left out its %s, which may tell the place"),
            gc_block_name(block));
  if (block->kind == GC_BLOCK_ATTACHMENT)
    gc_metadata_forget_attachments(page);
  if (block->kind == GC_BLOCK_EXIF)
    page->maker_note_at = 0;
  for (guint i = 0; i < page->blocks->len; i++)
    if (belong_together(block, page->blocks->pdata[i]))
      g_ptr_array_add(doomed, page->blocks->pdata[i]);
  for (guint i = 0; i < doomed->len; i++)
    g_ptr_array_remove(page->blocks, doomed->pdata[i]);
}

/* ImageMagick copies each tag into a text of PNG's, whose keyword is the property's name. */
static gboolean is_only_place(const GcBlock *block) {
  return block->kind == GC_BLOCK_PLACE ||
         (block->kind == GC_BLOCK_METADATA && matches("^" PROPERTY "\\x00", block->data));
}

void gc_place_remove(GcPage *page, GcNotes *notes) {
  for (guint i = 0; i < page->blocks->len;) {
    GcBlock *block = page->blocks->pdata[i];

    if (is_only_place(block)) {
      g_ptr_array_remove_index(page->blocks, i);
    } else if (edit_block(block, page)) {
      i++;
    } else {
      remove_whole(page, i, notes);
      i = 0;
    }
  }
}

gboolean gc_place_is_told(const GcPage *page) {
  static const GcBlockKind kinds[] = {GC_BLOCK_EXIF, GC_BLOCK_XMP, GC_BLOCK_IPTC, GC_BLOCK_PLACE};
  g_autoptr(GcPage) clean = gc_page_copy(page);

  gc_place_remove(clean, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    GBytes *before = gc_page_data(page, kinds[i]), *after = gc_page_data(clean, kinds[i]);

    if (before && !(after && g_bytes_equal(before, after)))
      return TRUE;
  }
  return FALSE;
}
