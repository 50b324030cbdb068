#include "cuda/jpeg/coder.h"

#include "engine/base/error.h"

static void free_coder(const GcCoders *coders, GcCoder *coder) {
  coders->close(coder);
  if (coder->parsed)
    gc_nvjpeg.JpegStreamDestroy(coder->parsed);
  if (coder->arena)
    GC_CUDA(NULL, cudaFree, coder->arena);
  if (coder->run.stream)
    GC_CUDA(NULL, cudaStreamDestroy, coder->run.stream);
  g_free(coder);
}

static GcCoder *acquire(GcCoders *coders) {
  g_mutex_lock(&coders->lock);
  while (coders->n_taken == coders->most)
    g_cond_wait(&coders->changed, &coders->lock);
  coders->n_taken++;
  GcCoder *coder = g_queue_pop_head(&coders->idle);
  g_mutex_unlock(&coders->lock);
  return coder ? coder : g_malloc0(coders->coder_bytes);
}

/* @coder is NULL if it was freed. */
static void release(GcCoders *coders, GcCoder *coder) {
  g_mutex_lock(&coders->lock);
  if (coder)
    g_queue_push_head(&coders->idle, coder);
  coders->n_taken--;
  g_cond_signal(&coders->changed);
  g_mutex_unlock(&coders->lock);
}

static gboolean open_coder(const GcCoders *coders, GcCoder *coder, GError **error) {
  if (coder->run.stream)
    return TRUE;
  return GC_CUDA(error, cudaStreamCreateWithPriority, &coder->run.stream, cudaStreamNonBlocking,
                 0) &&
         GC_NVJPEG(error, JpegStreamCreate, gc_nvjpeg.handle, &coder->parsed) &&
         coders->open(coder, error);
}

/* Adds a quarter, as the next file is often a little larger. */
static gboolean grow_arena(GcCoder *coder, size_t bytes, GError **error) {
  if (bytes <= coder->arena_bytes)
    return TRUE;
  if (coder->arena && !GC_CUDA(error, cudaFree, g_steal_pointer(&coder->arena)))
    return FALSE;
  coder->arena_bytes = bytes + bytes / 4;
  return GC_CUDA(error, cudaMalloc, (void **)&coder->arena, coder->arena_bytes);
}

static gboolean run_work(GcCoder *coder, GcCoderWork work, gpointer data, GError **error) {
  GcRun *run = &coder->run.run;

  gc_run_init(run, NULL, NULL, 0);
  work(coder, data);
  size_t bytes = run->peak + GC_ARENA_ALIGN;
  gc_run_clear(run);
  if (!grow_arena(coder, bytes, error))
    return FALSE;

  gc_run_init(run, NULL, coder->arena, coder->arena_bytes);
  work(coder, data);
  g_autoptr(GError) cause = g_steal_pointer(&run->error);
  gc_run_clear(run);
  /* This also tells whether nvJPEG's failure was that of the whole context. */
  if (!GC_CUDA(error, cudaStreamSynchronize, coder->run.stream))
    return FALSE;
  return cause ? gc_fail(error, cause->code, "%s", cause->message) : TRUE;
}

gboolean gc_coders_run(GcCoders *coders, const GcDevice *device, GcCoderWork work, gpointer data,
                       GError **error) {
  if (!gc_nvjpeg_load(error))
    return FALSE;

  GcCoder *coder = acquire(coders);
  coder->run.device = device;
  gboolean done = open_coder(coders, coder, error) && run_work(coder, work, data, error);

  /* A failure may leave nvJPEG's state unfit for the next file. */
  if (!done)
    free_coder(coders, g_steal_pointer(&coder));
  release(coders, coder);
  return done;
}

void gc_coders_close(GcCoders *coders) {
  for (GcCoder *coder; (coder = g_queue_pop_head(&coders->idle));)
    free_coder(coders, coder);
}
