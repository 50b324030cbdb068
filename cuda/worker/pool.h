/* Memory that goes from job to job, because allocating and pinning it takes milliseconds, and
 * freeing it waits for every job's kernels. */
#pragma once

#include "cuda/runtime/memory.h"

typedef enum {
  GC_BUFFER_RING,   /* the slots that a client shares */
  GC_BUFFER_UPLOAD, /* a JPEG file, in pinned memory. The kinds that follow are on the card. */
  GC_BUFFER_SLOTS,  /* the card's slots, unless the ring is used in place; then the counters */
  GC_BUFFER_ARENA,
  GC_BUFFER_LAYER,  /* a source that later passes will read again */
  GC_BUFFER_RESULT, /* a whole result that is to be encoded */
  GC_BUFFER_CODEC,  /* the arena of the JPEG codec */
  GC_N_BUFFER_KINDS
} GcBufferKind;

static inline gboolean gc_buffer_is_on_card(GcBufferKind kind) {
  return kind > GC_BUFFER_UPLOAD;
}

typedef struct {
  GcBufferKind kind;
  const GcMemory *memory;
  char *data;
  size_t bytes;
  /* Of a buffer on the host: */
  int fd;
  gboolean pinned;
  char *mapped; /* its address for kernels, if it is used in place */
} GcBuffer;

typedef struct {
  const GcDevice *device;
  GQueue idle; /* the buffers that no job has, the last one given back first */
} GcPool;

/* An idle buffer of @least to @most bytes, or NULL. */
GcBuffer *gc_pool_take(GcPool *pool, GcBufferKind kind, const GcMemory *memory, size_t least,
                       size_t most);

GcBuffer *gc_pool_allocate(GcPool *pool, GcBufferKind kind, const GcMemory *memory, size_t bytes,
                           GError **error);

/* Makes *@buffer, which may be NULL, idle. No work on it may be in flight. */
void gc_pool_give(GcPool *pool, GcBuffer **buffer);

size_t gc_pool_idle_card_bytes(const GcPool *pool);

/* These free idle buffers: of one kind, beyond what an idle worker may hold, and all. */
gboolean gc_pool_free_kind(GcPool *pool, GcBufferKind kind, GError **error);
gboolean gc_pool_trim(GcPool *pool, GError **error);
gboolean gc_pool_free_all(GcPool *pool, GError **error);
