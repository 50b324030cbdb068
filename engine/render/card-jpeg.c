#include "engine/render/card-jpeg.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

GcJpegSupport gc_card_jpeg_support(GcDispatcher *dispatcher, GError **error) {
  const GcQuery query = {GC_WIRE_ASK_JPEG, GC_WIRE_JPEG_SUPPORT, NULL, -1};
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  if (!gc_dispatcher_query(dispatcher, query, &reply, error))
    return GC_JPEG_NOT_ON_CARD;
  return (GcJpegSupport)g_variant_get_int32(reply.body);
}

GBytes *gc_card_jpeg_decode(GcDispatcher *dispatcher, int fd, const GcJpegInput *input,
                            guint64 generation, GError **error) {
  const GcSettings settings = gc_dispatcher_worker_settings(dispatcher);
  GVariant *body =
      g_variant_new("((ii)t@ay)", settings.memory, settings.budget_mb, generation,
                    g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, input, sizeof *input, 1));
  const GcQuery query = {GC_WIRE_DECODE, GC_WIRE_DECODED, body, fd};
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  if (!gc_dispatcher_query(dispatcher, query, &reply, error))
    return NULL;
  return g_variant_get_data_as_bytes(reply.body);
}

GBytes *gc_card_jpeg_encode(GcDispatcher *dispatcher, const GcJpegOutput *output, GError **error) {
  GVariant *body =
      g_variant_new("(ii@ay)", output->h_subsampling, output->v_subsampling,
                    g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, output->model, TRUE));
  const GcQuery query = {GC_WIRE_ENCODE, GC_WIRE_ENCODED, body, -1};
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  if (!gc_dispatcher_query(dispatcher, query, &reply, error))
    return NULL;

  size_t length = g_variant_get_uint64(reply.body);
  g_autofree char *file = g_try_malloc(length);

  if (!file || pread(reply.fd, file, length, 0) != (ssize_t)length) {
    gc_fail(error, GC_ERROR_MEMORY, _("out of memory"));
    return NULL;
  }
  return g_bytes_new_take(g_steal_pointer(&file), length);
}
