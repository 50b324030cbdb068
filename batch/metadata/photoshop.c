#include "batch/metadata/photoshop.h"

#include "batch/metadata/embedded.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/iptc.h"
#include "batch/metadata/xmp-edit.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
  IPTC = 0x404,
  GUIDES = 0x408,
  OLD_THUMBNAIL = 0x409,
  THUMBNAIL = 0x40c,
  WORKING_PATH = 0x401,
  SLICES = 0x41a,
  EXIF = 0x422,
  MORE_EXIF = 0x423,
  XMP = 0x424,
  IPTC_DIGEST = 0x425,
  FIRST_PATH = 0x7d0,
  LAST_PATH = 0xbb6,
  FIRST_PLUG_IN = 0xfa0,
  LAST_PLUG_IN = 0x1387
};

/* Each resource is "8BIM", a number, a name and its data. The last two have even lengths. */
typedef struct {
  guint16 id;
  gsize at, start, length; /* of the resource, and of its data */
} Resource;

/* Moves on from @resource, which starts as all zeros. FALSE at the end, or if *@cut_short. */
static gboolean next_resource(GBytes *resources, Resource *resource, gboolean *cut_short) {
  gsize size = 0, at = resource->start + resource->length + (resource->length & 1);
  const guint8 *data = g_bytes_get_data(resources, &size);

  *cut_short = FALSE;
  if (at + 8 > size || !data[at])
    return FALSE;

  gsize start = at + 6 + (((gsize)data[at + 6] + 2) & ~(gsize)1) + 4;

  *resource = (Resource){.id = (guint16)gc_unpack(data + at + 4, 2, TRUE),
                         .at = at,
                         .start = start,
                         .length = start <= size ? gc_unpack(data + start - 4, 4, TRUE) : 0};
  *cut_short = start + resource->length > size;
  return !*cut_short;
}

/* @header ends before the length. */
static void append_resource(GByteArray *out, const void *header, gsize header_size, GBytes *data) {
  gsize size = g_bytes_get_size(data);
  guint8 length[4];

  gc_pack(length, sizeof length, TRUE, size);
  g_byte_array_append(out, header, (guint)header_size);
  g_byte_array_append(out, length, sizeof length);
  g_byte_array_append(out, g_bytes_get_data(data, NULL), (guint)size);
  g_byte_array_append(out, (const guint8 *)"", size & 1);
}

GBytes *gc_iptc_from_resources(GBytes *resources) {
  Resource resource = {0};
  gboolean cut_short = FALSE;

  while (next_resource(resources, &resource, &cut_short))
    if (resource.id == IPTC)
      return g_bytes_new_from_bytes(resources, resource.start, resource.length);
  return NULL;
}

gboolean gc_photoshop_has_own(GBytes *resources) {
  Resource resource = {0};
  gboolean cut_short = FALSE;

  while (next_resource(resources, &resource, &cut_short))
    if (resource.id != IPTC && resource.id != IPTC_DIGEST)
      return TRUE;
  return cut_short;
}

GBytes *gc_iptc_to_resources(GBytes *records) {
  GByteArray *resources = g_byte_array_new();
  guint8 header[8] = "8BIM";

  gc_pack(header + 4, 2, TRUE, IPTC);
  append_resource(resources, header, sizeof header, records);
  return g_byte_array_free_to_bytes(resources);
}

GBytes *gc_photoshop_with_iptc(GBytes *resources, GBytes *records) {
  const guint8 *bytes = g_bytes_get_data(resources, NULL);
  GByteArray *out = g_bytes_unref_to_array(gc_iptc_to_resources(records));
  Resource resource = {0};
  gboolean cut_short = FALSE;

  while (next_resource(resources, &resource, &cut_short)) {
    g_autoptr(GBytes) data = g_bytes_new_from_bytes(resources, resource.start, resource.length);

    if (resource.id != IPTC && resource.id != IPTC_DIGEST)
      append_resource(out, bytes + resource.at, resource.start - 4 - resource.at, data);
  }
  return g_byte_array_free_to_bytes(out);
}

static double get_fixed(const guint8 *data, double unit) {
  return (gint32)gc_unpack(data, 4, TRUE) / unit;
}

static void put_fixed(guint8 *data, double unit, double number) {
  gc_pack(data, 4, TRUE, (guint64)(gint64)round(CLAMP(number * unit, G_MININT32, G_MAXINT32)));
}

/* A path is a list of records. A knot's record has three points, as fractions of the height and
 * of the width. */
static GBytes *follow_path(GBytes *path, const GcGeometry *geometry) {
  enum { RECORD = 26, UNIT = 1 << 24, LAST_KNOT = 5 };
  GByteArray *records = g_bytes_unref_to_array(g_bytes_ref(path));

  for (gsize at = 0; at + RECORD <= records->len; at += RECORD) {
    const guint64 kind = gc_unpack(records->data + at, 2, TRUE);

    for (gsize i = 0; i < 3 && kind <= LAST_KNOT && kind % 3 != 0; i++) {
      guint8 *numbers = records->data + at + 2 + 8 * i;
      double point[] = {get_fixed(numbers + 4, UNIT), get_fixed(numbers, UNIT)};

      gc_geometry_map(geometry, TRUE, point);
      put_fixed(numbers + 4, UNIT, point[0]);
      put_fixed(numbers, UNIT, point[1]);
    }
  }
  return g_byte_array_free_to_bytes(records);
}

/* Each guide is a position, and whether it is horizontal. */
static GBytes *follow_guides(GBytes *list, const GcGeometry *geometry) {
  enum { HEADER = 16, GUIDE = 5, UNIT = 32 };
  GByteArray *guides = g_bytes_unref_to_array(g_bytes_ref(list));

  for (gsize at = HEADER; at + GUIDE <= guides->len; at += GUIDE) {
    guint8 *guide = guides->data + at;
    double point[] = {get_fixed(guide, UNIT), get_fixed(guide, UNIT)};

    gc_geometry_map(geometry, FALSE, point);
    guide[4] = (guide[4] != 0) != gc_geometry_transposes(geometry);
    put_fixed(guide, UNIT, point[guide[4]]);
  }
  return g_byte_array_free_to_bytes(guides);
}

/* Every file has one slice for the whole picture. The count follows a version, box and name. */
static gboolean has_own_slices(GBytes *slices) {
  enum { NAME_AT = 20, LISTED_VERSION = 6 };
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(slices, &size);

  if (size < NAME_AT + 4 || gc_unpack(data, 4, TRUE) != LISTED_VERSION)
    return FALSE;

  const gsize count_at = NAME_AT + 4 + 2 * gc_unpack(data + NAME_AT, 4, TRUE);

  return count_at + 4 <= size && gc_unpack(data + count_at, 4, TRUE) > 1;
}

/* NULL to leave the resource out. */
static GBytes *edit_resource(guint16 id, GBytes *data, const GcEdit *edit) {
  const gboolean moves = gc_geometry_moves(edit->geometry);

  if (id == IPTC) {
    GBytes *records = gc_iptc_edit(data, edit);

    return records || edit->strip_gps || moves || gc_holds_picture(data) ? records
                                                                         : g_bytes_ref(data);
  }
  if (id == XMP)
    return gc_xmp_edit(data, edit);
  if (id == EXIF || id == MORE_EXIF)
    return gc_exif_edit(data, 0, edit);
  if (moves && (id == WORKING_PATH || (id >= FIRST_PATH && id <= LAST_PATH)))
    return follow_path(data, edit->geometry);
  if (moves && id == GUIDES)
    return follow_guides(data, edit->geometry);
  if (moves && id == SLICES && has_own_slices(data))
    gc_edit_note_stale(edit, _("slices"));
  if ((moves && id == SLICES) || id == THUMBNAIL || id == OLD_THUMBNAIL || gc_holds_picture(data) ||
      (edit->strip_gps && id >= FIRST_PLUG_IN && id <= LAST_PLUG_IN))
    return NULL;
  return g_bytes_ref(data);
}

GBytes *gc_photoshop_edit(GBytes *resources, const GcEdit *edit) {
  const guint8 *bytes = g_bytes_get_data(resources, NULL);
  g_autoptr(GByteArray) out = g_byte_array_new();
  Resource resource = {0};
  gboolean cut_short = FALSE;

  while (next_resource(resources, &resource, &cut_short)) {
    g_autoptr(GBytes) data = g_bytes_new_from_bytes(resources, resource.start, resource.length);
    g_autoptr(GBytes) edited = edit_resource(resource.id, data, edit);

    if (edited)
      append_resource(out, bytes + resource.at, resource.start - 4 - resource.at, edited);
  }
  return cut_short ? NULL : g_byte_array_free_to_bytes(g_steal_pointer(&out));
}
