/* The card: opening it, its limits, and CUDA's errors as GErrors. */
#pragma once

#include "engine/wire/wire.h"

#include <cuda_runtime_api.h>

G_BEGIN_DECLS

typedef struct {
  char name[256], uuid[33], driver[16];
  int n_cards; /* that CUDA shows; this card is the first */
  int n_processors;
  int shared_bytes;   /* the most that a block can have */
  int shared_percent; /* of a multiprocessor's, if GIMP_CUDA_SHARED_KB caps it; else 0 */
  int texture_w, texture_h, texture_pitch;
  size_t texture_alignment, texture_pitch_alignment;
  gboolean managed_memory;
  gboolean concurrent_access; /* managed memory takes advice and prefetches */
  gboolean shares_memory;     /* with the CPU, so that kernels can work in a pinned ring */
} GcDevice;

/* Makes the CUDA context. If it cannot, @why and the error's message are what GC_WIRE_UNAVAILABLE
 * carries. */
gboolean gc_device_open(GcDevice *device, GcNoGpu *why, GError **error);

/* Out of memory is GC_ERROR_MEMORY, and every other failure GC_ERROR_GPU. */
gboolean gc_cuda_check(cudaError_t result, const char *call, GError **error);

#define GC_CUDA(error, function, ...) gc_cuda_check(function(__VA_ARGS__), #function, error)

/* Whether this build has code for the card. */
cudaError_t gc_cuda_probe(void);

G_END_DECLS
