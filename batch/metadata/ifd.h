/* TIFF's directories of tags, which are also EXIF's. libtiff and Exiv2 rewrite the values that they
 * know and drop others. Here each value stays the bytes that it was. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

enum { GC_TAG_MAKER_NOTE = 0x927c, GC_TAG_INTEROPERABILITY_INDEX = 1 };

/* A value of the tag ColorSpace. */
enum { GC_EXIF_SRGB = 1 };

/* An array that owns its GcTags. */
typedef GPtrArray GcIfd;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcIfd, g_ptr_array_unref)

typedef struct {
  guint16 id, type;
  guint64 count;
  GBytes *value;
  gboolean big_endian;
  guint64 offset;  /* of the value, in the file that it was read from */
  gboolean placed; /* the file being written already has the value, at @offset */
  GcIfd *child;    /* the EXIF, GPS or interoperability directory that it points to */
} GcTag;

typedef struct {
  GBytes *bytes;
  gboolean big_endian, big_tiff;
  guint64 first;      /* the first directory */
  guint64 next;       /* the directory after the last one read, or 0 */
  guint64 next_field; /* the offset of the link to `next` */
  guint64 end;        /* of all that has been read */
  gboolean cut_short; /* a directory or a value lay beyond the end, and was left out */
} GcIfdReader;

/* FALSE if @bytes do not start with a TIFF header. */
gboolean gc_ifd_reader_init(GcIfdReader *reader, GBytes *bytes);
GcIfd *gc_ifd_read(GcIfdReader *reader, guint64 offset);

/* The first directory, or an empty one. @exif may be NULL. */
GcIfd *gc_ifd_parse(GBytes *exif);

GcIfd *gc_ifd_new(void);
/* @ifd may be NULL. */
GcTag *gc_ifd_find(const GcIfd *ifd, guint16 id);
guint64 gc_ifd_number(const GcIfd *ifd, guint16 id, guint64 otherwise);
GcIfd *gc_ifd_child(const GcIfd *ifd, guint16 id);

/* The @index'th integer of the value, in which a rational is two. 0 beyond the end. */
guint64 gc_tag_number(const GcTag *tag, guint64 index);

/* Each replaces the tag of that number. */
void gc_ifd_set(GcIfd *ifd, const GcTag *tag);
void gc_ifd_set_bytes(GcIfd *ifd, guint16 id, guint16 type, GBytes *value);
void gc_ifd_set_text(GcIfd *ifd, guint16 id, const char *text);
void gc_ifd_set_numbers(GcIfd *ifd, guint16 id, guint16 type, const guint64 *numbers, guint count);
void gc_ifd_set_number(GcIfd *ifd, guint16 id, guint16 type, guint64 number);

GcResolution gc_ifd_resolution(const GcIfd *ifd);
void gc_ifd_set_resolution(GcIfd *ifd, const GcResolution *resolution);

typedef struct {
  GByteArray *out;
  guint64 base; /* where @out will lie in the file */
  gboolean big_endian, big_tiff;
  guint64 first;
  gsize next_field; /* in @out; 0 before the first directory */
} GcIfdWriter;

/* Appends @ifd to the chain of directories. */
void gc_ifd_write(GcIfdWriter *writer, GcIfd *ifd);

enum { GC_TIFF_HEADER_MAX = 16 };

/* Fills in the file's header, and returns its size. */
gsize gc_ifd_write_header(const GcIfdWriter *writer, guint8 *header);

G_END_DECLS
