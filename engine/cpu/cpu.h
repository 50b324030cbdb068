/* What filters use on the CPU back end: parallel loops, and whole rows of pixels at a time. */
#pragma once

#include "engine/base/vectorised.h"
#include "engine/cpu/cores.h"
#include "engine/parts/loop.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

/* Floats side by side, anywhere in memory, for sums that must stay in registers. */
#define GC_CPU_LANES 8
typedef float GcLanes __attribute__((vector_size(4 * GC_CPU_LANES), aligned(4), may_alias));
typedef int32_t GcLaneBits __attribute__((vector_size(4 * GC_CPU_LANES)));

/* Picks lanes by number, from those of @a and then those of @b. */
#ifdef __clang__
#define GC_CPU_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define GC_CPU_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (GcLaneBits){__VA_ARGS__})
#endif

typedef struct {
  GcRun run;
  int n_threads;
  GThreadPool *threads; /* n_threads - 1 helpers, started by the first loop */
  gint cancelled;
} GcCpuRun;

void gc_cpu_stop_threads(GcCpuRun *run);

/* Does item @index of a loop. @scratch is this thread's own. */
typedef void (*GcCpuFunc)(const void *data, int index, void *scratch);

void gc_cpu_for(GcRun *run, int n, size_t scratch_bytes, GcCpuFunc func, const void *data);

/* Does one tile of gc_cpu_for_tiles(), which is at most @w x @h. */
typedef void (*GcCpuTileFunc)(const void *data, GcRect tile, void *scratch);

/* Callers size their tiles so that one tile's scratch memory fits a core's cache. */
void gc_cpu_for_tiles(GcRun *run, GcRect rect, int w, int h, size_t scratch_bytes,
                      GcCpuTileFunc func, const void *data);

/* Adds a thread's own counts to a stage's counters, atomically. */
void gc_cpu_add_counts(uint64_t *counters, const uint32_t *counts, size_t n);

/* Pixels converted or mapped at a time, so that the steps meet in the first-level cache. */
#define GC_CPU_CHUNK 256

void gc_cpu_apply_curve(const GcColorSpace *space, bool to_linear, const float *from, float *to,
                        size_t n);

void gc_cpu_load_samples(GcType type, const void *from, float *to, size_t n);
/* Loads colours without alpha, as linear or as perceptual values. */
void gc_cpu_load_in_space(const GcFormat *format, bool linear, const void *from, float *to,
                          size_t n);

/* @from need not be aligned. */
GC_INLINE GcVec gc_cpu_load_vec(const float *from) {
  GcVec p;

  memcpy(&p, from, sizeof p);
  return p;
}

/* @n pixels from (@x, @y) on, which may lie anywhere: gc_read() for each, but vectorised. */
void gc_cpu_read_row(const GcView *view, GcReading reading, int x, int y, int n, GcVec *row);

/* As gc_cpu_read_row(), but returns the view's own pixels if they need no conversion. */
const GcVec *gc_cpu_peek_row(const GcView *view, GcReading reading, int x, int y, int n,
                             GcVec *row);

/* gc_cpu_read_row() for a rectangle, into packed rows. */
void gc_cpu_read_rect(const GcView *view, GcReading reading, GcRect rect, GcVec *pixels);

/* Stores @n pixels with straight alpha, whose space is @linear. */
void gc_cpu_write_row(const GcView *view, bool linear, int x, int y, int n, const GcVec *row);

/* Tabulates @points, which must all be `per_channel`, for each level of an 8-bit @format. */
void gc_cpu_tabulate(const GcPoints *points, const GcFormat *format, GcByteTables *tables);

/* The CPU's versions of the shared parts. */
void gc_cpu_map(GcRun *run, const GcMapper *mapper, const GcMap *map, const void *state);
void gc_cpu_points(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                   GcRect rect);
void gc_cpu_loop(GcRun *run, const GcLoop *loop, GcRect rect, double cost, const void *state);
void gc_cpu_look_up(GcRun *run, const GcByteTables *tables, const GcView *in, const GcView *out,
                    GcRect rect);
void gc_cpu_convolve(GcRun *run, const GcConvolution *convolution, const GcView *in,
                     const GcView *out, GcRect rect);
void gc_cpu_convolve_by_fft(GcRun *run, const GcConvolution *convolution, const GcView *in,
                            const GcView *out, GcRect rect);
void gc_cpu_resample(GcRun *run, const GcResampling *resampling, const GcView *in,
                     const GcView *out, GcRect rect);
void gc_cpu_count(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                  GcRect rect, uint64_t *counters);
extern const GcNetworkOps gc_cpu_networks;
extern const GcMatrixOps gc_cpu_matrices;

G_END_DECLS
