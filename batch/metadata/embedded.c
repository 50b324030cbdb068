#include "batch/metadata/embedded.h"

#include "batch/picture/bytes.h"

enum {
  SOF0 = 0xc0,
  SOF2 = 0xc2,
  DHT = 0xc4,
  RST0 = 0xd0,
  RST7 = 0xd7,
  EOI = 0xd9,
  SOS = 0xda,
  DQT = 0xdb,
  DRI = 0xdd,
  APP0 = 0xe0
};

static gboolean is_segment(int marker) {
  return (marker >= SOF0 && marker <= SOF2) || marker == DHT || marker == SOS || marker == DQT ||
         marker == DRI || (marker >= APP0 && marker < 0xff);
}

static gsize skip_scan(const guint8 *data, gsize size, gsize at) {
  while (at + 1 < size && (data[at] != 0xff || data[at + 1] == 0 || data[at + 1] == 0xff ||
                           (data[at + 1] >= RST0 && data[at + 1] <= RST7)))
    at++;
  return at + 1 < size ? at : size;
}

/* Returns where the segments from @at end, or 0 if they are no JPEG's. A single segment can occur
 * by chance, so it counts only if it is named JFIF or Exif. */
static gsize follow_segments(const guint8 *data, gsize size, gsize at) {
  const gboolean named = size - at > 8 && (memcmp(data + at + 4, "JFIF", 4) == 0 ||
                                           memcmp(data + at + 4, "Exif", 4) == 0);
  int count = 0;

  for (; at + 4 <= size && data[at] == 0xff && is_segment(data[at + 1]); count++) {
    const int marker = data[at + 1];

    at = MIN(at + 2 + gc_unpack(data + at + 2, 2, TRUE), size);
    if (marker == SOS)
      at = skip_scan(data, size, at);
  }
  if (at + 2 <= size && data[at] == 0xff && data[at + 1] == EOI)
    at += 2;
  return count >= 2 || (named && count > 0) ? at : 0;
}

/* Minolta and Olympus overwrite a preview's first byte, so the search is for its second. */
gboolean gc_find_jpeg(const guint8 *data, gsize size, gsize *start, gsize *end) {
  for (gsize at = *start + 1; at < size; at++) {
    const guint8 *found = memmem(data + at, size - at, "\xd8\xff", 2);

    if (!found)
      return FALSE;
    at = (gsize)(found - data);
    *end = follow_segments(data, size, at + 1);
    if (*end) {
      *start = at - 1;
      return TRUE;
    }
  }
  return FALSE;
}

#define SIGNATURE(text)                                                                            \
  { text, sizeof(text) - 1 }

gboolean gc_holds_picture(GBytes *bytes) {
  /* PNG, GIF, WebP, JPEG 2000, JPEG XL, OpenEXR, HEIF and videos, FLIR's thermal picture; then
   * PNG, GIF, WebP and JPEG in base64. */
  static const struct {
    const char *bytes;
    gsize length;
  } signatures[] = {SIGNATURE("\x89PNG\r\n"), SIGNATURE("GIF87a"),       SIGNATURE("GIF89a"),
                    SIGNATURE("WEBPVP8"),     SIGNATURE("\x0cjP  \r\n"), SIGNATURE("\x0cJXL \r\n"),
                    SIGNATURE("v/1\x01\x02"), SIGNATURE("ftypmp4"),      SIGNATURE("ftypiso"),
                    SIGNATURE("ftypqt "),     SIGNATURE("ftyphei"),      SIGNATURE("ftypavi"),
                    SIGNATURE("ftypmif"),     SIGNATURE("FLIR\0\1"),     SIGNATURE("iVBORw0KGgo"),
                    SIGNATURE("R0lGODlh"),    SIGNATURE("V0VCUFZQO"),    SIGNATURE("/9j/4A"),
                    SIGNATURE("/9j/4Q"),      SIGNATURE("/9j/2w"),       SIGNATURE("/9j/7g")};
  gsize size = 0, start = 0, end = 0;
  const guint8 *data = g_bytes_get_data(bytes, &size);

  for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
    if (gc_bytes_contain(bytes, signatures[i].bytes, signatures[i].length))
      return TRUE;
  return gc_find_jpeg(data, size, &start, &end);
}

gsize gc_count_opaque_bytes(GBytes *bytes) {
  g_autoptr(GBytes) unpadded = gc_bytes_unpadded(bytes);
  gsize size = 0, count = 0;
  const char *data = g_bytes_get_data(unpadded, &size);

  if (size == 0 || g_utf8_validate_len(data, size, NULL))
    return 0;
  for (gsize i = 0; i < size; i++)
    count += data[i] != 0 && data[i] != '\xff';
  return count;
}
