#include "cuda/jpeg/codec.h"
#include "cuda/jpeg/coder.h"

typedef struct {
  GcCoder coder;
  nvjpegEncoderState_t state;
  nvjpegEncoderParams_t params;
} Encoder;

typedef struct {
  const GcView *picture;
  const GcJpegShape *shape;
  GBytes *model;
  GcAllocator output;
  size_t length;
} Task;

static gboolean open_encoder(GcCoder *coder, GError **error) {
  Encoder *self = (Encoder *)coder;

  return GC_NVJPEG(error, EncoderStateCreate, gc_nvjpeg.handle, &self->state, coder->run.stream) &&
         GC_NVJPEG(error, EncoderParamsCreate, gc_nvjpeg.handle, &self->params, coder->run.stream);
}

static void close_encoder(GcCoder *coder) {
  Encoder *self = (Encoder *)coder;

  g_clear_pointer(&self->params, gc_nvjpeg.EncoderParamsDestroy);
  g_clear_pointer(&self->state, gc_nvjpeg.EncoderStateDestroy);
}

/* One encoder keeps the card busy while another's file is downloaded. */
GcCoders gc_jpeg_encoders = {
    .most = 3, .coder_bytes = sizeof(Encoder), .open = open_encoder, .close = close_encoder};

static void encode(GcCoder *coder, gpointer data) {
  Encoder *self = (Encoder *)coder;
  GcRun *run = &coder->run.run;
  Task *task = data;
  const GcJpegPlanes planes = gc_jpeg_planes(run, task->shape);
  const nvjpegImage_t image = gc_nvjpeg_image(&planes);
  const nvjpegChromaSubsampling_t subsampling = gc_nvjpeg_subsampling(task->shape);
  nvjpegHandle_t handle = gc_nvjpeg.handle;
  cudaStream_t stream = coder->run.stream;

  gc_jpeg_split_picture(run, task->picture, &planes);
  GC_RUN_NVJPEG(run, EncoderParamsSetSamplingFactors, self->params, subsampling, stream);
  GC_RUN_NVJPEG(run, JpegStreamParse, handle, g_bytes_get_data(task->model, NULL),
                g_bytes_get_size(task->model), 0, 0, coder->parsed);
  GC_RUN_NVJPEG(run, EncoderParamsCopyQuantizationTables, self->params, coder->parsed, stream);
  GC_RUN_NVJPEG(run, EncodeYUV, handle, self->state, self->params, &image, subsampling,
                task->shape->width, task->shape->height, stream);
  GC_RUN_CUDA(run, cudaStreamSynchronize, stream);
  GC_RUN_NVJPEG(run, EncodeRetrieveBitstream, handle, self->state, NULL, &task->length, stream);
  GC_RUN_CUDA(run, cudaStreamSynchronize, stream);
  if (!gc_run_is_live(run))
    return;

  unsigned char *file = task->output.allocate(task->output.data, task->length, &run->error);
  GC_RUN_NVJPEG(run, EncodeRetrieveBitstream, handle, self->state, file, &task->length, stream);
}

size_t gc_jpeg_encode(const GcDevice *device, const GcView *picture, const GcJpegShape *shape,
                      GBytes *model, GcAllocator output, GError **error) {
  Task task = {picture, shape, model, output, 0};

  return gc_coders_run(&gc_jpeg_encoders, device, encode, &task, error) ? task.length : 0;
}
