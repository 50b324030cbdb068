/* The boxes of ISO's base media format, of which HEIF, AVIF and JPEG XL are made. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  char type[5];
  size_t at, body, end; /* offsets in the file; all 0 for a box that is not there */
} GcBox;

enum { GC_FULL_BOX = 4 }; /* the version and the flags with which some boxes start */

/* The box at @at, unless there is none or it would pass @end. */
GcBox gc_box_at(const guint8 *file, size_t at, size_t end);

#define GC_FOR_EACH_BOX(box, file, from, to)                                                       \
  for (GcBox box = gc_box_at(file, from, to); (box).end; (box) = gc_box_at(file, (box).end, to))

/* The first @type box in @parent, after @skip bytes. */
GcBox gc_box_find(const guint8 *file, GcBox parent, size_t skip, const char *type);

/* @types are separated by spaces. */
gboolean gc_box_is(GcBox box, const char *types);

/* Reads big-endian numbers in turn, and zeros after an overrun. */
typedef struct {
  const guint8 *file;
  size_t at, end;
  gboolean overran;
} GcCursor;

GcCursor gc_cursor_in(const guint8 *file, GcBox box);
guint64 gc_cursor_take(GcCursor *cursor, int bytes);

G_END_DECLS
