#include "batch/codecs/boxes.h"

#include "batch/picture/bytes.h"

#include <string.h>

GcCursor gc_cursor_in(const guint8 *file, GcBox box) {
  return (GcCursor){.file = file, .at = box.body, .end = box.end};
}

guint64 gc_cursor_take(GcCursor *cursor, int bytes) {
  cursor->overran |= cursor->at + (size_t)bytes > cursor->end;
  if (cursor->overran)
    return 0;
  cursor->at += (size_t)bytes;
  return gc_unpack(cursor->file + cursor->at - bytes, bytes, TRUE);
}

/* A size of 0 means "to the end", and 1 that a 64-bit size follows. */
GcBox gc_box_at(const guint8 *file, size_t at, size_t end) {
  GcCursor cursor = {.file = file, .at = at, .end = end};
  guint64 size = gc_cursor_take(&cursor, 4);
  GcBox box = {.at = at};

  gc_pack(box.type, 4, TRUE, gc_cursor_take(&cursor, 4));
  size = size == 0 ? end - at : size == 1 ? gc_cursor_take(&cursor, 8) : size;
  if (cursor.overran || size < cursor.at - at || size > end - at)
    return (GcBox){0};
  box.body = cursor.at;
  box.end = at + size;
  return box;
}

GcBox gc_box_find(const guint8 *file, GcBox parent, size_t skip, const char *type) {
  GC_FOR_EACH_BOX (box, file, parent.body + skip, parent.end)
    if (g_str_equal(box.type, type))
      return box;
  return (GcBox){0};
}

gboolean gc_box_is(GcBox box, const char *types) {
  for (size_t at = 0; at < strlen(types); at += sizeof box.type)
    if (strncmp(types + at, box.type, 4) == 0)
      return TRUE;
  return FALSE;
}
