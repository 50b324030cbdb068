#include "batch/metadata/iptc.h"

enum {
  MARKER = 0x1c,
  APPLICATION = 2,
  HEADER = 5,
  EXTENDED = 0x8000,
  FIRST_PREVIEW = 200,
  LAST_PREVIEW = 202
};

static gboolean keeps_dataset(int record, int number, const GcEdit *edit) {
  /* The location's code and name, the city, the district, the state, the country's code and name */
  static const guint8 locations[] = {26, 27, 90, 92, 95, 100, 101};

  return record != APPLICATION ||
         !((number >= FIRST_PREVIEW && number <= LAST_PREVIEW) ||
           (edit->strip_gps && memchr(locations, number, sizeof locations)));
}

/* A dataset is a marker, a record's number, its own number, a length and the data. With EXTENDED,
 * the length field gives the size of the real length. Returns 0 for a damaged dataset. */
static gsize measure_dataset(const guint8 *data, gsize size) {
  if (size < HEADER || data[0] != MARKER)
    return 0;

  gsize length = gc_unpack(data + 3, 2, TRUE), header = HEADER;

  if (length >= EXTENDED) {
    header += length - EXTENDED;
    if (header > MIN(size, HEADER + 4))
      return 0;
    length = gc_unpack(data + HEADER, (int)(header - HEADER), TRUE);
  }
  return length <= size - header ? header + length : 0;
}

GBytes *gc_iptc_edit(GBytes *records, const GcEdit *edit) {
  g_autoptr(GBytes) unpadded = gc_bytes_unpadded(records);
  g_autoptr(GByteArray) kept = g_byte_array_new();
  gsize size = 0, at = 0;
  const guint8 *data = g_bytes_get_data(records, &size);

  while (at < g_bytes_get_size(unpadded)) {
    const gsize length = measure_dataset(data + at, size - at);

    if (length == 0)
      return NULL;
    if (keeps_dataset(data[at + 1], data[at + 2], edit))
      g_byte_array_append(kept, data + at, (guint)length);
    at += length;
  }
  return kept->len == at ? g_bytes_ref(records)
                         : g_byte_array_free_to_bytes(g_steal_pointer(&kept));
}
