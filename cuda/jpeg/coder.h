/* A coder has what one file needs on its way through nvJPEG. A few serve all the worker's clients,
 * since each takes long to make and holds a picture's worth of the card. */
#pragma once

#include "cuda/jpeg/library.h"

/* The first member of each decoder and encoder. */
typedef struct {
  GcCudaRun run; /* with a stream and an arena of its own */
  char *arena;
  size_t arena_bytes;
  nvjpegJpegStream_t parsed;
} GcCoder;

typedef struct {
  int most;
  size_t coder_bytes;
  /* These handle the other members, which start as zeros. `close` may get a half-made coder. */
  gboolean (*open)(GcCoder *coder, GError **error);
  void (*close)(GcCoder *coder);

  GMutex lock;
  GCond changed;
  GQueue idle;
  int n_taken;
} GcCoders;

enum { GC_JPEG_MOST_DECODERS = 16 };

extern GcCoders gc_jpeg_decoders, gc_jpeg_encoders;

/* Waits for a free coder, and calls @work twice: in a dry run, which finds the arena's size, and
 * for real. @work leaves any error in the run. */
typedef void (*GcCoderWork)(GcCoder *coder, gpointer data);
gboolean gc_coders_run(GcCoders *coders, const GcDevice *device, GcCoderWork work, gpointer data,
                       GError **error);

void gc_coders_close(GcCoders *coders);

/* Makes a call of nvJPEG unless the run is dry or has failed. */
#define GC_RUN_NVJPEG(run, name, ...)                                                              \
  do {                                                                                             \
    if (gc_run_is_live(run))                                                                       \
      GC_NVJPEG(&(run)->error, name, __VA_ARGS__);                                                 \
  } while (0)
