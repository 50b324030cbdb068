/* What the codec does on the card beside nvJPEG, so as to behave as libjpeg does. */
#pragma once

#include "cuda/runtime/cuda-run.h"
#include "engine/wire/jpeg.h"

G_BEGIN_DECLS

/* Y, Cb and Cr, each at its own size, and padded to whole MCUs. */
typedef struct {
  GcJpegShape shape;
  uint8_t *data[3];
  size_t pitch;
} GcJpegPlanes;

/* Allocates from the run's scratch memory. */
GcJpegPlanes gc_jpeg_planes(GcRun *run, const GcJpegShape *shape);

/* Fills @picture's region, turned upright from EXIF's @orientation. */
void gc_jpeg_join_planes(GcRun *run, const GcJpegPlanes *planes, int orientation,
                         const GcView *picture);
void gc_jpeg_split_picture(GcRun *run, const GcView *picture, const GcJpegPlanes *planes);

/* nvJPEG silently makes up the pixels of a damaged file. This waits for a walk over the Huffman
 * codes, and fails the run at any flaw, so that libjpeg judges the file. @file is on the host. */
void gc_jpeg_check_scan(GcRun *run, const GcJpegInput *input, const uint8_t *file);

/* Copies to the host once the run's stream is idle, so that the thread sleeps until then. */
static inline void gc_jpeg_fetch(GcRun *run, void *host, const void *card, size_t bytes) {
  cudaStream_t stream = gc_cuda(run)->stream;

  GC_RUN_CUDA(run, cudaStreamSynchronize, stream);
  GC_RUN_CUDA(run, cudaMemcpyAsync, host, card, bytes, cudaMemcpyDeviceToHost, stream);
  GC_RUN_CUDA(run, cudaStreamSynchronize, stream);
}

G_END_DECLS
