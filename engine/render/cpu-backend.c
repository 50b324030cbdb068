#include "engine/render/cpu-backend.h"

#include "engine/base/error.h"
#include "engine/cpu/cpu.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  GcBackend backend;
  GcCpuRun cpu;
  size_t budget;

  char *memory; /* the slots, then the arena */
  size_t memory_bytes;
  uint64_t *counters;
  GcBand bands[GC_MAX_SLOTS];
  GThreadPool *runner; /* of one thread, so bands finish in order */
  GAsyncQueue *finished;
} Cpu;

static GcEntry entry(const GcFilter *filter) {
  return (GcEntry){.apply = filter->apply, .measure = filter->measure};
}

static const void *use_table(G_GNUC_UNUSED GcRun *run, const void *table,
                             G_GNUC_UNUSED size_t bytes) {
  return table;
}

static GcView fetch(G_GNUC_UNUSED GcRun *run, const GcView *picture, G_GNUC_UNUSED GcRect region) {
  return *picture;
}

typedef struct {
  const GcView *source, *result;
  unsigned kept;
  bool unchanged;
} RestoreArgs;

static void restore_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const RestoreArgs *r = data;

  for (int y = tile.y; y < tile.y + tile.h; y++)
    for (int x = tile.x; x < tile.x + tile.w; x++)
      gc_restore(r->source, r->result, x, y, r->kept, r->unchanged);
}

static void restore(GcRun *run, const GcView *source, const GcView *result, GcRect rect,
                    unsigned kept, bool unchanged) {
  gc_cpu_for_tiles(run, rect, 4096, 16, 0, restore_tile,
                   &(RestoreArgs){source, result, kept, unchanged});
}

static void checkpoint(GcRun *run) {
  if (!run->error && g_atomic_int_get(&((GcCpuRun *)run)->cancelled))
    gc_fail(&run->error, GC_ERROR_CANCELLED, _("Cancelled"));
}

static const GcOps ops = {.entry = entry,
                          .map = gc_cpu_map,
                          .points = gc_cpu_points,
                          .look_up = gc_cpu_look_up,
                          .loop = gc_cpu_loop,
                          .count = gc_cpu_count,
                          .table = use_table,
                          .fetch = fetch,
                          .convolve = gc_cpu_convolve,
                          .resample = gc_cpu_resample,
                          .restore = restore,
                          .networks = &gc_cpu_networks,
                          .matrices = &gc_cpu_matrices,
                          .checkpoint = checkpoint};

/* Pushes the band to `finished`, or the address of the run's error after a failure. */
static void run_band(gpointer band, gpointer data) {
  Cpu *self = data;
  GcRun *run = &self->cpu.run;

  gc_job_run(&self->backend.job, run, band, self->counters);
  g_atomic_int_set(&run->permille, 0);
  g_async_queue_push(self->finished, run->error ? (gpointer)&run->error : band);
}

static void release_memory(Cpu *self) {
  if (self->memory)
    munmap(self->memory, self->memory_bytes);
  self->memory = NULL;
  self->memory_bytes = 0;
}

static gboolean reserve_memory(Cpu *self, size_t bytes, GError **error) {
  if (bytes <= self->memory_bytes)
    return TRUE;
  release_memory(self);
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return gc_fail(error, GC_ERROR_MEMORY,
                   _("This recipe needs %lu MB of memory, which is not free."),
                   (unsigned long)(bytes >> 20) + 1);
  madvise(memory, bytes, MADV_HUGEPAGE);
  self->memory = memory;
  self->memory_bytes = bytes;
  return TRUE;
}

static gboolean begin(GcBackend *backend, GError **error) {
  Cpu *self = (Cpu *)backend;
  GcPlan *plan = &backend->plan;

  gc_run_clear(&self->cpu.run);
  if (!gc_plan_job(&backend->job, &self->cpu.run, TRUE, self->budget, plan, error))
    return FALSE;
  size_t slot_bytes = (size_t)plan->n_slots * plan->slot_bytes;
  if (!reserve_memory(self, slot_bytes + plan->arena_bytes, error))
    return FALSE;

  backend->slots = self->memory;
  g_free(self->counters);
  self->counters = g_malloc0(plan->counter_bytes);
  gc_run_init(&self->cpu.run, &ops, self->memory + slot_bytes, plan->arena_bytes);
  if (!self->runner)
    self->runner = g_thread_pool_new(run_band, self, 1, TRUE, error);
  return self->runner != NULL;
}

static gboolean submit(GcBackend *backend, GcRect area, int index, GError **error) {
  Cpu *self = (Cpu *)backend;
  GcBand *band = &self->bands[index % backend->plan.n_slots];

  *band = gc_plan_lay_out_band(&backend->plan, &backend->job, area, index, backend->slots);
  if (backend->packed.in.data)
    *band = (GcBand){band->rect, backend->packed.in, backend->packed.out};
  return g_thread_pool_push(self->runner, band, error);
}

static gboolean wait_for_band(GcBackend *backend, GError **error) {
  Cpu *self = (Cpu *)backend;
  GcRun *run = &self->cpu.run;
  gpointer outcome = NULL;

  while (!(outcome = g_async_queue_timeout_pop(self->finished, (guint64)GC_TICK_MS * 1000)))
    if (!backend->waiter->tick(backend->waiter, g_atomic_int_get(&run->permille) / 1000.0, error))
      return FALSE;
  if (outcome != &run->error)
    return TRUE;
  g_propagate_error(error, g_error_copy(run->error));
  return FALSE;
}

static GBytes *take_counters(GcBackend *backend, G_GNUC_UNUSED GError **error) {
  Cpu *self = (Cpu *)backend;

  return g_bytes_new_take(g_steal_pointer(&self->counters), backend->plan.counter_bytes);
}

static void free_cpu(GcBackend *backend) {
  Cpu *self = (Cpu *)backend;

  g_atomic_int_set(&self->cpu.cancelled, TRUE);
  if (self->runner)
    g_thread_pool_free(self->runner, TRUE, TRUE);
  gc_cpu_stop_threads(&self->cpu);
  release_memory(self);
  gc_run_clear(&self->cpu.run);
  g_async_queue_unref(self->finished);
  g_free(self->counters);
  g_free(self);
}

GcBackend *gc_cpu_backend_new(size_t budget) {
  Cpu *self = g_new(Cpu, 1);

  *self =
      (Cpu){.backend = {.begin = begin,
                        .submit = submit,
                        .wait = wait_for_band,
                        .take_counters = take_counters,
                        .free = free_cpu,
                        .on_host = TRUE},
            .cpu = {.run.ops = &ops, .n_threads = gc_cpu_count_threads()},
            .budget = budget ? budget : (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize() / 2,
            .finished = g_async_queue_new()};
  return &self->backend;
}
