/* nvJPEG is loaded at run time, so that the worker needs only the driver to start. */
#pragma once

#include "cuda/jpeg/kernels.h"

#include <nvjpeg.h>

/* clang-format off */
#define GC_EACH_NVJPEG_CALL(X) \
  X(CreateEx) X(SetDeviceMemoryPadding) X(SetPinnedMemoryPadding) \
  X(JpegStreamCreate) X(JpegStreamParse) X(JpegStreamDestroy) \
  X(JpegStreamGetFrameDimensions) X(JpegStreamGetChromaSubsampling) \
  X(DecoderCreate) X(DecoderJpegSupported) X(DecoderDestroy) \
  X(DecoderStateCreate) X(JpegStateDestroy) \
  X(BufferPinnedCreate) X(StateAttachPinnedBuffer) X(BufferPinnedDestroy) \
  X(BufferDeviceCreate) X(StateAttachDeviceBuffer) X(BufferDeviceDestroy) \
  X(DecodeParamsCreate) X(DecodeParamsSetOutputFormat) X(DecodeParamsDestroy) \
  X(DecodeJpegHost) X(DecodeJpegTransferToDevice) X(DecodeJpegDevice) \
  X(JpegStateCreate) X(DecodeBatchedSupported) X(DecodeBatchedInitialize) X(DecodeBatched) \
  X(EncoderStateCreate) X(EncoderStateDestroy) \
  X(EncoderParamsCreate) X(EncoderParamsSetSamplingFactors) \
  X(EncoderParamsCopyQuantizationTables) X(EncoderParamsDestroy) \
  X(EncodeYUV) X(EncodeRetrieveBitstream)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GC_NVJPEG_MEMBER(name) __typeof__(nvjpeg##name) *name;

typedef struct {
  nvjpegHandle_t handle;
  gboolean hardware;
  GC_EACH_NVJPEG_CALL(GC_NVJPEG_MEMBER)
} GcNvjpeg;

/* Filled in once gc_nvjpeg_load() has succeeded. */
extern GcNvjpeg gc_nvjpeg;

gboolean gc_nvjpeg_load(GError **error);

gboolean gc_nvjpeg_check(nvjpegStatus_t status, const char *call, GError **error);

#define GC_NVJPEG(error, name, ...)                                                                \
  gc_nvjpeg_check(gc_nvjpeg.name(__VA_ARGS__), "nvjpeg" #name, error)

nvjpegChromaSubsampling_t gc_nvjpeg_subsampling(const GcJpegShape *shape);
nvjpegImage_t gc_nvjpeg_image(const GcJpegPlanes *planes);

gboolean gc_nvjpeg_wants_hardware(void);
