#include "cuda/jpeg/codec.h"
#include "cuda/jpeg/hardware.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

typedef struct {
  GcCoder coder;
  nvjpegJpegDecoder_t backend;
  nvjpegJpegState_t state;
  nvjpegBufferPinned_t on_host;
  nvjpegBufferDevice_t on_card;
  nvjpegDecodeParams_t params;
  GcJpegFile file;
} Decoder;

typedef struct {
  int fd;
  const GcJpegInput *input;
  const GcView *layer;
  GcView sample;   /* the top rows, which the client compares with libjpeg's */
  guint8 *fetched; /* their copy on the host */
} Task;

static gboolean open_decoder(GcCoder *coder, GError **error) {
  Decoder *self = (Decoder *)coder;
  nvjpegHandle_t handle = gc_nvjpeg.handle;

  return GC_NVJPEG(error, DecoderCreate, handle, NVJPEG_BACKEND_GPU_HYBRID, &self->backend) &&
         GC_NVJPEG(error, DecoderStateCreate, handle, self->backend, &self->state) &&
         GC_NVJPEG(error, BufferPinnedCreate, handle, NULL, &self->on_host) &&
         GC_NVJPEG(error, StateAttachPinnedBuffer, self->state, self->on_host) &&
         GC_NVJPEG(error, BufferDeviceCreate, handle, NULL, &self->on_card) &&
         GC_NVJPEG(error, StateAttachDeviceBuffer, self->state, self->on_card) &&
         GC_NVJPEG(error, DecodeParamsCreate, handle, &self->params);
}

static void close_decoder(GcCoder *coder) {
  Decoder *self = (Decoder *)coder;

  g_clear_pointer(&self->state, gc_nvjpeg.JpegStateDestroy);
  g_clear_pointer(&self->backend, gc_nvjpeg.DecoderDestroy);
  g_clear_pointer(&self->params, gc_nvjpeg.DecodeParamsDestroy);
  g_clear_pointer(&self->on_host, gc_nvjpeg.BufferPinnedDestroy);
  g_clear_pointer(&self->on_card, gc_nvjpeg.BufferDeviceDestroy);
  gc_jpeg_file_clear(&self->file);
}

GcCoders gc_jpeg_decoders = {.most = GC_JPEG_MOST_DECODERS,
                             .coder_bytes = sizeof(Decoder),
                             .open = open_decoder,
                             .close = close_decoder};

static void decline_unless(GcRun *run, gboolean condition) {
  if (gc_run_is_live(run) && !condition)
    gc_fail(&run->error, GC_ERROR_DECLINED, _("nvJPEG does not take this kind of JPEG"));
}

/* The planes are sized for the client's @shape, so the file must match it. */
static void parse(Decoder *self, const GcJpegShape *shape) {
  GcRun *run = &self->coder.run.run;
  nvjpegJpegStream_t parsed = self->coder.parsed;
  nvjpegChromaSubsampling_t subsampling = NVJPEG_CSS_UNKNOWN;
  unsigned width = 0, height = 0;
  int unsupported = 0;

  GC_RUN_NVJPEG(run, JpegStreamParse, gc_nvjpeg.handle, self->file.data, self->file.length, 0, 0,
                parsed);
  GC_RUN_NVJPEG(run, JpegStreamGetFrameDimensions, parsed, &width, &height);
  GC_RUN_NVJPEG(run, JpegStreamGetChromaSubsampling, parsed, &subsampling);
  GC_RUN_NVJPEG(run, DecodeParamsSetOutputFormat, self->params,
                shape->channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_YUV);
  GC_RUN_NVJPEG(run, DecoderJpegSupported, self->backend, parsed, self->params, &unsupported);
  decline_unless(run, !unsupported && (int)width == shape->width && (int)height == shape->height &&
                          subsampling == gc_nvjpeg_subsampling(shape));
}

/* False if the file is still to be decoded. */
static gboolean try_hardware(Decoder *self, const GcJpegShape *shape, nvjpegImage_t image) {
  GcRun *run = &self->coder.run.run;
  g_autoptr(GError) error = NULL;
  int unsupported = 1;

  if (gc_nvjpeg.hardware && shape->channels == 3)
    GC_RUN_NVJPEG(run, DecodeBatchedSupported, gc_nvjpeg.handle, self->coder.parsed, &unsupported);
  if (unsupported || !gc_run_is_live(run))
    return FALSE;
  if (gc_jpeg_decode_in_hardware(self->coder.run.device, &self->file, image, &error))
    return TRUE;
  if (error->code != GC_ERROR_DECLINED)
    run->error = g_steal_pointer(&error);
  return FALSE;
}

/* This thread reads the Huffman codes, and kernels do the rest. nvJPEG's decoder that reads them
 * in kernels is made for many small files: it takes over a second for a group of photographs. */
static void decode_in_software(Decoder *self, nvjpegImage_t image) {
  GcCoder *coder = &self->coder;
  GcRun *run = &coder->run.run;
  nvjpegHandle_t handle = gc_nvjpeg.handle;

  GC_RUN_NVJPEG(run, DecodeJpegHost, handle, self->backend, self->state, self->params,
                coder->parsed);
  GC_RUN_NVJPEG(run, DecodeJpegTransferToDevice, handle, self->backend, self->state, coder->parsed,
                coder->run.stream);
  GC_RUN_NVJPEG(run, DecodeJpegDevice, handle, self->backend, self->state, &image,
                coder->run.stream);
}

static void decode(GcCoder *coder, gpointer data) {
  Decoder *self = (Decoder *)coder;
  GcRun *run = &coder->run.run;
  Task *task = data;
  const GcJpegInput *input = task->input;
  GcJpegPlanes planes = gc_jpeg_planes(run, &input->shape);
  nvjpegImage_t image = gc_nvjpeg_image(&planes);

  task->sample.data = gc_run_scratch(run, gc_view_bytes(&task->sample));
  if (gc_run_is_live(run))
    gc_jpeg_file_read(&self->file, task->fd, (size_t)input->scan_end + 2, &run->error);
  gc_jpeg_check_scan(run, input, self->file.data);
  parse(self, &input->shape);
  if (!try_hardware(self, &input->shape, image))
    decode_in_software(self, image);
  gc_jpeg_join_planes(run, &planes, input->orientation, task->layer);
  gc_jpeg_join_planes(run, &planes, 1, &task->sample);
  gc_jpeg_fetch(run, task->fetched, task->sample.data, gc_view_bytes(&task->sample));
}

GBytes *gc_jpeg_decode(const GcDevice *device, int fd, const GcJpegInput *input,
                       const GcView *layer, GError **error) {
  const GcRect top = {0, 0, input->shape.width, MIN(input->shape.height, GC_JPEG_SAMPLE_ROWS)};
  Task task = {fd, input, layer, gc_view_make(NULL, &layer->format, top, top.w, top.h), NULL};
  size_t row_bytes = (size_t)top.w * (size_t)input->shape.channels;

  task.sample.pitch = row_bytes;
  g_autofree guint8 *fetched = task.fetched = g_malloc(gc_view_bytes(&task.sample));
  if (!gc_coders_run(&gc_jpeg_decoders, device, decode, &task, error))
    return NULL;
  return g_bytes_new_take(g_steal_pointer(&fetched), row_bytes * (size_t)top.h);
}
