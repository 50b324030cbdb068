/* The card's version of every loop that the filters' headers declare. */
#include "generated/loops.h"

#include "cuda/filters/maps.h"
#include "cuda/parts/launch.cuh"
#include "engine/base/error.h"

namespace {

template <typename State> struct Looping {
  State state;
  GcRect rect;
};

template <typename State, void (*item)(const State *, int, int)>
__global__ void __launch_bounds__(GC_BLOCK_W *GC_BLOCK_H) run_items(const Looping<State> l) {
  int x, y;

  if (gc_find_pixel(l.rect, x, y))
    item(&l.state, x, y);
}

template <typename State, void (*item)(const State *, int, int)>
void launch(GcRun *run, GcRect rect, double cost, const void *state) {
  gc_for_slices_if_costly(run, rect, cost, [&](GcRect slice) {
    gc_launch_pixels(run, run_items<State, item>, slice,
                     {*static_cast<const State *>(state), slice});
  });
}

} // namespace

#define RUN(item, State)                                                                           \
  if (loop == &item##_loop)                                                                        \
    return launch<State, item>(run, rect, cost, state);

void gc_cuda_loop(GcRun *run, const GcLoop *loop, GcRect rect, double cost, const void *state) {
  if (rect.w <= 0 || rect.h <= 0)
    return;
  GC_EACH_LOOP(RUN)
  gc_fail(&run->error, GC_ERROR_FAILED, "A filter's loop was not declared with GC_LOOP");
}
