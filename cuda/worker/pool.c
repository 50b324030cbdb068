#include "cuda/worker/pool.h"

#include "engine/base/error.h"
#include "engine/base/geometry.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

/* What an idle worker may hold, so that other programs can have the rest. */
#define KEPT_RING_BYTES ((size_t)192 << 20)
#define KEPT_CARD_BYTES ((size_t)512 << 20)

GcBuffer *gc_pool_take(GcPool *pool, GcBufferKind kind, const GcMemory *memory, size_t least,
                       size_t most) {
  GcBuffer *best = NULL;

  for (GList *link = pool->idle.head; link; link = link->next) {
    GcBuffer *buffer = link->data;
    gboolean fits = buffer->kind == kind && buffer->memory == memory && buffer->bytes >= least &&
                    buffer->bytes <= most;

    if (fits && (!best || buffer->bytes < best->bytes))
      best = buffer;
  }
  g_queue_remove(&pool->idle, best);
  return best;
}

/* A memfd has no name to leave behind. Its size is sealed, so a peer cannot pull pages away. */
static gboolean allocate_ring(GcBuffer *ring, GError **error) {
  int fd = memfd_create("gimp-cuda-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  void *data = MAP_FAILED;

  if (fd >= 0 && fallocate(fd, 0, 0, (off_t)ring->bytes) == 0 &&
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
    data = mmap(NULL, ring->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
  if (data == MAP_FAILED) {
    if (fd >= 0)
      close(fd);
    return gc_fail(error, GC_ERROR_MEMORY, _("out of memory"));
  }
  ring->fd = fd;
  ring->data = data;
  return TRUE;
}

/* Huge pages are the quickest to pin and to fill. */
static gboolean allocate_upload(GcBuffer *upload, GError **error) {
  void *data =
      mmap(NULL, upload->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (data == MAP_FAILED)
    return gc_fail(error, GC_ERROR_MEMORY, _("out of memory"));
  madvise(data, upload->bytes, MADV_HUGEPAGE);
  upload->data = data;
  return TRUE;
}

static gboolean free_on_host(GcBuffer *buffer, GError **error) {
  if (buffer->pinned && !GC_CUDA(error, cudaHostUnregister, buffer->data))
    return FALSE;
  munmap(buffer->data, buffer->bytes);
  if (buffer->fd >= 0)
    close(buffer->fd);
  return TRUE;
}

/* Pinning maps a ring for the card, so this fails if the ring is not pinned. */
static gboolean find_ring_on_card(GcBuffer *ring, GError **error) {
  if (GC_CUDA(error, cudaHostGetDevicePointer, (void **)&ring->mapped, ring->data, 0))
    return TRUE;
  free_on_host(ring, NULL);
  return FALSE;
}

GcBuffer *gc_pool_allocate(GcPool *pool, GcBufferKind kind, const GcMemory *memory, size_t bytes,
                           GError **error) {
  GcBuffer buffer = {.kind = kind, .memory = memory, .bytes = bytes, .fd = -1};

  if (!gc_buffer_is_on_card(kind)) {
    buffer.bytes = gc_align(bytes, (size_t)1 << 20);
    if (!(kind == GC_BUFFER_RING ? allocate_ring : allocate_upload)(&buffer, error))
      return NULL;
    /* Where pinning is refused, as it can be under WSL, copies are slower but still right. */
    buffer.pinned =
        GC_CUDA(NULL, cudaHostRegister, buffer.data, buffer.bytes, cudaHostRegisterDefault);
    if (kind == GC_BUFFER_RING && memory->in_place && !find_ring_on_card(&buffer, error))
      return NULL;
  } else if (!memory->allocate(pool->device, (void **)&buffer.data, bytes, error)) {
    return NULL;
  }
  return g_memdup2(&buffer, sizeof buffer);
}

void gc_pool_give(GcPool *pool, GcBuffer **buffer) {
  if (*buffer)
    g_queue_push_head(&pool->idle, g_steal_pointer(buffer));
}

size_t gc_pool_idle_card_bytes(const GcPool *pool) {
  size_t bytes = 0;

  for (const GList *link = pool->idle.head; link; link = link->next) {
    const GcBuffer *buffer = link->data;

    bytes += gc_buffer_is_on_card(buffer->kind) ? buffer->bytes : 0;
  }
  return bytes;
}

static gboolean free_buffer(GcPool *pool, GList *link, GError **error) {
  g_autofree GcBuffer *buffer = link->data;

  g_queue_delete_link(&pool->idle, link);
  if (gc_buffer_is_on_card(buffer->kind))
    return GC_CUDA(error, cudaFree, buffer->data);
  return free_on_host(buffer, error);
}

gboolean gc_pool_free_kind(GcPool *pool, GcBufferKind kind, GError **error) {
  for (GList *link = pool->idle.head, *next; link; link = next) {
    next = link->next;
    if (((GcBuffer *)link->data)->kind == kind && !free_buffer(pool, link, error))
      return FALSE;
  }
  return TRUE;
}

gboolean gc_pool_trim(GcPool *pool, GError **error) {
  size_t ring_quota = KEPT_RING_BYTES, card_quota = KEPT_CARD_BYTES;

  for (GList *link = pool->idle.head, *next; link; link = next) {
    const GcBuffer *buffer = link->data;
    size_t *quota = gc_buffer_is_on_card(buffer->kind) ? &card_quota : &ring_quota;

    next = link->next;
    if (buffer->bytes <= *quota)
      *quota -= buffer->bytes;
    else if (!free_buffer(pool, link, error))
      return FALSE;
  }
  return TRUE;
}

gboolean gc_pool_free_all(GcPool *pool, GError **error) {
  while (pool->idle.head)
    if (!free_buffer(pool, pool->idle.head, error))
      return FALSE;
  return TRUE;
}
