#include "batch/metadata/iptc.h"

enum {
  MARKER = 0x1c,
  ENVELOPE = 1,
  APPLICATION = 2,
  CHARACTER_SET = 90,
  RECORD_VERSION = 0,
  BY_LINE = 80,
  COPYRIGHT = 116,
  RASTERISED_CAPTION = 125,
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

static void append_dataset(GByteArray *out, int record, int number, const char *data, gsize size) {
  guint8 header[HEADER] = {MARKER, (guint8)record, (guint8)number};

  gc_pack(header + 3, 2, TRUE, size);
  g_byte_array_append(out, header, sizeof header);
  g_byte_array_append(out, (const guint8 *)data, (guint)size);
}

/* Text without a stated character set is by custom in Windows's western one. */
static void append_as_utf8(GByteArray *out, const guint8 *dataset, gsize length) {
  const char *text = (const char *)dataset + HEADER;
  const gssize size = (gssize)(length - HEADER);
  gsize written = 0;
  g_autofree char *converted =
      dataset[1] == APPLICATION && dataset[2] < FIRST_PREVIEW && dataset[2] != RASTERISED_CAPTION &&
              length < EXTENDED / 3 && !g_utf8_validate(text, size, NULL)
          ? g_convert(text, size, "UTF-8", "WINDOWS-1252", NULL, &written, NULL)
          : NULL;

  if (converted)
    append_dataset(out, dataset[1], dataset[2], converted, written);
  else
    g_byte_array_append(out, dataset, (guint)length);
}

static gboolean is_replaced(int record, int number, GcRights rights) {
  return record == ENVELOPE ? number == CHARACTER_SET
                            : record == APPLICATION && (number == RECORD_VERSION ||
                                                        (number == BY_LINE && rights.artist) ||
                                                        (number == COPYRIGHT && rights.copyright));
}

/* Either the envelope's datasets or all the others, up to any damage. */
static void append_kept(GByteArray *out, GBytes *records, gboolean of_envelope, GcRights rights) {
  gsize size = 0;
  const guint8 *data = records ? g_bytes_get_data(records, &size) : NULL;

  for (gsize length = 0; (length = measure_dataset(data, size)) > 0; data += length, size -= length)
    if ((data[1] == ENVELOPE) == of_envelope && !is_replaced(data[1], data[2], rights))
      append_as_utf8(out, data, length);
}

GBytes *gc_iptc_with_rights(GBytes *records, GcRights rights) {
  GByteArray *out = g_byte_array_new();

  append_kept(out, records, TRUE, rights);
  append_dataset(out, ENVELOPE, CHARACTER_SET, "\x1b%G", 3);
  append_dataset(out, APPLICATION, RECORD_VERSION, "\0\4", 2);
  if (rights.artist)
    append_dataset(out, APPLICATION, BY_LINE, rights.artist, strlen(rights.artist));
  if (rights.copyright)
    append_dataset(out, APPLICATION, COPYRIGHT, rights.copyright, strlen(rights.copyright));
  append_kept(out, records, FALSE, rights);
  return g_byte_array_free_to_bytes(out);
}
