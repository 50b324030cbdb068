/* Helpers for the bytes of a file. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

gboolean gc_bytes_start_with(GBytes *bytes, const char *prefix, size_t length);
GBytes *gc_bytes_from(GBytes *bytes, size_t offset);
GBytes *gc_bytes_prefixed(const void *prefix, size_t length, GBytes *bytes);
/* Without the zeros that formats add at the end. */
GBytes *gc_bytes_unpadded(GBytes *bytes);
gboolean gc_bytes_contain(GBytes *bytes, const char *part, size_t length);
/* Up to their first zero. */
char *gc_bytes_to_text(GBytes *bytes);
void gc_bytes_append(GByteArray *array, GBytes *bytes);
guint64 gc_unpack(const void *bytes, int count, gboolean big_endian);
void gc_pack(void *bytes, int count, gboolean big_endian, guint64 number);

G_END_DECLS
