/* What a filter's entry points work with on either back end: scratch memory and shared parts.
 *
 * No filter states how much scratch memory it needs. The planner finds that out by a dry run, in
 * which memory is counted but not there, and no loop or kernel is started. So an entry point
 * touches pixels only through its back end, and asks for no more memory when its rectangle is
 * smaller. */
#pragma once

#include "engine/api/stage.h"

G_BEGIN_DECLS

typedef struct GcMap GcMap;
typedef struct GcPoints GcPoints;
typedef struct GcByteTables GcByteTables;
typedef struct GcConvolution GcConvolution;
typedef struct GcResampling GcResampling;
typedef struct GcNetworkOps GcNetworkOps;
typedef struct GcMatrixOps GcMatrixOps;
typedef struct GcLoop GcLoop;

typedef struct {
  GcApply apply;
  GcMeasure measure;
} GcEntry;

typedef struct {
  GcEntry (*entry)(const GcFilter *filter);
  void (*map)(GcRun *run, const GcMapper *mapper, const GcMap *map, const void *state);
  void (*points)(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                 GcRect rect);
  void (*look_up)(GcRun *run, const GcByteTables *tables, const GcView *in, const GcView *out,
                  GcRect rect);
  void (*loop)(GcRun *run, const GcLoop *loop, GcRect rect, double cost, const void *state);
  GcMeasure count; /* for a stage whose state starts with a GcCounts */
  /* Returns @table where maps and kernels can read it. @table must outlive the stage. */
  const void *(*table)(GcRun *run, const void *table, size_t bytes);
  /* Returns a view that holds @region of @picture, which is in the host's memory, where loops and
   * kernels can read it. That may take scratch memory. @picture must outlive the stage. */
  GcView (*fetch)(GcRun *run, const GcView *picture, GcRect region);
  void (*convolve)(GcRun *run, const GcConvolution *convolution, const GcView *in,
                   const GcView *out, GcRect rect);
  void (*resample)(GcRun *run, const GcResampling *resampling, const GcView *in, const GcView *out,
                   GcRect rect);
  void (*restore)(GcRun *run, const GcView *source, const GcView *result, GcRect rect,
                  unsigned kept, bool unchanged);
  const GcNetworkOps *networks;
  const GcMatrixOps *matrices;
  /* Sets the run's error if nobody waits for the result any more. */
  void (*checkpoint)(GcRun *run);
} GcOps;

struct GcRun {
  const GcOps *ops;
  bool dry;
  GError *error; /* the first one. Once it is set, the back end starts nothing more. */

  char *arena;
  size_t capacity;
  size_t used, peak; /* scratch, from the bottom. Set `used` back to release some. */
  size_t cached;     /* from the top */
  GHashTable *cached_by_key;

  int stage, n_stages;
  gint permille; /* of the present band; other threads read it */
};

/* The alignment that cudaMalloc gives, and that texture objects need. */
#define GC_ARENA_ALIGN 512

/* With a NULL @arena the run is dry. */
void gc_run_init(GcRun *run, const GcOps *ops, void *arena, size_t capacity);
void gc_run_clear(GcRun *run);

static inline bool gc_run_is_live(const GcRun *run) {
  return !run->dry && !run->error;
}

/* Memory that lasts until the entry point returns. */
void *gc_run_scratch(GcRun *run, size_t bytes);

#define gc_run_array(run, Type, n) ((Type *)gc_run_scratch(run, sizeof(Type) * (size_t)(n)))

/* Memory that lasts from band to band, and from call to call. @fresh says that this is the first
 * call with @key. */
void *gc_run_cached(GcRun *run, const void *key, size_t bytes, bool *fresh);

/* Scratch for @region of the same layer as @like, with a GcVec for each pixel. */
GcView gc_run_plane(GcRun *run, const GcView *like, GcRect region, bool linear);

/* A plane that is a layer of its own, from (0, 0). */
GcView gc_run_own_plane(GcRun *run, const GcView *like, int width, int height, bool linear);

/* For long loops: reports that @fraction of the stage is done. False if the loop should stop. */
bool gc_run_checkpoint(GcRun *run, double fraction);

/* A view over @data, or with NULL only its geometry. */
GcView gc_view_make(void *data, const GcFormat *format, GcRect region, int width, int height);

static inline size_t gc_view_bytes(const GcView *view) {
  return gc_align(view->pitch * (size_t)view->region.h, GC_ARENA_ALIGN);
}

G_END_DECLS
