/* A GcRun on the card: what the kernels' host code works with. */
#pragma once

#include "cuda/runtime/device.h"
#include "engine/api/run.h"

G_BEGIN_DECLS

typedef struct {
  GcRun run;
  const GcDevice *device;
  /* Every kernel runs on this one stream, so they can share scratch memory. */
  cudaStream_t stream;
  GArray *textures; /* they must outlive the kernels */

  /* Keeps the queue of kernels short, and notices a cancel. May be NULL. */
  gboolean (*pace)(gpointer data, GError **error);
  gpointer pace_data;
} GcCudaRun;

/* The stream must be idle. */
gboolean gc_cuda_run_drop_textures(GcCudaRun *run, GError **error);

/* Makes a CUDA call unless the run is dry or has failed. */
#define GC_RUN_CUDA(run, function, ...)                                                            \
  do {                                                                                             \
    if (gc_run_is_live(run))                                                                       \
      GC_CUDA(&(run)->error, function, __VA_ARGS__);                                               \
  } while (0)

static inline GcCudaRun *gc_cuda(GcRun *run) {
  return (GcCudaRun *)run;
}

/* Copies a host table to the card, once for each job. */
const void *gc_cuda_table(GcRun *run, const void *table, size_t bytes);

GcView gc_cuda_fetch(GcRun *run, const GcView *picture, GcRect region);

/* A texture object that fetches single pixels of @plane by its own columns and rows, or 0 if the
 * plane is too large for one, or not aligned as the card wants. */
cudaTextureObject_t gc_cuda_texture(GcRun *run, const GcView *plane);

G_END_DECLS
