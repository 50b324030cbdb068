/* Which memory mode a setting leads to on a card, and why. The worker and its clients both ask. */
#pragma once

#include "engine/settings/settings.h"

G_BEGIN_DECLS

typedef enum {
  GC_UNIFIED_SUPPORTED,
  GC_UNIFIED_NOT_BUILT,
  GC_UNIFIED_SWITCHED_OFF, /* by the worker's environment */
  GC_UNIFIED_NOT_ON_CARD,
  /* No paging on demand, as under WSL2: managed memory is slow and scarce, so "auto" avoids it. */
  GC_UNIFIED_LIMITED,
} GcUnifiedSupport;

/* What a worker knows of the unified mode on its card. */
typedef struct {
  GcUnifiedSupport support;
  char *card; /* names the card, the driver and the build, for verdict.h */
} GcUnified;

/* Whether GIMP_CUDA_MEMORY forbids this process all managed memory. */
gboolean gc_memory_mode_is_held_explicit(void);

/* Never GC_MEMORY_AUTO. */
GcMemoryMode gc_memory_mode_choose(GcMemoryMode setting, const GcUnified *unified);

/* Why gc_memory_mode_choose() gives its mode, in a few translated words. */
char *gc_memory_mode_explain(GcMemoryMode setting, const GcUnified *unified);

/* The reason after the unified mode has failed with @message. */
char *gc_memory_mode_explain_failure(const char *message);

G_END_DECLS
