#include "engine/render/card-jpeg.h"

static GVariant *structure_to_bytes(const void *structure, size_t size) {
  return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, structure, size, 1);
}

gboolean gc_card_jpeg_decode(GcDispatcher *dispatcher, int fd, const GcJpegInput *input,
                             guint64 generation, GError **error) {
  const GcSettings settings = gc_dispatcher_worker_settings(dispatcher);
  GVariant *body = g_variant_new("((ii)t@ay)", settings.memory, settings.budget_mb, generation,
                                 structure_to_bytes(input, sizeof *input));
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  return gc_dispatcher_query(dispatcher, (GcQuery){GC_WIRE_DECODE, GC_WIRE_DECODED, body, fd},
                             &reply, error);
}

gboolean gc_card_reuse_result(GcDispatcher *dispatcher, guint64 generation, GError **error) {
  const GcQuery query = {GC_WIRE_REUSE, GC_WIRE_DECODED, g_variant_new_uint64(generation), -1};
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  return gc_dispatcher_query(dispatcher, query, &reply, error);
}

GBytes *gc_card_jpeg_encode(GcDispatcher *dispatcher, const GcJpegOutput *output, GError **error) {
  const GcQuery query = {GC_WIRE_ENCODE, GC_WIRE_ENCODED,
                         structure_to_bytes(output, sizeof *output), -1};
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  if (!gc_dispatcher_query(dispatcher, query, &reply, error))
    return NULL;

  g_autoptr(GMappedFile) ring = g_mapped_file_new_from_fd(reply.fd, FALSE, error);
  g_autoptr(GBytes) bytes = ring ? g_mapped_file_get_bytes(ring) : NULL;

  return bytes ? g_bytes_new_from_bytes(bytes, 0, g_variant_get_uint64(reply.body)) : NULL;
}
