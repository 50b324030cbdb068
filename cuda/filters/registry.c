#include "cuda/filters/registry.h"

#include "cuda/filters/maps.h"
#include "cuda/parts/parts.h"
#include "engine/filters/list.h"

/* Only a filter with its own kernels defines gc_name_cuda. For the others the address is NULL. */
#define DECLARE(name)                                                                              \
  extern const GcFilter gc_##name##_filter;                                                        \
  extern const GcEntry gc_##name##_cuda __attribute__((weak));
#define FIND(name)                                                                                 \
  if (filter == &gc_##name##_filter)                                                               \
    return &gc_##name##_cuda;

GC_EACH_FILTER(DECLARE)

static const GcEntry *find_own_entry(const GcFilter *filter) {
  GC_EACH_FILTER(FIND)
  return NULL;
}

static GcEntry entry(const GcFilter *filter) {
  const GcEntry *own = find_own_entry(filter);

  return (GcEntry){.apply = own && own->apply ? own->apply : filter->apply,
                   .measure = own && own->measure ? own->measure : filter->measure};
}

static void checkpoint(GcRun *run) {
  GcCudaRun *self = gc_cuda(run);

  if (self->pace)
    self->pace(self->pace_data, &run->error);
}

static const GcOps ops = {.entry = entry,
                          .map = gc_cuda_run_map,
                          .points = gc_cuda_points,
                          .look_up = gc_cuda_look_up,
                          .loop = gc_cuda_loop,
                          .count = gc_cuda_count,
                          .table = gc_cuda_table,
                          .fetch = gc_cuda_fetch,
                          .convolve = gc_cuda_convolve,
                          .resample = gc_cuda_resample,
                          .restore = gc_cuda_restore,
                          .networks = &gc_cuda_networks,
                          .matrices = &gc_cuda_matrices,
                          .checkpoint = checkpoint};

void gc_cuda_run_init(GcCudaRun *run, const GcDevice *device, cudaStream_t stream, void *arena,
                      size_t capacity) {
  *run = (GcCudaRun){.device = device, .stream = stream};
  gc_run_init(&run->run, &ops, arena, capacity);
}
