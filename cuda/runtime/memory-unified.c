/* Managed memory that lives on the card. Only kernels and the card's own copies touch it, so
 * nothing depends on whether the CPU may touch it while a kernel runs. Its pages leave the card
 * only when the driver needs their room for another allocation. */
#include "cuda/runtime/memory.h"

/* CUDA 13 names a location by a structure, and CUDA 12 by a number. */
#if CUDART_VERSION >= 13000
#define CARD ((struct cudaMemLocation){cudaMemLocationTypeDevice, 0})
#define PREFETCH_TO_CARD CARD, 0
#else
#define CARD 0
#define PREFETCH_TO_CARD CARD
#endif

/* The default stream and the jobs' streams never wait for each other. */
gboolean gc_memory_prefetch_managed(const GcDevice *device, void *memory, size_t bytes,
                                    GError **error) {
  /* Without concurrent access there is no prefetch: each launch brings in all pages. */
  if (!device->concurrent_access)
    return TRUE;
  if (!GC_CUDA(error, cudaMemPrefetchAsync, memory, bytes, PREFETCH_TO_CARD, NULL))
    return FALSE;
  return GC_CUDA(error, cudaStreamSynchronize, NULL);
}

/* Pages count against the card's free memory only once they are there. */
static gboolean populate(const GcDevice *device, void *memory, size_t bytes, GError **error) {
  if (device->concurrent_access) {
    if (!GC_CUDA(error, cudaMemAdvise, memory, bytes, cudaMemAdviseSetPreferredLocation, CARD))
      return FALSE;
    return gc_memory_prefetch_managed(device, memory, bytes, error);
  }
  if (!GC_CUDA(error, cudaMemsetAsync, memory, 0, bytes, NULL))
    return FALSE;
  return GC_CUDA(error, cudaStreamSynchronize, NULL);
}

gboolean gc_memory_allocate_managed(const GcDevice *device, void **memory, size_t bytes,
                                    GError **error) {
  size_t free_bytes = 0, total_bytes = 0;

  if (!GC_CUDA(error, cudaMemGetInfo, &free_bytes, &total_bytes))
    return FALSE;
  /* cudaMallocManaged would grant more than the card has, and then thrash or hang. */
  if (bytes > free_bytes / 4 * 3)
    return gc_cuda_check(cudaErrorMemoryAllocation, "cudaMallocManaged", error);
  if (!GC_CUDA(error, cudaMallocManaged, memory, bytes, cudaMemAttachGlobal))
    return FALSE;
  if (populate(device, *memory, bytes, error))
    return TRUE;
  GC_CUDA(NULL, cudaFree, *memory);
  return FALSE;
}
