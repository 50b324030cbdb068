#include "cuda/worker/files.h"

#include "cuda/filters/registry.h"
#include "cuda/jpeg/codec.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* Files that are decoded or encoded at once. Most of them are being read, which takes longer than
 * the kernels do. Only during those does a file hold its arena, of about twice its picture's bytes.
 */
enum { MOST_FILES = 8 };

/* The upload buffer starts with a page for the kernels' report. */
enum { REPORT_BYTES = 4096 };

/* One file on its way through the codec. */
typedef struct {
  GcStore *store;
  GcBufferKind picture; /* the buffer that it is decoded into, or encoded from */
  GcCudaRun run;
} Coding;

static void begin_coding(GcCard *card) {
  g_mutex_lock(&card->files.lock);
  while (card->files.count == MOST_FILES)
    g_cond_wait(&card->files.changed, &card->files.lock);
  card->files.count++;
  g_mutex_unlock(&card->files.lock);
}

static void end_coding(Coding *coding) {
  GcCard *card = coding->store->card;

  gc_run_clear(&coding->run.run);
  gc_turn_begin(&card->turns);
  gc_store_release_codec(coding->store);
  gc_turn_end(&card->turns);
  g_mutex_lock(&card->files.lock);
  card->files.count--;
  g_cond_signal(&card->files.changed);
  g_mutex_unlock(&card->files.lock);
}

static GcRun *start_dry_run(Coding *coding) {
  gc_run_clear(&coding->run.run);
  gc_cuda_run_init(&coding->run, &coding->store->card->device, coding->run.stream, NULL, 0);
  return &coding->run.run;
}

/* Gives the run the memory that its dry run counted. */
static gboolean start_live_run(Coding *coding, GError **error) {
  GcStore *store = coding->store;
  GcRun *run = &coding->run.run;

  gc_turn_begin(&store->card->turns);
  gboolean reserved = gc_store_reserve_codec(store, coding->picture, run->peak, error);
  gc_turn_end(&store->card->turns);
  if (!reserved)
    return FALSE;

  const GcBuffer *arena = store->buffers[GC_BUFFER_CODEC];

  gc_run_clear(run);
  gc_cuda_run_init(&coding->run, &store->card->device, coding->run.stream, arena->data,
                   arena->bytes);
  return TRUE;
}

/* Pinned memory for a report, and for @bytes after that. */
static void *reserve_upload(GcStore *store, size_t bytes, GError **error) {
  gc_turn_begin(&store->card->turns);
  gboolean reserved = gc_store_reserve_upload(store, REPORT_BYTES + bytes, error);
  gc_turn_end(&store->card->turns);
  return reserved ? store->buffers[GC_BUFFER_UPLOAD]->data : NULL;
}

/* Copies to pinned memory after all that is queued, and waits for that. */
static gboolean download(Coding *coding, void *to, const void *from, size_t bytes, GError **error) {
  GcRun *run = &coding->run.run;

  GC_RUN_CUDA(run, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, coding->run.stream);
  if (!GC_CUDA(error, cudaStreamSynchronize, coding->run.stream))
    return FALSE;
  return !run->error || gc_fail(error, run->error->code, "%s", run->error->message);
}

static gboolean run_decoder(Coding *coding, int fd, const GcJpegInput *input, const GcView *layer,
                            GError **error) {
  const size_t size = (size_t)(input->scan_end - input->scan_start) + 2;
  GcJpegDecoding *report = reserve_upload(coding->store, size, error);

  if (!report)
    return FALSE;

  guint8 *scan = (guint8 *)report + REPORT_BYTES;
  GcRun *run = start_dry_run(coding);

  if (pread(fd, scan, size, input->scan_start) != (ssize_t)size)
    return gc_fail(error, GC_ERROR_DECLINED, _("The file is cut short"));
  gc_jpeg_decode(run, input, NULL, 0, layer);
  if (!start_live_run(coding, error))
    return FALSE;
  for (int effort = GC_JPEG_USUAL_EFFORT; effort <= GC_JPEG_MOST_EFFORT; effort *= 4) {
    run->used = 0;
    if (!download(coding, report, gc_jpeg_decode(run, input, scan, effort, layer), sizeof *report,
                  error))
      return FALSE;
    if (report->unsettled)
      continue;
    return (!report->bad_markers && !report->bad_codes) ||
           gc_fail(error, GC_ERROR_DECLINED, _("its compressed data may be damaged"));
  }
  return gc_fail(error, GC_ERROR_DECLINED, _("the card does not take this kind of JPEG"));
}

/* Fills @structure, which starts as zeros, if @bytes have its size. */
static void read_structure(GVariant *bytes, void *structure, size_t size) {
  if (g_variant_get_size(bytes) == size)
    g_variant_store(bytes, structure);
}

static gboolean decode(Coding *coding, const GcMessage *message, GcReply *reply, GError **error) {
  GcStore *store = coding->store;
  g_autoptr(GVariant) bytes = NULL;
  GcSettings settings = {0};
  GcJpegInput input = {0};
  guint64 generation = 0;

  if (!gc_request_decode_settings(message->body, &settings, error))
    return FALSE;
  g_variant_get(message->body, "(@*t@ay)", NULL, &generation, &bytes);
  read_structure(bytes, &input, sizeof input);
  if (!gc_jpeg_input_is_valid(&input) || message->fd < 0)
    return gc_malformed("JPEG", error);

  const GcFormat format = {.type = input.type, .channels = input.shape.channels};
  const GcRect all = gc_jpeg_input_bounds(&input);
  GcView layer = gc_view_make(NULL, &format, all, all.w, all.h);

  gc_turn_begin(&store->card->turns);
  gboolean reserved = gc_store_reserve_layer(store, &settings, &layer, error);
  gc_turn_end(&store->card->turns);
  if (!reserved || !run_decoder(coding, message->fd, &input, &layer, error))
    return FALSE;
  store->generation = generation;
  reply->kind = GC_WIRE_DECODED;
  return TRUE;
}

/* Pinning takes milliseconds, so a ring that must grow gets room for larger files too. */
static gboolean reserve_ring(GcStore *store, size_t bytes, GError **error) {
  const GcBuffer *ring = store->buffers[GC_BUFFER_RING];

  gc_turn_begin(&store->card->turns);
  gboolean found = ring->bytes >= bytes || gc_store_reserve_ring(store, bytes + bytes / 4, error);
  gc_turn_end(&store->card->turns);
  return found;
}

static gboolean encode(Coding *coding, const GcView *result, const GcMessage *message,
                       GcReply *reply, GError **error) {
  GcStore *store = coding->store;
  GcJpegOutput output = {0};
  const guint8 *scan = NULL;
  guint64 length = 0;

  read_structure(message->body, &output, sizeof output);
  if (!result->data || result->format.type != GC_U8 || !gc_jpeg_shape_is_valid(&output.shape) ||
      output.shape.width != result->width || output.shape.height != result->height ||
      output.shape.channels != result->format.channels)
    return gc_malformed("nothing to encode", error);

  GcJpegEncoding *report = reserve_upload(store, 0, error);

  if (!report)
    return FALSE;
  for (size_t room = gc_jpeg_usual_room(&output.shape);; room = length + length / 8) {
    GcRun *run = start_dry_run(coding);

    gc_jpeg_encode(run, result, &output, room, &scan);
    if (!start_live_run(coding, error) ||
        !download(coding, report, gc_jpeg_encode(run, result, &output, room, &scan), sizeof *report,
                  error))
      return FALSE;
    length = report->length;
    if (length <= room)
      break;
  }
  if (!reserve_ring(store, length, error) ||
      !download(coding, store->buffers[GC_BUFFER_RING]->data, scan, length, error))
    return FALSE;
  *reply =
      (GcReply){GC_WIRE_ENCODED, g_variant_new_uint64(length), store->buffers[GC_BUFFER_RING]->fd};
  return TRUE;
}

gboolean gc_files_answer(GcCard *card, GcPipeline *pipeline, const GcMessage *message,
                         GcReply *reply, GError **error) {
  const gboolean decodes = message->kind == GC_WIRE_DECODE;
  Coding coding = {.picture = decodes ? GC_BUFFER_LAYER : GC_BUFFER_RESULT};
  GcView result = {0};

  gc_turn_begin(&card->turns);
  coding.store = gc_pipeline_end_job(pipeline, &result, error);
  gboolean ready = coding.store && gc_pipeline_lend_stream(pipeline, &coding.run.stream, error);
  gc_turn_end(&card->turns);
  if (!ready)
    return FALSE;
  begin_coding(card);

  const gboolean done = decodes ? decode(&coding, message, reply, error)
                                : encode(&coding, &result, message, reply, error);

  end_coding(&coding);
  return done;
}
