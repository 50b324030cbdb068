#include "cuda/runtime/device.h"

#include "engine/base/error.h"

gboolean gc_cuda_check(cudaError_t result, const char *call, GError **error) {
  if (result == cudaSuccess)
    return TRUE;
  /* An error that is not sticky must not be blamed on the next launch. */
  (void)cudaGetLastError();
  return gc_fail(error, result == cudaErrorMemoryAllocation ? GC_ERROR_MEMORY : GC_ERROR_GPU,
                 "%s: %s", call, cudaGetErrorString(result));
}

static gboolean find_card(GcDevice *device, GcNoGpu *why, GError **error) {
  int driver = 0, count = 0;
  cudaError_t result = cudaDriverGetVersion(&driver);

  if (result == cudaSuccess && driver > 0)
    result = cudaGetDeviceCount(&count);
  device->n_cards = count;
  g_snprintf(device->driver, sizeof device->driver, "%d.%d", driver / 1000, driver % 1000 / 10);
  if (result == cudaErrorUnknown)
    *why = GC_NO_GPU_SUSPENDED;
  if ((result == cudaSuccess && driver == 0) || result == cudaErrorStubLibrary)
    *why = GC_NO_GPU_DRIVER;
  else if (result == cudaErrorInsufficientDriver)
    *why = GC_NO_GPU_OLD_DRIVER;
  else if (result == cudaErrorNoDevice || (result == cudaSuccess && count == 0))
    *why = GC_NO_GPU_DEVICE;
  else
    return gc_cuda_check(result, "cuInit", error);
  return gc_fail(error, GC_ERROR_UNAVAILABLE, "%d", CUDART_VERSION / 1000);
}

/* For tests and benchmarks: a large card then has the shared memory of a desktop's. No card with
 * tensor cores has less than 64 KB. */
static void cap_shared_memory(GcDevice *device) {
  const char *text = g_getenv("GIMP_CUDA_SHARED_KB");
  guint64 kb = 0;

  if (!text ||
      !g_ascii_string_to_unsigned(text, 10, 64, (guint64)device->shared_bytes >> 10, &kb, NULL))
    return;
  device->shared_percent = 100 * ((int)kb << 10) / device->shared_bytes;
  device->shared_bytes = (int)kb << 10;
}

gboolean gc_device_open(GcDevice *device, GcNoGpu *why, GError **error) {
  struct cudaDeviceProp card;

  *why = GC_NO_GPU_OTHER;
  /* Waiting threads sleep: GIMP and the plug-in need the cores. */
  if (!find_card(device, why, error) || !GC_CUDA(error, cudaGetDeviceProperties, &card, 0) ||
      !GC_CUDA(error, cudaSetDeviceFlags, cudaDeviceScheduleBlockingSync) ||
      !GC_CUDA(error, cudaSetDevice, 0))
    return FALSE;
  g_strlcpy(device->name, card.name, sizeof device->name);
  for (size_t i = 0; i < sizeof card.uuid.bytes; i++)
    g_snprintf(device->uuid + 2 * i, 3, "%02x", (guchar)card.uuid.bytes[i]);
  device->n_processors = card.multiProcessorCount;
  device->shared_bytes = (int)MAX(card.sharedMemPerBlockOptin, card.sharedMemPerBlock);
  cap_shared_memory(device);
  device->texture_w = card.maxTexture2DLinear[0];
  device->texture_h = card.maxTexture2DLinear[1];
  device->texture_pitch = card.maxTexture2DLinear[2];
  device->texture_alignment = card.textureAlignment;
  device->texture_pitch_alignment = card.texturePitchAlignment;
  device->managed_memory = card.managedMemory;
  device->concurrent_access = card.concurrentManagedAccess;
  device->shares_memory = (card.integrated || card.pageableMemoryAccessUsesHostPageTables) &&
                          card.hostRegisterSupported && card.canMapHostMemory;

  cudaError_t result = gc_cuda_probe();
  if (result != cudaErrorNoKernelImageForDevice && result != cudaErrorInvalidDeviceFunction &&
      result != cudaErrorUnsupportedPtxVersion)
    return gc_cuda_check(result, "cudaFuncGetAttributes", error);
  *why = GC_NO_GPU_ARCHITECTURE;
  return gc_fail(error, GC_ERROR_UNAVAILABLE, "%d%d", card.major, card.minor);
}
