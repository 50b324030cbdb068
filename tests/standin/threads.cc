/* Runs a kernel on the host. Each thread of a block is a coroutine, which gives way at a barrier.
 */

/* The checked longjmp refuses to change stacks, and swapcontext makes a system call each time. */
#undef _FORTIFY_SOURCE

#include "standin.h"

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <map>
#include <ucontext.h>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
alignas(16) char gc_shared_memory[256 << 10];

namespace standin {
namespace {

constexpr size_t STACK_BYTES = 128 << 10, GUARD_BYTES = 4096;
constexpr unsigned MAX_THREADS = 1024;

struct Thread {
  jmp_buf place;
  void *stack;
  bool started, waiting;
};

Thread threads[MAX_THREADS], *current;
jmp_buf scheduler;
const std::function<void()> *body;
Votes votes, counting;
std::map<const void *, size_t> shared_limits;

__attribute__((noinline)) void switch_place(jmp_buf from, jmp_buf to) {
  if (!_setjmp(from))
    _longjmp(to, 1);
}

/* A coroutine serves its thread of one block after another. */
void serve() {
  for (;;) {
    (*body)();
    current->waiting = false;
    switch_place(current->place, scheduler);
  }
}

__attribute__((noinline)) void start(Thread &thread) {
  static ucontext_t context;

  thread.started = true;
  getcontext(&context);
  thread.stack = malloc(STACK_BYTES);
  context.uc_stack = {thread.stack, 0, STACK_BYTES};
  makecontext(&context, serve, 0);
  if (!_setjmp(scheduler))
    setcontext(&context);
}

/* Threads run in opposite orders from block to block, which shows up most missing barriers. */
void run_block(bool backwards) {
  unsigned n = blockDim.x * blockDim.y;

  for (bool first = true; first || votes.all > 0; first = false) {
    counting = {0, 0};
    for (unsigned turn = 0; turn < n; turn++) {
      unsigned i = backwards ? n - 1 - turn : turn;

      current = &threads[i];
      threadIdx = {i % blockDim.x, i / blockDim.x, 0};
      if (!current->started)
        start(*current);
      else if (first || current->waiting)
        switch_place(scheduler, current->place);
    }
    votes = counting;
  }
}

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &thread) {
  const char *guard = gc_shared_memory + shared_bytes;

  gridDim = grid;
  blockDim = block;
  body = &thread;
  memset(gc_shared_memory, 0xff, shared_bytes + GUARD_BYTES);
  for (size_t i = 0; i < size_t(grid.x) * grid.y * grid.z; i++) {
    blockIdx = {unsigned(i % grid.x), unsigned(i / grid.x % grid.y), unsigned(i / grid.x / grid.y)};
    memset(gc_shared_memory, 0xff, shared_bytes);
    run_block(i % 2);
  }
  if (std::count(guard, guard + GUARD_BYTES, '\xff') != GUARD_BYTES)
    violation("a kernel wrote beyond its shared memory");
}

} // namespace

Votes barrier(bool vote) {
  counting = {counting.yes + vote, counting.all + 1};
  current->waiting = true;
  switch_place(current->place, scheduler);
  return votes;
}

cudaError_t launch(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                   const void *kernel, std::function<void()> thread) {
  std::lock_guard<std::recursive_mutex> lock(one_call_at_a_time());
  if (cudaError_t error = enter("cudaLaunchKernel"))
    return error;
  if (!grid.x || !grid.y || !grid.z || grid.y > 65535 || grid.z > 65535 ||
      block.x * block.y > MAX_THREADS ||
      shared_bytes > std::max(shared_limits[kernel], size_t(48) << 10))
    violation("a launch that no card would accept");
  if (setting("log-launches", 0))
    log("launched: " + std::to_string(intptr_t(kernel) - intptr_t(gc_shared_memory)) + " " +
        std::to_string(size_t(grid.x) * grid.y * grid.z) + " " + std::to_string(shared_bytes));
  std::thread::id launcher = std::this_thread::get_id();
  count_kernels_in_flight(launcher, 1);
  enqueue(stream, [=, thread = std::move(thread)] {
    run_grid(grid, block, shared_bytes, thread);
    /* As on a card, a launch costs far less than a band's copies. */
    pass_time(last_copy_was_managed() ? double(setting("managed-kernel-percent", 100)) : 100);
    count_kernels_in_flight(launcher, -1);
  });
  return cudaSuccess;
}

} // namespace standin

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int bytes) {
  ENTER;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
    return cudaSuccess;
  if (bytes > standin::setting("shared-bytes", 227 << 10))
    standin::violation("more shared memory than the card has");
  standin::shared_limits[kernel] = size_t(bytes);
  return cudaSuccess;
}
