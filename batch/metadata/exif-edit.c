/* Edits EXIF to match the result. Nothing moves: values are overwritten, and entries taken out. */
#include "batch/metadata/embedded.h"
#include "batch/metadata/exif.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <tiffio.h>

enum { HEADER = 8, ENTRY = 12, LINK = 4, DNG_PRIVATE_DATA = 0xc634, SUBJECT_AREA = 0x9214 };

typedef struct {
  GcIfdReader reader;
  GByteArray *bytes; /* a copy of the reader's, to change */
  guint8 *in_use;    /* for each byte, whether a standard directory or one of its values has it */
  const GcEdit *edit;
} Exif;

static void erase(const Exif *exif, guint64 offset, guint64 length) {
  if (offset < exif->bytes->len)
    memset(exif->bytes->data + offset, 0, MIN(length, exif->bytes->len - offset));
}

static void erase_unused(const Exif *exif, guint64 start, guint64 end) {
  for (guint64 at = start; at < MIN(end, exif->bytes->len); at++)
    exif->bytes->data[at] = exif->in_use[at] ? exif->bytes->data[at] : 0;
}

static void put_number(const Exif *exif, guint64 offset, int bytes, guint64 number) {
  gc_pack(exif->bytes->data + offset, bytes, exif->reader.big_endian, number);
}

/* A single SHORT becomes a LONG if need be, for which its entry has room. */
static void set_number(const Exif *exif, const GcIfd *ifd, guint16 id, int number) {
  enum { TYPE_BEFORE_VALUE = 6 };
  const GcTag *tag = gc_ifd_find(ifd, id);

  if (!tag || tag->count != 1 || (tag->type != TIFF_SHORT && tag->type != TIFF_LONG))
    return;

  const gboolean is_long = tag->type == TIFF_LONG || number > G_MAXUINT16;

  put_number(exif, tag->offset - TYPE_BEFORE_VALUE, 2, is_long ? TIFF_LONG : TIFF_SHORT);
  put_number(exif, tag->offset, is_long ? 4 : 2, (guint64)number);
}

/* The tags @id and @id + 1 are the x and y resolution. */
static void follow_densities(const Exif *exif, const GcIfd *ifd, guint16 id, gboolean scales) {
  const GcGeometry *geometry = exif->edit->geometry;
  const GcTag *tags[] = {gc_ifd_find(ifd, id), gc_ifd_find(ifd, id + 1)};

  for (int axis = 0; axis < 2; axis++)
    if (!tags[axis] || tags[axis]->type != TIFF_RATIONAL || tags[axis]->count != 1)
      return;
  for (int axis = 0; axis < 2; axis++) {
    const GcTag *old = tags[gc_geometry_transposes(geometry) ? !axis : axis];
    GcRational density = {(guint32)gc_tag_number(old, 0), (guint32)gc_tag_number(old, 1)};

    if (scales && gc_geometry_scales(geometry))
      density = gc_rational_scaled(density, gc_geometry_scale(geometry, axis));
    put_number(exif, tags[axis]->offset, 4, density.numerator);
    put_number(exif, tags[axis]->offset + 4, 4, density.denominator);
  }
}

/* The tag has a centre, and perhaps a diameter or two sides. FALSE if it is cropped away. */
static gboolean follow_subject(const Exif *exif, const GcTag *tag) {
  if (tag->type != TIFF_SHORT || tag->count < 2 || tag->count > 4)
    return FALSE;

  const double width = (double)gc_tag_number(tag, 2);
  const double height = tag->count == 4 ? (double)gc_tag_number(tag, 3) : width;
  double box[] = {(double)gc_tag_number(tag, 0) - width / 2,
                  (double)gc_tag_number(tag, 1) - height / 2, width, height};

  if (!gc_geometry_map_box(exif->edit->geometry, FALSE, box))
    return FALSE;
  for (guint64 i = 0; i < tag->count; i++)
    put_number(exif, tag->offset + 2 * i, 2,
               (guint64)fmin(round(i < 2 ? box[i] + box[i + 2] / 2 : box[i]), G_MAXUINT16));
  return TRUE;
}

static void follow_geometry(const Exif *exif, const GcIfd *ifd) {
  const GcGeometry *geometry = exif->edit->geometry;
  const GcIfd *photo = gc_ifd_child(ifd, TIFFTAG_EXIFIFD);

  if (gc_ifd_number(ifd, TIFFTAG_ORIENTATION, GC_UPRIGHT) > GC_UPRIGHT)
    set_number(exif, ifd, TIFFTAG_ORIENTATION, GC_UPRIGHT);
  if (!gc_geometry_moves(geometry))
    return;
  set_number(exif, ifd, TIFFTAG_IMAGEWIDTH, geometry->result[0]);
  set_number(exif, ifd, TIFFTAG_IMAGELENGTH, geometry->result[1]);
  set_number(exif, photo, EXIFTAG_PIXELXDIMENSION, geometry->result[0]);
  set_number(exif, photo, EXIFTAG_PIXELYDIMENSION, geometry->result[1]);
  follow_densities(exif, ifd, TIFFTAG_XRESOLUTION, FALSE);
  follow_densities(exif, photo, EXIFTAG_FOCALPLANEXRESOLUTION, TRUE);
}

static void mark_srgb(const Exif *exif, const GcIfd *photo) {
  const GcTag *index =
      gc_ifd_find(gc_ifd_child(photo, TIFFTAG_INTEROPERABILITYIFD), GC_TAG_INTEROPERABILITY_INDEX);

  set_number(exif, photo, EXIFTAG_COLORSPACE, GC_EXIF_SRGB);
  if (index && gc_bytes_start_with(index->value, "R03", 3))
    gc_pack(exif->bytes->data + index->offset + 1, 2, TRUE, '9' << 8 | '8');
}

static void erase_tags(const Exif *exif, const GcIfd *ifd, guint64 base, const guint16 *ids) {
  for (; *ids; ids++)
    if (gc_ifd_find(ifd, *ids))
      erase(exif, base + gc_ifd_find(ifd, *ids)->offset,
            g_bytes_get_size(gc_ifd_find(ifd, *ids)->value));
}

/* Nikon and Panasonic write location names into their maker notes; the other makers named here do
 * not. FALSE if the note may still hold a location. */
static gboolean clear_note_of_gps(const Exif *exif, const GcIfd *ifd, guint64 note_at) {
  enum { PANASONIC_AT = 12, NIKON_AT = 10 };
  const GcTag *note = gc_exif_maker_note(ifd), *make = gc_ifd_find(ifd, TIFFTAG_MAKE);
  g_autofree char *maker = make ? gc_bytes_to_text(make->value) : g_strdup("");
  GcIfdReader reader = exif->reader;

  if (gc_bytes_start_with(note->value, "Nikon\0\2", 7)) {
    g_autoptr(GBytes) inner = gc_bytes_from(note->value, NIKON_AT);
    g_autoptr(GcIfd) tags = gc_ifd_parse(inner);

    erase_tags(exif, tags, note->offset + NIKON_AT, (const guint16[]){0x39, 0});
    return TRUE;
  }
  /* Panasonic's offsets count from the start of the EXIF, so a moved note cannot be read. */
  if (gc_bytes_start_with(note->value, "Panasonic", 9)) {
    g_autoptr(GcIfd) tags =
        note->offset == note_at ? gc_ifd_read(&reader, note_at + PANASONIC_AT) : NULL;

    erase_tags(exif, tags, 0, (const guint16[]){0x67, 0x69, 0x6b, 0x6d, 0x6f, 0x80, 0});
    return tags != NULL;
  }
  return g_regex_match_simple("^(Apple|Canon|Fuji|Nikon|Olympus|OM Digital|Pentax|Ricoh|Sony)",
                              maker, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Some writers keep a second XMP or IPTC among the tags. */
static gboolean may_hold_gps(const GcTag *tag) {
  return tag->id == TIFFTAG_GPSIFD || tag->id == TIFFTAG_RICHTIFFIPTC ||
         tag->id == TIFFTAG_XMLPACKET || tag->id == TIFFTAG_PHOTOSHOP ||
         tag->id == DNG_PRIVATE_DATA;
}

static gboolean keeps_tag(const Exif *exif, const GcTag *tag, gboolean keeps_note) {
  if (tag->id == GC_TAG_MAKER_NOTE)
    return keeps_note;
  if ((tag->id == SUBJECT_AREA || tag->id == EXIFTAG_SUBJECTLOCATION) &&
      gc_geometry_moves(exif->edit->geometry))
    return follow_subject(exif, tag);
  return !(exif->edit->strip_gps && may_hold_gps(tag)) && !gc_holds_picture(tag->value);
}

static guint64 count_entries(const Exif *exif, guint64 directory) {
  const guint64 size = exif->bytes->len;

  return directory + 2 > size
             ? 0
             : MIN(gc_unpack(exif->bytes->data + directory, 2, exif->reader.big_endian),
                   (size - directory - 2) / ENTRY);
}

static void remove_entry(const Exif *exif, guint64 directory, guint16 id) {
  const guint64 count = count_entries(exif, directory);
  const guint64 end = MIN(directory + 2 + count * ENTRY + LINK, exif->bytes->len);
  guint8 *data = exif->bytes->data;

  for (guint64 at = directory + 2; at < directory + 2 + count * ENTRY; at += ENTRY)
    if (gc_unpack(data + at, 2, exif->reader.big_endian) == id) {
      memmove(data + at, data + at + ENTRY, end - at - ENTRY);
      erase(exif, end - ENTRY, ENTRY);
      put_number(exif, directory, 2, count - 1);
      return;
    }
}

static void mark_used(const Exif *exif, guint64 offset, guint64 length) {
  if (offset < exif->bytes->len)
    memset(exif->in_use + offset, TRUE, MIN(length, exif->bytes->len - offset));
}

static void erase_directory(const Exif *exif, const GcIfd *ifd, guint64 directory);

static void erase_tag(const Exif *exif, const GcTag *tag) {
  erase_unused(exif, tag->offset, tag->offset + g_bytes_get_size(tag->value));
  if (tag->child)
    erase_directory(exif, tag->child, gc_tag_number(tag, 0));
}

static void erase_directory(const Exif *exif, const GcIfd *ifd, guint64 directory) {
  if (ifd->len > 0)
    erase_unused(exif, directory, directory + 2 + (guint64)ifd->len * ENTRY);
  for (guint i = 0; i < ifd->len; i++)
    erase_tag(exif, ifd->pdata[i]);
}

/* Removes unwanted entries, adds their tags to @gone, and marks the bytes of the others. */
static void filter_tags(const Exif *exif, const GcIfd *ifd, guint64 directory, gboolean keeps_note,
                        GPtrArray *gone) {
  const guint first = gone->len;

  for (guint i = 0; i < ifd->len; i++) {
    GcTag *tag = ifd->pdata[i];

    if (!keeps_tag(exif, tag, keeps_note))
      g_ptr_array_add(gone, tag);
  }

  const guint end = gone->len;

  for (guint i = first; i < end; i++)
    remove_entry(exif, directory, ((const GcTag *)gone->pdata[i])->id);
  mark_used(exif, directory, 2 + count_entries(exif, directory) * ENTRY + LINK);
  for (guint i = 0, next = first; i < ifd->len; i++) {
    const GcTag *tag = ifd->pdata[i];

    if (next < end && gone->pdata[next] == tag)
      next++;
    else if (tag->child)
      filter_tags(exif, tag->child, gc_tag_number(tag, 0), keeps_note, gone);
    else if (tag->id != GC_TAG_MAKER_NOTE)
      mark_used(exif, tag->offset, g_bytes_get_size(tag->value));
  }
}

/* The second directory is a thumbnail's, whose pixels may be bare strips. */
static void erase_thumbnail(const Exif *exif, const GcIfd *thumbnail, guint64 directory) {
  const GcTag *starts = gc_ifd_find(thumbnail, TIFFTAG_STRIPOFFSETS);
  const GcTag *lengths = gc_ifd_find(thumbnail, TIFFTAG_STRIPBYTECOUNTS);
  guint64 low = G_MAXUINT64, high = 0;

  for (guint64 i = 0; starts && i < starts->count; i++) {
    low = MIN(low, gc_tag_number(starts, i));
    high = MAX(high, gc_tag_number(starts, i) + gc_tag_number(lengths, i));
  }
  erase_unused(exif, low, high);
  if (gc_ifd_find(thumbnail, TIFFTAG_COMPRESSION) || gc_ifd_find(thumbnail, TIFFTAG_JPEGIFOFFSET))
    erase_directory(exif, thumbnail, directory);
}

/* Makers hide previews in many ways, so they are found by their content. Returns where the first
 * one starts. */
static gsize erase_jpegs(const Exif *exif) {
  const gsize size = exif->bytes->len;
  gsize first = size;

  /* Old cameras end their EXIF with a JPEG's first marker, so that what follows opens alone. */
  if (gc_unpack(exif->bytes->data + size - 2, 2, TRUE) == 0xffd8)
    erase_unused(exif, size - 2, size);
  for (gsize start = 0, end = 0; gc_find_jpeg(exif->bytes->data, exif->bytes->len, &start, &end);
       start = end) {
    erase_unused(exif, start, end);
    first = MIN(first, start);
  }
  return first;
}

/* Cuts off what has been erased at the end, but nothing before @min_size. */
static void trim(const Exif *exif, gsize min_size) {
  guint size = exif->bytes->len;

  while (size > min_size && exif->bytes->data[size - 1] == 0 && !exif->in_use[size - 1])
    size--;
  g_byte_array_set_size(exif->bytes, size);
}

GBytes *gc_exif_edit(GBytes *data, guint64 note_at, const GcEdit *edit) {
  Exif exif = {.edit = edit};

  if (!gc_ifd_reader_init(&exif.reader, data) || exif.reader.big_tiff)
    return NULL;

  g_autoptr(GcIfd) ifd = gc_ifd_read(&exif.reader, exif.reader.first);
  GcIfdReader second = exif.reader;
  g_autoptr(GcIfd) thumbnail = second.next ? gc_ifd_read(&second, second.next) : gc_ifd_new();
  g_autofree guint8 *in_use = exif.in_use = g_malloc0(g_bytes_get_size(data));
  g_autoptr(GPtrArray) gone = g_ptr_array_new();
  const GcTag *note = gc_exif_maker_note(ifd);

  exif.bytes = g_bytes_unref_to_array(g_bytes_ref(data));
  if (exif.reader.next)
    erase(&exif, exif.reader.next_field, LINK);
  if (edit->new_pixels)
    follow_geometry(&exif, ifd);
  if (edit->to_srgb)
    mark_srgb(&exif, gc_ifd_child(ifd, TIFFTAG_EXIFIFD));

  const gboolean keeps_note = note && (!edit->strip_gps || clear_note_of_gps(&exif, ifd, note_at));

  if (note && !keeps_note)
    gc_note(edit->notes, GC_NOTE_CHANGE, _("left out its %s, which may hold a GPS position"),
            _("maker note"));
  mark_used(&exif, 0, HEADER);
  filter_tags(&exif, ifd, exif.reader.first, keeps_note, gone);
  for (guint i = 0; i < gone->len; i++)
    erase_tag(&exif, gone->pdata[i]);
  erase_thumbnail(&exif, thumbnail, exif.reader.next);

  const gsize first_jpeg = erase_jpegs(&exif);

  /* Unused bytes may hold what an editor has unlinked, but a maker note can point anywhere. */
  if (!keeps_note)
    erase_unused(&exif, 0, exif.bytes->len);
  if (keeps_note)
    trim(&exif, MAX(first_jpeg, note->offset + g_bytes_get_size(note->value)));
  else if (exif.reader.next || gone->len > 0)
    trim(&exif, HEADER);
  return g_byte_array_free_to_bytes(exif.bytes);
}
