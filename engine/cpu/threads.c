#include "engine/base/error.h"
#include "engine/cpu/cpu.h"

#include <sched.h>

/* On a machine of many cores, loops with large scratch use fewer of them. */
#define MAX_SCRATCH_BYTES ((size_t)64 << 20)

typedef struct {
  GcCpuRun *run;
  GcCpuFunc func;
  const void *data;
  char *scratch;
  size_t scratch_bytes;
  int n;
  gint next_item, next_thread;
  int n_running;
  GMutex lock;
  GCond finished;
} Loop;

int gc_cpu_count_threads(void) {
  cpu_set_t allowed;

  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : (int)g_get_num_processors();
}

static void run_items(gpointer data, G_GNUC_UNUSED gpointer unused) {
  Loop *loop = data;
  char *scratch =
      loop->scratch + loop->scratch_bytes * (size_t)g_atomic_int_add(&loop->next_thread, 1);

  while (!g_atomic_int_get(&loop->run->cancelled)) {
    int item = g_atomic_int_add(&loop->next_item, 1);

    if (item >= loop->n)
      break;
    loop->func(loop->data, item, scratch);
  }
  g_mutex_lock(&loop->lock);
  if (--loop->n_running == 0)
    g_cond_signal(&loop->finished);
  g_mutex_unlock(&loop->lock);
}

void gc_cpu_stop_threads(GcCpuRun *run) {
  if (run->threads)
    g_thread_pool_free(g_steal_pointer(&run->threads), FALSE, TRUE);
}

/* The pool is exclusive, because GLib's shared threads would be started anew for each loop. */
static gboolean start_threads(GcCpuRun *run) {
  if (!run->threads)
    run->threads = g_thread_pool_new(run_items, NULL, run->n_threads - 1, TRUE, &run->run.error);
  return !run->run.error;
}

void gc_cpu_for(GcRun *run, int n, size_t scratch_bytes, GcCpuFunc func, const void *data) {
  if (run->ops->map != gc_cpu_map) {
    if (!run->error)
      gc_fail(&run->error, GC_ERROR_FAILED,
              "A filter with loops of its own needs a file in cuda/filters");
    return;
  }
  size_t used = run->used, each = gc_align(scratch_bytes, GC_ARENA_ALIGN);
  int n_threads = MIN(((GcCpuRun *)run)->n_threads, (int)MAX(MAX_SCRATCH_BYTES / MAX(each, 1), 1));

  n_threads = CLAMP(n, 1, n_threads);
  Loop loop = {.run = (GcCpuRun *)run,
               .func = func,
               .data = data,
               .scratch = gc_run_scratch(run, each * (size_t)n_threads),
               .scratch_bytes = each,
               .n = n,
               .n_running = n_threads};
  run->used = used;
  if (!gc_run_is_live(run))
    return;
  if (n_threads > 1 && !start_threads(loop.run))
    return;

  g_mutex_init(&loop.lock);
  g_cond_init(&loop.finished);
  for (int i = 1; i < n_threads; i++)
    g_thread_pool_push(loop.run->threads, &loop, NULL);
  run_items(&loop, NULL);
  g_mutex_lock(&loop.lock);
  while (loop.n_running > 0)
    g_cond_wait(&loop.finished, &loop.lock);
  g_mutex_unlock(&loop.lock);
  g_mutex_clear(&loop.lock);
  g_cond_clear(&loop.finished);
  run->ops->checkpoint(run);
}

typedef struct {
  GcRect rect;
  int w, h;
  GcCpuTileFunc func;
  const void *data;
} Tiling;

static void do_tile(const void *data, int index, void *scratch) {
  const Tiling *t = data;
  int columns = gc_div_up(t->rect.w, t->w);
  GcRect tile = {t->rect.x + index % columns * t->w, t->rect.y + index / columns * t->h, t->w,
                 t->h};

  t->func(t->data, gc_rect_intersect(tile, t->rect), scratch);
}

void gc_cpu_for_tiles(GcRun *run, GcRect rect, int w, int h, size_t scratch_bytes,
                      GcCpuTileFunc func, const void *data) {
  gc_cpu_for(run, gc_div_up(rect.w, w) * gc_div_up(rect.h, h), scratch_bytes, do_tile,
             &(Tiling){rect, w, h, func, data});
}

void gc_cpu_loop(GcRun *run, const GcLoop *loop, GcRect rect, double cost, const void *state) {
  /* A tile is worth waking a thread for, and short enough for a cancel. */
  const int items = (int)CLAMP(2e5 / cost, 1, 16384), w = CLAMP(rect.w, 1, items);

  if (rect.w > 0 && rect.h > 0)
    gc_cpu_for_tiles(run, rect, w, items / w, 0, loop->tile, state);
}

void gc_cpu_add_counts(uint64_t *counters, const uint32_t *counts, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (counts[i])
      __atomic_fetch_add(&counters[i], counts[i], __ATOMIC_RELAXED);
}
