#include "batch/picture/bytes.h"

gboolean gc_bytes_start_with(GBytes *bytes, const char *prefix, size_t length) {
  return g_bytes_get_size(bytes) >= length &&
         memcmp(g_bytes_get_data(bytes, NULL), prefix, length) == 0;
}

GBytes *gc_bytes_from(GBytes *bytes, size_t offset) {
  size_t size = g_bytes_get_size(bytes), start = MIN(offset, size);

  return g_bytes_new_from_bytes(bytes, start, size - start);
}

GBytes *gc_bytes_prefixed(const void *prefix, size_t length, GBytes *bytes) {
  GByteArray *joined = g_byte_array_new();

  g_byte_array_append(joined, prefix, (guint)length);
  gc_bytes_append(joined, bytes);
  return g_byte_array_free_to_bytes(joined);
}

guint64 gc_unpack(const void *bytes, int count, gboolean big_endian) {
  guint64 number = 0;

  for (int i = 0; i < count; i++)
    number = number << 8 | ((const guint8 *)bytes)[big_endian ? i : count - 1 - i];
  return number;
}

void gc_pack(void *bytes, int count, gboolean big_endian, guint64 number) {
  for (int i = 0; i < count; i++, number >>= 8)
    ((guint8 *)bytes)[big_endian ? count - 1 - i : i] = (guint8)number;
}

GBytes *gc_bytes_unpadded(GBytes *bytes) {
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);

  while (size > 0 && data[size - 1] == 0)
    size--;
  return g_bytes_new_from_bytes(bytes, 0, size);
}

gboolean gc_bytes_contain(GBytes *bytes, const char *part, size_t length) {
  return g_bytes_get_size(bytes) >= length &&
         memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), part, length);
}

char *gc_bytes_to_text(GBytes *bytes) {
  const gsize size = g_bytes_get_size(bytes);

  return g_strndup(size > 0 ? g_bytes_get_data(bytes, NULL) : "", size);
}

void gc_bytes_append(GByteArray *array, GBytes *bytes) {
  g_byte_array_append(array, g_bytes_get_data(bytes, NULL), (guint)g_bytes_get_size(bytes));
}
