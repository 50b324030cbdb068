#include "batch/metadata/ifd.h"

#include <tiffio.h>

enum { MAX_DEPTH = 2 };

/* The bytes of each integer or float in a value; 0 for an unknown type. */
static int word_bytes(guint16 type) {
  static const guint8 sizes[] = {
      [TIFF_BYTE] = 1,   [TIFF_ASCII] = 1,     [TIFF_SHORT] = 2,     [TIFF_LONG] = 4,
      [TIFF_SBYTE] = 1,  [TIFF_UNDEFINED] = 1, [TIFF_SSHORT] = 2,    [TIFF_SLONG] = 4,
      [TIFF_FLOAT] = 4,  [TIFF_RATIONAL] = 4,  [TIFF_SRATIONAL] = 4, [TIFF_IFD] = 4,
      [TIFF_DOUBLE] = 8, [TIFF_LONG8] = 8,     [TIFF_SLONG8] = 8,    [TIFF_IFD8] = 8};

  return type < G_N_ELEMENTS(sizes) ? sizes[type] : 0;
}

static guint64 item_bytes(guint16 type) {
  return (guint64)word_bytes(type) * (type == TIFF_RATIONAL || type == TIFF_SRATIONAL ? 2 : 1);
}

static void tag_free(gpointer data) {
  GcTag *tag = data;

  g_bytes_unref(tag->value);
  g_clear_pointer(&tag->child, g_ptr_array_unref);
  g_free(tag);
}

GcIfd *gc_ifd_new(void) {
  return g_ptr_array_new_with_free_func(tag_free);
}

static gboolean check_range(GcIfdReader *reader, guint64 offset, guint64 count, guint64 item_size) {
  guint64 size = g_bytes_get_size(reader->bytes);

  if (offset > size || count > (size - offset) / item_size) {
    reader->cut_short = TRUE;
    return FALSE;
  }
  reader->end = MAX(reader->end, offset + count * item_size);
  return TRUE;
}

static guint64 number_at(const GcIfdReader *reader, guint64 offset, int bytes) {
  return gc_unpack((const guint8 *)g_bytes_get_data(reader->bytes, NULL) + offset, bytes,
                   reader->big_endian);
}

gboolean gc_ifd_reader_init(GcIfdReader *reader, GBytes *bytes) {
  *reader = (GcIfdReader){.bytes = bytes, .big_endian = gc_bytes_start_with(bytes, "MM", 2)};
  if (!(reader->big_endian || gc_bytes_start_with(bytes, "II", 2)) || !check_range(reader, 0, 8, 1))
    return FALSE;
  reader->big_tiff = number_at(reader, 2, 2) == TIFF_VERSION_BIG;
  if (reader->big_tiff ? !check_range(reader, 0, 16, 1)
                       : number_at(reader, 2, 2) != TIFF_VERSION_CLASSIC)
    return FALSE;
  reader->first = reader->big_tiff ? number_at(reader, 8, 8) : number_at(reader, 4, 4);
  return TRUE;
}

static GcTag *read_tag(GcIfdReader *reader, guint64 at) {
  int field_bytes = reader->big_tiff ? 8 : 4;
  GcTag tag = {.id = (guint16)number_at(reader, at, 2),
               .type = (guint16)number_at(reader, at + 2, 2),
               .count = number_at(reader, at + 4, field_bytes),
               .big_endian = reader->big_endian,
               .offset = at + 4 + (guint64)field_bytes};
  guint64 item_size = item_bytes(tag.type);

  if (item_size == 0)
    return NULL;
  if (tag.count > (guint64)field_bytes / item_size)
    tag.offset = number_at(reader, tag.offset, field_bytes);
  if (!check_range(reader, tag.offset, tag.count, item_size))
    return NULL;
  tag.value = g_bytes_new_from_bytes(reader->bytes, tag.offset, tag.count * item_size);
  return g_memdup2(&tag, sizeof tag);
}

static gboolean points_to_directory(const GcTag *tag) {
  return (tag->id == TIFFTAG_EXIFIFD || tag->id == TIFFTAG_GPSIFD ||
          tag->id == TIFFTAG_INTEROPERABILITYIFD) &&
         gc_tag_number(tag, 0) != 0;
}

static GcIfd *read_directory(GcIfdReader *reader, guint64 offset, int depth) {
  int field_bytes = reader->big_tiff ? 8 : 4, count_bytes = reader->big_tiff ? 8 : 2;
  guint64 entry_bytes = 4 + 2 * (guint64)field_bytes, at = offset + (guint64)count_bytes;
  GcIfd *ifd = gc_ifd_new();

  reader->next = reader->next_field = 0;
  if (!check_range(reader, offset, 1, (guint64)count_bytes))
    return ifd;

  guint64 count = number_at(reader, offset, count_bytes);

  if (!check_range(reader, at, count, entry_bytes))
    return ifd;
  for (guint64 i = 0; i < MIN(count, G_MAXUINT16); i++) {
    GcTag *tag = read_tag(reader, at + i * entry_bytes);

    if (!tag)
      continue;
    if (points_to_directory(tag) && depth < MAX_DEPTH && !gc_ifd_find(ifd, tag->id))
      tag->child = read_directory(reader, gc_tag_number(tag, 0), depth + 1);
    g_ptr_array_add(ifd, tag);
  }
  at += count * entry_bytes;
  reader->next = reader->next_field = 0;
  /* Some writers end an EXIF directory without the link. */
  if ((depth == 0 || at + (guint64)field_bytes <= g_bytes_get_size(reader->bytes)) &&
      check_range(reader, at, 1, (guint64)field_bytes)) {
    reader->next_field = at;
    reader->next = number_at(reader, at, field_bytes);
  }
  return ifd;
}

GcIfd *gc_ifd_read(GcIfdReader *reader, guint64 offset) {
  return read_directory(reader, offset, 0);
}

GcIfd *gc_ifd_parse(GBytes *exif) {
  GcIfdReader reader;

  return exif && gc_ifd_reader_init(&reader, exif) ? gc_ifd_read(&reader, reader.first)
                                                   : gc_ifd_new();
}

GcTag *gc_ifd_find(const GcIfd *ifd, guint16 id) {
  for (guint i = 0; ifd && i < ifd->len; i++) {
    GcTag *tag = ifd->pdata[i];

    if (tag->id == id)
      return tag;
  }
  return NULL;
}

guint64 gc_ifd_number(const GcIfd *ifd, guint16 id, guint64 otherwise) {
  const GcTag *tag = gc_ifd_find(ifd, id);

  return tag ? gc_tag_number(tag, 0) : otherwise;
}

GcIfd *gc_ifd_child(const GcIfd *ifd, guint16 id) {
  const GcTag *tag = gc_ifd_find(ifd, id);

  return tag ? tag->child : NULL;
}

guint64 gc_tag_number(const GcTag *tag, guint64 index) {
  gsize size = 0;
  const guint8 *value = tag ? g_bytes_get_data(tag->value, &size) : NULL;
  int bytes = tag ? word_bytes(tag->type) : 0;

  if (bytes == 0 || index >= size / (gsize)bytes)
    return 0;
  return gc_unpack(value + index * (guint64)bytes, bytes, tag->big_endian);
}

void gc_ifd_set(GcIfd *ifd, const GcTag *tag) {
  GcTag *copy = g_memdup2(tag, sizeof *tag);

  g_bytes_ref(copy->value);
  if (copy->child)
    g_ptr_array_ref(copy->child);
  g_ptr_array_remove(ifd, gc_ifd_find(ifd, tag->id));
  g_ptr_array_add(ifd, copy);
}

void gc_ifd_set_bytes(GcIfd *ifd, guint16 id, guint16 type, GBytes *value) {
  guint64 count = g_bytes_get_size(value) / MAX(item_bytes(type), 1);

  gc_ifd_set(ifd, &(GcTag){.id = id, .type = type, .count = count, .value = value});
}

void gc_ifd_set_text(GcIfd *ifd, guint16 id, const char *text) {
  g_autoptr(GBytes) ended = g_bytes_new(text, strlen(text) + 1);

  gc_ifd_set_bytes(ifd, id, TIFF_ASCII, ended);
}

void gc_ifd_set_numbers(GcIfd *ifd, guint16 id, guint16 type, const guint64 *numbers, guint count) {
  gsize bytes = (gsize)word_bytes(type);
  guint8 *packed = g_malloc_n(count, bytes);
  g_autoptr(GBytes) value = g_bytes_new_take(packed, count * bytes);

  for (guint i = 0; i < count; i++)
    gc_pack(packed + i * bytes, (int)bytes, FALSE, numbers[i]);
  gc_ifd_set_bytes(ifd, id, type, value);
}

void gc_ifd_set_number(GcIfd *ifd, guint16 id, guint16 type, guint64 number) {
  gc_ifd_set_numbers(ifd, id, type, &number, 1);
}

static GcRational read_rational(const GcIfd *ifd, guint16 id) {
  const GcTag *tag = gc_ifd_find(ifd, id);

  return (GcRational){(guint32)gc_tag_number(tag, 0),
                      tag && tag->type != TIFF_RATIONAL ? 1 : (guint32)gc_tag_number(tag, 1)};
}

GcResolution gc_ifd_resolution(const GcIfd *ifd) {
  guint64 unit = gc_ifd_number(ifd, TIFFTAG_RESOLUTIONUNIT, GC_PER_INCH);

  return (GcResolution){.x = read_rational(ifd, TIFFTAG_XRESOLUTION),
                        .y = read_rational(ifd, TIFFTAG_YRESOLUTION),
                        .unit = unit == GC_PER_INCH || unit == GC_PER_CENTIMETRE
                                    ? (GcResolutionUnit)unit
                                    : GC_NO_UNIT};
}

void gc_ifd_set_resolution(GcIfd *ifd, const GcResolution *resolution) {
  const guint64 x[] = {resolution->x.numerator, resolution->x.denominator};
  const guint64 y[] = {resolution->y.numerator, resolution->y.denominator};

  gc_ifd_set_numbers(ifd, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, x, 2);
  gc_ifd_set_numbers(ifd, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, y, 2);
  gc_ifd_set_number(ifd, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, resolution->unit);
}

/* Adds zeros at an even offset, and returns where they start in writer->out. */
static gsize reserve(GcIfdWriter *writer, gsize bytes) {
  gsize old = writer->out->len, at = old + ((writer->base + old) & 1);

  g_byte_array_set_size(writer->out, (guint)(at + bytes));
  memset(writer->out->data + old, 0, writer->out->len - old);
  return at;
}

static void put_number(GcIfdWriter *writer, gsize at, int bytes, guint64 number) {
  gc_pack(writer->out->data + at, bytes, writer->big_endian, number);
}

static gint by_id(gconstpointer a, gconstpointer b) {
  return (*(const GcTag *const *)a)->id - (*(const GcTag *const *)b)->id;
}

static gsize write_directory(GcIfdWriter *writer, GcIfd *ifd, gsize *next_field);

static void write_tag(GcIfdWriter *writer, const GcTag *tag, gsize at) {
  int field_bytes = writer->big_tiff ? 8 : 4, word = word_bytes(tag->type);
  gsize size = g_bytes_get_size(tag->value), field = at + 4 + (gsize)field_bytes, unused;

  put_number(writer, at, 2, tag->id);
  if (tag->child) {
    put_number(writer, at + 2, 2, writer->big_tiff ? TIFF_IFD8 : TIFF_LONG);
    put_number(writer, at + 4, field_bytes, 1);
    put_number(writer, field, field_bytes,
               writer->base + write_directory(writer, tag->child, &unused));
    return;
  }
  put_number(writer, at + 2, 2, tag->type);
  put_number(writer, at + 4, field_bytes, tag->count);
  if (size > (gsize)field_bytes && tag->placed) {
    put_number(writer, field, field_bytes, tag->offset);
    return;
  }

  gsize value = field;

  if (size > (gsize)field_bytes) {
    value = reserve(writer, size);
    put_number(writer, field, field_bytes, writer->base + value);
  }
  for (gsize i = 0; i * (gsize)word < size; i++)
    put_number(writer, value + i * (gsize)word, word, gc_tag_number(tag, i));
}

static gsize write_directory(GcIfdWriter *writer, GcIfd *ifd, gsize *next_field) {
  gsize field_bytes = writer->big_tiff ? 8 : 4, count_bytes = writer->big_tiff ? 8 : 2;
  gsize entry_bytes = 4 + 2 * field_bytes;
  gsize start = reserve(writer, count_bytes + ifd->len * entry_bytes + field_bytes);

  g_ptr_array_sort(ifd, by_id);
  put_number(writer, start, (int)count_bytes, ifd->len);
  for (guint i = 0; i < ifd->len; i++)
    write_tag(writer, ifd->pdata[i], start + count_bytes + i * entry_bytes);
  *next_field = start + count_bytes + ifd->len * entry_bytes;
  return start;
}

void gc_ifd_write(GcIfdWriter *writer, GcIfd *ifd) {
  gsize link = writer->next_field;
  guint64 offset = writer->base + write_directory(writer, ifd, &writer->next_field);

  if (link)
    put_number(writer, link, writer->big_tiff ? 8 : 4, offset);
  else
    writer->first = offset;
}

gsize gc_ifd_write_header(const GcIfdWriter *writer, guint8 *header) {
  gboolean big_endian = writer->big_endian;

  header[0] = header[1] = big_endian ? 'M' : 'I';
  gc_pack(header + 2, 2, big_endian, writer->big_tiff ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC);
  if (!writer->big_tiff) {
    gc_pack(header + 4, 4, big_endian, writer->first);
    return 8;
  }
  gc_pack(header + 4, 2, big_endian, 8);
  gc_pack(header + 6, 2, big_endian, 0);
  gc_pack(header + 8, 8, big_endian, writer->first);
  return GC_TIFF_HEADER_MAX;
}
