#include "cuda/worker/files.h"

#include "cuda/jpeg/codec.h"

static gboolean read_input(const GcMessage *message, guint64 *generation, GcJpegInput *input,
                           GError **error) {
  g_autoptr(GVariant) bytes = NULL;

  g_variant_get(message->body, "(@*t@ay)", NULL, generation, &bytes);
  if (g_variant_get_size(bytes) == sizeof *input)
    g_variant_store(bytes, input);
  if (!gc_jpeg_input_is_valid(input) || message->fd < 0)
    return gc_malformed("JPEG", error);
  return TRUE;
}

static gboolean decode(GcCard *card, GcPipeline *pipeline, const GcMessage *message, GcReply *reply,
                       GError **error) {
  GcSettings settings = {0};
  GcJpegInput input = {0};
  guint64 generation = 0;

  if (!gc_request_decode_settings(message->body, &settings, error) ||
      !read_input(message, &generation, &input, error))
    return FALSE;

  const GcFormat format = {.type = GC_U8, .channels = input.shape.channels};
  const GcRect all = gc_jpeg_input_bounds(&input);
  GcView layer = gc_view_make(NULL, &format, all, all.w, all.h);

  gc_turn_begin(&card->turns);
  GcStore *store = gc_pipeline_end_job(pipeline, NULL, error);
  gboolean reserved = store && gc_store_reserve_layer(store, &settings, &layer, error);
  gc_turn_end(&card->turns);

  g_autoptr(GBytes) sample =
      reserved ? gc_jpeg_decode(&card->device, message->fd, &input, &layer, error) : NULL;
  if (!sample)
    return FALSE;
  store->generation = generation;
  reply->kind = GC_WIRE_DECODED;
  reply->body = g_variant_new_from_bytes(gc_wire_type(GC_WIRE_DECODED), sample, TRUE);
  return TRUE;
}

/* Pinning takes milliseconds, so a ring that must grow gets room for larger files too. */
static void *reserve_file(gpointer data, size_t bytes, GError **error) {
  GcStore *store = data;
  const GcBuffer *ring = store->buffers[GC_BUFFER_RING];

  gc_turn_begin(&store->card->turns);
  gboolean found = ring->bytes >= bytes || gc_store_reserve_ring(store, bytes + bytes / 2, error);
  gc_turn_end(&store->card->turns);
  return found ? store->buffers[GC_BUFFER_RING]->data : NULL;
}

static gboolean encode(GcCard *card, GcPipeline *pipeline, const GcMessage *message, GcReply *reply,
                       GError **error) {
  g_autoptr(GVariant) bytes = NULL;
  GcView result = {0};

  gc_turn_begin(&card->turns);
  GcStore *store = gc_pipeline_end_job(pipeline, &result, error);
  gc_turn_end(&card->turns);
  if (!store)
    return FALSE;

  GcJpegShape shape = {result.width, result.height, result.format.channels, 0, 0};
  g_variant_get(message->body, "(ii@ay)", &shape.h_subsampling, &shape.v_subsampling, &bytes);
  if (!result.data || result.format.type != GC_U8 || !gc_jpeg_shape_is_valid(&shape))
    return gc_malformed("nothing to encode", error);

  g_autoptr(GBytes) model = g_variant_get_data_as_bytes(bytes);
  guint64 length = gc_jpeg_encode(&card->device, &result, &shape, model,
                                  (GcAllocator){reserve_file, store}, error);
  if (length == 0)
    return FALSE;
  *reply =
      (GcReply){GC_WIRE_ENCODED, g_variant_new_uint64(length), store->buffers[GC_BUFFER_RING]->fd};
  return TRUE;
}

gboolean gc_files_answer(GcCard *card, GcPipeline *pipeline, const GcMessage *message,
                         GcReply *reply, GError **error) {
  if (message->kind == GC_WIRE_DECODE)
    return decode(card, pipeline, message, reply, error);
  if (message->kind == GC_WIRE_ENCODE)
    return encode(card, pipeline, message, reply, error);

  GcJpegSupport support = gc_jpeg_support(error);
  if (support == GC_JPEG_NOT_ON_CARD)
    return FALSE;
  reply->kind = GC_WIRE_JPEG_SUPPORT;
  reply->body = g_variant_new_int32((int)support);
  return TRUE;
}
