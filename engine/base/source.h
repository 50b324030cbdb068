/* The engine's callbacks for input, output and progress. They run on the thread that called the
 * engine. If a read or a write fails, the call ends with its error. */
#pragma once

#include "engine/base/format.h"
#include "engine/base/geometry.h"

G_BEGIN_DECLS

typedef struct GcSource GcSource;

/* Pictures of one format that are measured together, as the slices of a microscope's stack are. A
 * step that depends on the whole picture then treats them all alike. */
typedef struct GcStack GcStack;
struct GcStack {
  int n_slices;
  /* The slices are asked for in order, from 0, and each is done with before the next. */
  GcSource *(*open_slice)(GcStack *stack, int index, GError **error);
  GPtrArray *measurements; /* filled by the engine; starts as NULL; the stack's owner unrefs it */
};

struct GcSource {
  GcFormat format;
  int width, height;
  GcRect selection; /* the selection's bounds within the layer; the whole layer if there is none */
  /* Whole-image measurements are kept for as long as this stays the same. Whoever changes the
   * pixels, the selection, the size or the format calls gc_source_changed(). */
  guint64 generation;
  GcStack *stack; /* the stack that this source is a slice of, or NULL */

  /* Copies @rect, in the layer's own format, to rows that lie @pitch bytes apart. */
  gboolean (*read)(GcSource *source, GcRect rect, void *pixels, size_t pitch, GError **error);
  /* The same for the selection's strength, one float a pixel. NULL if there is no selection. */
  gboolean (*read_mask)(GcSource *source, GcRect rect, void *pixels, size_t pitch, GError **error);

  /* For a source of tiles; else NULL. As read(), but the rows from @split_y down go to @rest. So a
   * tile that two bands share is fetched once, and copied to both while it is in the cache. */
  gboolean (*read_split)(GcSource *source, GcRect rect, void *pixels, size_t pitch, int split_y,
                         void *rest, GError **error);

  /* For a source in memory, the rows of `area` without gaps; else NULL. The CPU reads them there.
   * Between two renders, both may be changed to hold just what the next one needs. */
  const void *packed;
  GcRect area;

  /* How many pixels a band should have, for a source that is best read in large parts; else 0. */
  int band_pixels;

  /* The card has the pixels (see gc_engine_decode()), so read() is only a fall-back. */
  gboolean on_card;

  /* Hints, which may be NULL. From the next read on, rows from @y down will be read again, and are
   * worth holding in up to @bytes of memory. */
  void (*hold)(GcSource *source, int y, size_t bytes);
  /* Called when idle, to fetch and hold a little more of @rect. FALSE when nothing is left. */
  gboolean (*prefetch)(GcSource *source, GcRect rect);
};

/* A generation that no source in this process has had. */
guint64 gc_generation_new(void);

/* Gives @source a new generation. A new source needs one too. */
void gc_source_changed(GcSource *source);

typedef struct GcSink GcSink;
struct GcSink {
  /* Takes results in the format that gc_recipe_result_format() gives, which is mostly the source's.
   * After a fault a rectangle may be written again. */
  gboolean (*write)(GcSink *sink, GcRect rect, const void *pixels, size_t pitch, GError **error);

  /* For a sink in memory, the rows of its area without gaps; else NULL. The CPU writes there. */
  void *packed;
  GcRect area;
};

typedef struct {
  /* Called at least every 100 ms or so, with 0..1. Returning FALSE cancels the job. */
  gboolean (*report)(double fraction, gpointer data);
  gpointer data;
} GcProgress;

typedef struct {
  GcSink sink;
  size_t pixel_bytes;
} GcMemorySink;

/* A source and a sink over packed rows. */
void gc_memory_source_init(GcSource *source, const GcFormat *format, int width, int height,
                           const void *pixels);
void gc_memory_sink_init(GcMemorySink *sink, const GcFormat *format, GcRect area, void *pixels);

void gc_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                  int rows);

G_END_DECLS
