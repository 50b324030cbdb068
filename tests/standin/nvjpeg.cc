/* A stand-in for nvJPEG, over libjpeg and the stand-in's streams. As the real one does, it makes up
 * the pixels of a damaged file. It logs each file that it is given to decode. */
#include "standin.h"

#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <memory>
#include <nvjpeg.h>
#include <unistd.h>
#include <vector>

// NOLINTBEGIN(cert-err52-cpp): libjpeg is C, so an error must leave it by longjmp()

#include <jpeglib.h>

using standin::setting;
using Bytes = std::vector<unsigned char>;

struct nvjpegHandle {};
struct nvjpegJpegDecoder {};
struct nvjpegBufferPinned {};
struct nvjpegBufferDevice {};
struct nvjpegDecodeParams {
  nvjpegOutputFormat_t format;
};
struct nvjpegJpegStream {
  const unsigned char *data;
  size_t size;
  unsigned width, height;
  int channels, across, down;
  unsigned tables[2][DCTSIZE2];
};
struct nvjpegJpegState {
  nvjpegJpegStream parsed;
  int buffers, phase, group;
};
struct nvjpegEncoderParams {
  nvjpegChromaSubsampling_t subsampling;
  unsigned tables[2][DCTSIZE2];
};
struct nvjpegEncoderState {
  Bytes file;
  bool ready;
};

#define CALL                                                                                       \
  std::lock_guard<std::recursive_mutex> lock(standin::one_call_at_a_time());                       \
  if (standin::enter(__func__))                                                                    \
  return NVJPEG_STATUS_EXECUTION_FAILED

namespace {

constexpr nvjpegStatus_t OK = NVJPEG_STATUS_SUCCESS;
constexpr nvjpegChromaSubsampling_t BY_SHARING[2][2] = {{NVJPEG_CSS_444, NVJPEG_CSS_422},
                                                        {NVJPEG_CSS_440, NVJPEG_CSS_420}};
jmp_buf escape;

template <typename T> nvjpegStatus_t make(T **object) {
  *object = new T();
  standin::track("objects of nvJPEG", 1);
  return OK;
}

template <typename T> nvjpegStatus_t destroy(T *object) {
  std::lock_guard<std::recursive_mutex> lock(standin::one_call_at_a_time());

  delete object;
  standin::track("objects of nvJPEG", -1);
  return OK;
}

jpeg_error_mgr *errors() {
  static jpeg_error_mgr manager;

  jpeg_std_error(&manager);
  manager.error_exit = [](j_common_ptr) { longjmp(escape, 1); };
  manager.emit_message = [](j_common_ptr, int) {};
  return &manager;
}

/* One row of MCUs, as libjpeg's raw interface has it. */
struct Strip {
  Bytes samples;
  JSAMPROW rows[3][2 * DCTSIZE];
  JSAMPARRAY channels[3] = {rows[0], rows[1], rows[2]};

  explicit Strip(size_t width) : samples((width + 16) * 3 * 2 * DCTSIZE) {
    for (int i = 0; i < 3 * 2 * DCTSIZE; i++)
      rows[i % 3][i / 3] = &samples[i * (width + 16)];
  }
};

void decode(const nvjpegJpegStream &file, const nvjpegImage_t &image) {
  jpeg_decompress_struct jpeg = {};
  Strip strip(file.width);
  const long off_by = setting("jpeg-off-by", 0);

  jpeg.err = errors();
  if (setjmp(escape))
    return jpeg_destroy_decompress(&jpeg);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, file.data, file.size);
  jpeg_read_header(&jpeg, TRUE);
  jpeg.raw_data_out = TRUE;
  jpeg_start_decompress(&jpeg);
  for (unsigned mcu = 0; jpeg.output_scanline < jpeg.output_height; mcu++) {
    jpeg_read_raw_data(&jpeg, strip.channels, file.down * DCTSIZE);
    for (int c = 0; c < file.channels; c++) {
      const jpeg_component_info &plane = jpeg.comp_info[c];
      const unsigned rows = plane.v_samp_factor * DCTSIZE, top = mcu * rows;

      for (unsigned y = top; y < std::min(top + rows, plane.downsampled_height); y++)
        for (unsigned x = 0; x < plane.downsampled_width; x++)
          image.channel[c][y * image.pitch[c] + x] = strip.rows[c][y - top][x] + (c ? 0 : off_by);
    }
  }
  jpeg_destroy_decompress(&jpeg);
}

Bytes encode(const nvjpegEncoderParams &params, const nvjpegImage_t &image, int width, int height) {
  const bool grey = params.subsampling == NVJPEG_CSS_GRAY;
  jpeg_compress_struct jpeg = {};
  Strip strip(width);
  unsigned char *data = nullptr;
  unsigned long size = 0;

  jpeg.err = errors();
  if (setjmp(escape))
    standin::violation("nvJPEG was asked to encode what cannot be");
  jpeg_create_compress(&jpeg);
  jpeg_mem_dest(&jpeg, &data, &size);
  jpeg.image_width = width;
  jpeg.image_height = height;
  jpeg.input_components = grey ? 1 : 3;
  jpeg.in_color_space = grey ? JCS_GRAYSCALE : JCS_YCbCr;
  jpeg_set_defaults(&jpeg);
  for (int t = 0; t < 2 && !setting("jpeg-own-tables", 0); t++)
    jpeg_add_quant_table(&jpeg, t, params.tables[t], 100, TRUE);
  jpeg.comp_info->h_samp_factor =
      1 + (params.subsampling == NVJPEG_CSS_422 || params.subsampling == NVJPEG_CSS_420);
  jpeg.comp_info->v_samp_factor =
      1 + (params.subsampling == NVJPEG_CSS_440 || params.subsampling == NVJPEG_CSS_420);
  jpeg.raw_data_in = TRUE;
  jpeg_start_compress(&jpeg, TRUE);
  for (unsigned mcu = 0; jpeg.next_scanline < jpeg.image_height; mcu++) {
    for (int c = 0; c < jpeg.num_components; c++) {
      const jpeg_component_info &plane = jpeg.comp_info[c];
      const unsigned rows = plane.v_samp_factor * DCTSIZE;

      for (unsigned y = 0; y < rows; y++)
        for (unsigned x = 0; x < plane.width_in_blocks * DCTSIZE; x++)
          strip.rows[c][y][x] =
              image.channel[c][std::min(mcu * rows + y, plane.downsampled_height - 1) *
                                   image.pitch[c] +
                               std::min(x, plane.downsampled_width - 1)];
    }
    jpeg_write_raw_data(&jpeg, strip.channels, jpeg.max_v_samp_factor * DCTSIZE);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  Bytes file(data, data + size);
  free(data);
  return file;
}

} // namespace

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t *,
                              nvjpegPinnedAllocator_t *, unsigned, nvjpegHandle_t *handle) {
  static nvjpegHandle the_handle;

  CALL;
  if (dlopen("libnvcuvid.so.1", RTLD_NOW))
    standin::log("video library");
  if (const char *queues = getenv("CUDA_DEVICE_MAX_CONNECTIONS"))
    standin::log(std::string("queues: ") + queues);
  *handle = &the_handle;
  return backend != NVJPEG_BACKEND_HARDWARE || setting("jpeg-hardware", 1)
             ? OK
             : NVJPEG_STATUS_ARCH_MISMATCH;
}

nvjpegStatus_t nvjpegSetDeviceMemoryPadding(size_t, nvjpegHandle_t) {
  return OK;
}

nvjpegStatus_t nvjpegSetPinnedMemoryPadding(size_t, nvjpegHandle_t) {
  return OK;
}

nvjpegStatus_t nvjpegJpegStreamCreate(nvjpegHandle_t, nvjpegJpegStream_t *stream) {
  CALL;
  return make(stream);
}

nvjpegStatus_t nvjpegJpegStreamDestroy(nvjpegJpegStream_t stream) {
  return destroy(stream);
}

nvjpegStatus_t nvjpegJpegStreamParse(nvjpegHandle_t, const unsigned char *data, size_t length, int,
                                     int, nvjpegJpegStream_t stream) {
  jpeg_decompress_struct jpeg = {};

  CALL;
  jpeg.err = errors();
  if (setjmp(escape)) {
    jpeg_destroy_decompress(&jpeg);
    return NVJPEG_STATUS_BAD_JPEG;
  }
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, data, length);
  jpeg_read_header(&jpeg, TRUE);
  *stream = {data,
             length,
             jpeg.image_width,
             jpeg.image_height,
             jpeg.num_components,
             jpeg.max_h_samp_factor,
             jpeg.max_v_samp_factor,
             {}};
  for (int t = 0; t < 2 && jpeg.quant_tbl_ptrs[t]; t++)
    std::copy_n(jpeg.quant_tbl_ptrs[t]->quantval, DCTSIZE2, stream->tables[t]);
  jpeg_destroy_decompress(&jpeg);
  return OK;
}

nvjpegStatus_t nvjpegJpegStreamGetFrameDimensions(nvjpegJpegStream_t stream, unsigned *width,
                                                  unsigned *height) {
  *width = stream->width;
  *height = stream->height;
  return OK;
}

nvjpegStatus_t nvjpegJpegStreamGetChromaSubsampling(nvjpegJpegStream_t stream,
                                                    nvjpegChromaSubsampling_t *subsampling) {
  *subsampling = stream->channels == 1 ? NVJPEG_CSS_GRAY
                 : std::max(stream->across, stream->down) > 2
                     ? NVJPEG_CSS_UNKNOWN
                     : BY_SHARING[stream->down - 1][stream->across - 1];
  return OK;
}

nvjpegStatus_t nvjpegDecoderCreate(nvjpegHandle_t, nvjpegBackend_t backend,
                                   nvjpegJpegDecoder_t *decoder) {
  CALL;
  if (backend == NVJPEG_BACKEND_HARDWARE && !setting("jpeg-hardware", 1))
    return NVJPEG_STATUS_ARCH_MISMATCH;
  return make(decoder);
}

nvjpegStatus_t nvjpegDecoderDestroy(nvjpegJpegDecoder_t decoder) {
  return destroy(decoder);
}

nvjpegStatus_t nvjpegDecoderJpegSupported(nvjpegJpegDecoder_t, nvjpegJpegStream_t stream,
                                          nvjpegDecodeParams_t params, int *unsupported) {
  CALL;
  *unsupported = params->format != (stream->channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_YUV);
  return OK;
}

nvjpegStatus_t nvjpegDecoderStateCreate(nvjpegHandle_t, nvjpegJpegDecoder_t,
                                        nvjpegJpegState_t *state) {
  CALL;
  return make(state);
}

nvjpegStatus_t nvjpegJpegStateDestroy(nvjpegJpegState_t state) {
  return destroy(state);
}

nvjpegStatus_t nvjpegBufferPinnedCreate(nvjpegHandle_t, nvjpegPinnedAllocator_t *,
                                        nvjpegBufferPinned_t *buffer) {
  CALL;
  return make(buffer);
}

nvjpegStatus_t nvjpegBufferPinnedDestroy(nvjpegBufferPinned_t buffer) {
  return destroy(buffer);
}

nvjpegStatus_t nvjpegBufferDeviceCreate(nvjpegHandle_t, nvjpegDevAllocator_t *,
                                        nvjpegBufferDevice_t *buffer) {
  CALL;
  return make(buffer);
}

nvjpegStatus_t nvjpegBufferDeviceDestroy(nvjpegBufferDevice_t buffer) {
  return destroy(buffer);
}

nvjpegStatus_t nvjpegStateAttachPinnedBuffer(nvjpegJpegState_t state, nvjpegBufferPinned_t) {
  state->buffers |= 1;
  return OK;
}

nvjpegStatus_t nvjpegStateAttachDeviceBuffer(nvjpegJpegState_t state, nvjpegBufferDevice_t) {
  state->buffers |= 2;
  return OK;
}

nvjpegStatus_t nvjpegDecodeParamsCreate(nvjpegHandle_t, nvjpegDecodeParams_t *params) {
  CALL;
  return make(params);
}

nvjpegStatus_t nvjpegDecodeParamsDestroy(nvjpegDecodeParams_t params) {
  return destroy(params);
}

nvjpegStatus_t nvjpegDecodeParamsSetOutputFormat(nvjpegDecodeParams_t params,
                                                 nvjpegOutputFormat_t format) {
  params->format = format;
  return OK;
}

nvjpegStatus_t nvjpegDecodeJpegHost(nvjpegHandle_t, nvjpegJpegDecoder_t, nvjpegJpegState_t state,
                                    nvjpegDecodeParams_t, nvjpegJpegStream_t stream) {
  CALL;
  standin::log("decoding: " + std::to_string(stream->size));
  state->parsed = *stream;
  state->phase = 1;
  return OK;
}

nvjpegStatus_t nvjpegDecodeJpegTransferToDevice(nvjpegHandle_t, nvjpegJpegDecoder_t,
                                                nvjpegJpegState_t state, nvjpegJpegStream_t,
                                                cudaStream_t) {
  CALL;
  return state->buffers == 3 && state->phase++ == 1 ? OK : NVJPEG_STATUS_INVALID_PARAMETER;
}

nvjpegStatus_t nvjpegDecodeJpegDevice(nvjpegHandle_t, nvjpegJpegDecoder_t, nvjpegJpegState_t state,
                                      nvjpegImage_t *image, cudaStream_t stream) {
  CALL;
  if (state->phase++ != 2)
    return NVJPEG_STATUS_INVALID_PARAMETER;
  standin::enqueue(stream, [file = state->parsed, image = *image] { decode(file, image); });
  return OK;
}

nvjpegStatus_t nvjpegJpegStateCreate(nvjpegHandle_t, nvjpegJpegState_t *state) {
  CALL;
  return make(state);
}

nvjpegStatus_t nvjpegDecodeBatchedSupported(nvjpegHandle_t, nvjpegJpegStream_t, int *unsupported) {
  CALL;
  *unsupported = !setting("jpeg-hardware", 1);
  return OK;
}

nvjpegStatus_t nvjpegDecodeBatchedInitialize(nvjpegHandle_t, nvjpegJpegState_t state, int group,
                                             int, nvjpegOutputFormat_t format) {
  CALL;
  state->group = group;
  return format == NVJPEG_OUTPUT_YUV ? OK : NVJPEG_STATUS_INVALID_PARAMETER;
}

nvjpegStatus_t nvjpegDecodeBatched(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                   const unsigned char *const *files, const size_t *lengths,
                                   nvjpegImage_t *images, cudaStream_t stream) {
  usleep(setting("jpeg-group-ms", 0) * 1000);
  CALL;
  standin::log("group: " + std::to_string(state->group));
  for (int i = 0; i < state->group; i++) {
    nvjpegJpegStream file;

    if (nvjpegStatus_t status = nvjpegJpegStreamParse(handle, files[i], lengths[i], 0, 0, &file))
      return status;
    standin::log("decoding: " + std::to_string(file.size));
    standin::enqueue(stream, [file, image = images[i]] { decode(file, image); });
  }
  return OK;
}

nvjpegStatus_t nvjpegEncoderStateCreate(nvjpegHandle_t, nvjpegEncoderState_t *state, cudaStream_t) {
  CALL;
  return make(state);
}

nvjpegStatus_t nvjpegEncoderStateDestroy(nvjpegEncoderState_t state) {
  return destroy(state);
}

nvjpegStatus_t nvjpegEncoderParamsCreate(nvjpegHandle_t, nvjpegEncoderParams_t *params,
                                         cudaStream_t) {
  CALL;
  return make(params);
}

nvjpegStatus_t nvjpegEncoderParamsDestroy(nvjpegEncoderParams_t params) {
  return destroy(params);
}

nvjpegStatus_t nvjpegEncoderParamsSetSamplingFactors(nvjpegEncoderParams_t params,
                                                     nvjpegChromaSubsampling_t subsampling,
                                                     cudaStream_t) {
  params->subsampling = subsampling;
  return OK;
}

nvjpegStatus_t nvjpegEncoderParamsCopyQuantizationTables(nvjpegEncoderParams_t params,
                                                         nvjpegJpegStream_t stream, cudaStream_t) {
  CALL;
  memcpy(params->tables, stream->tables, sizeof params->tables);
  return OK;
}

nvjpegStatus_t nvjpegEncodeYUV(nvjpegHandle_t, nvjpegEncoderState_t state,
                               nvjpegEncoderParams_t params, const nvjpegImage_t *image,
                               nvjpegChromaSubsampling_t subsampling, int width, int height,
                               cudaStream_t stream) {
  CALL;
  if (subsampling != params->subsampling)
    return NVJPEG_STATUS_INVALID_PARAMETER;
  state->ready = false;
  standin::enqueue(stream, [=, params = *params, image = *image] {
    state->file = encode(params, image, width, height);
    state->ready = true;
  });
  return OK;
}

nvjpegStatus_t nvjpegEncodeRetrieveBitstream(nvjpegHandle_t, nvjpegEncoderState_t state,
                                             unsigned char *data, size_t *length,
                                             cudaStream_t stream) {
  CALL;
  if (!state->ready)
    standin::violation("a file was asked for before it was encoded");
  if (data && *length < state->file.size())
    return NVJPEG_STATUS_INVALID_PARAMETER;
  *length = state->file.size();
  if (data)
    standin::enqueue(stream, [=] { memcpy(data, state->file.data(), state->file.size()); });
  return OK;
}
// NOLINTEND(cert-err52-cpp)
