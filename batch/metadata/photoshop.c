#include "batch/metadata/photoshop.h"

#include "batch/picture/page.h"

enum { RESOURCE_IPTC_DIGEST = 0x425 };

/* Each resource is "8BIM", a number, a name and its data. The last two have even lengths. */
typedef struct {
  guint16 id;
  gsize at, start, length; /* of the resource, and of its data */
} Resource;

static gsize end_of(const Resource *resource) {
  return resource->start + resource->length + (resource->length & 1);
}

/* Moves on from @resource, which starts as all zeros. At the end, *@cut_short says why. */
static gboolean next_resource(GBytes *resources, Resource *resource, gboolean *cut_short) {
  gsize size = 0, at = end_of(resource);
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

GBytes *gc_iptc_from_resources(GBytes *resources, gboolean *more) {
  Resource resource = {0};
  gboolean cut_short = FALSE;
  GBytes *records = NULL;

  *more = FALSE;
  while (next_resource(resources, &resource, &cut_short))
    if (resource.id == GC_RESOURCE_IPTC && !records)
      records = g_bytes_new_from_bytes(resources, resource.start, resource.length);
    else if (resource.id != RESOURCE_IPTC_DIGEST)
      *more = TRUE;
  *more |= cut_short;
  return records;
}

GBytes *gc_iptc_to_resources(GBytes *records) {
  GByteArray *resources = g_byte_array_new();
  guint8 header[8] = "8BIM";

  gc_pack(header + 4, 2, TRUE, GC_RESOURCE_IPTC);
  append_resource(resources, header, sizeof header, records);
  return g_byte_array_free_to_bytes(resources);
}

GBytes *gc_resources_edit(GBytes *resources, GBytes *(*edit)(guint16 id, GBytes *data)) {
  const guint8 *bytes = g_bytes_get_data(resources, NULL);
  g_autoptr(GByteArray) out = g_byte_array_new();
  Resource resource = {0};
  gboolean cut_short = FALSE;

  while (next_resource(resources, &resource, &cut_short)) {
    g_autoptr(GBytes) data = g_bytes_new_from_bytes(resources, resource.start, resource.length);
    g_autoptr(GBytes) edited = edit(resource.id, data);

    if (edited)
      append_resource(out, bytes + resource.at, resource.start - 4 - resource.at, edited);
  }
  return cut_short ? NULL : g_byte_array_free_to_bytes(g_steal_pointer(&out));
}
