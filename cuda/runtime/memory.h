/* Memory on the card, in the explicit and the unified mode: see docs/architecture.md. The kernels
 * and the copies are the same in both, and cudaFree() releases either. */
#pragma once

#include "cuda/runtime/device.h"
#include "engine/settings/memory-mode.h"

typedef struct {
  gboolean (*allocate)(const GcDevice *device, void **memory, size_t bytes, GError **error);
  /* Brings back what the driver may have moved off the card. NULL if it never does that. */
  gboolean (*prefetch)(const GcDevice *device, void *memory, size_t bytes, GError **error);
  gboolean in_place; /* kernels read and write the ring itself, so no band is copied */
} GcMemory;

/* Whether this build, its environment and the card allow the unified mode. */
GcUnifiedSupport gc_memory_unified_support(const GcDevice *device);

/* For a mode that gc_memory_mode_choose() gave. */
const GcMemory *gc_memory_for(const GcDevice *device, GcMemoryMode mode);

/* Only with HAVE_UNIFIED_MEMORY. */
gboolean gc_memory_allocate_managed(const GcDevice *device, void **memory, size_t bytes,
                                    GError **error);
gboolean gc_memory_prefetch_managed(const GcDevice *device, void *memory, size_t bytes,
                                    GError **error);
