#include "cuda/runtime/memory.h"

static gboolean allocate(G_GNUC_UNUSED const GcDevice *device, void **memory, size_t bytes,
                         GError **error) {
  return GC_CUDA(error, cudaMalloc, memory, bytes);
}

static const GcMemory explicit_memory = {.allocate = allocate};

#ifdef HAVE_UNIFIED_MEMORY

GcUnifiedSupport gc_memory_unified_support(const GcDevice *device) {
  if (gc_memory_mode_is_held_explicit())
    return GC_UNIFIED_SWITCHED_OFF;
  if (!device->managed_memory)
    return GC_UNIFIED_NOT_ON_CARD;
  return device->concurrent_access || device->shares_memory ? GC_UNIFIED_SUPPORTED
                                                            : GC_UNIFIED_LIMITED;
}

const GcMemory *gc_memory_for(const GcDevice *device, GcMemoryMode mode) {
  static const GcMemory copied = {gc_memory_allocate_managed, gc_memory_prefetch_managed, FALSE};
  static const GcMemory in_place = {gc_memory_allocate_managed, gc_memory_prefetch_managed, TRUE};

  if (mode != GC_MEMORY_UNIFIED)
    return &explicit_memory;
  return device->shares_memory ? &in_place : &copied;
}

#else

GcUnifiedSupport gc_memory_unified_support(G_GNUC_UNUSED const GcDevice *device) {
  return GC_UNIFIED_NOT_BUILT;
}

const GcMemory *gc_memory_for(G_GNUC_UNUSED const GcDevice *device,
                              G_GNUC_UNUSED GcMemoryMode mode) {
  return &explicit_memory;
}

#endif
