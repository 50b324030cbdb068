/* A stand-in for the CUDA runtime, for tests only. Under it the worker's real host code and the
 * kernels' real source run without a card.
 *
 * Work that is queued on a stream runs as late as CUDA allows: when something waits for it. Memory
 * that the host may not touch is protected meanwhile. So it catches a read before synchronising, a
 * missing dependency between streams, a touch of managed memory while a kernel is in flight, a leak
 * and an oversubscription. It cannot tell how a kernel behaves with threads that really run at
 * once.
 *
 * The file that GC_STANDIN_CONTROL names is read when the process starts. Its lines are
 * `key=value`:
 *
 *   memory-mb, processors, shared-bytes, texture-side, uuid                       the card
 *   texture-alignment, pitch-alignment                                            its textures
 *   managed, concurrent, pinning, integrated, host-page-tables                    its memory
 *   driver (its version; 0 is none), devices, no-code                             why there is none
 *   cardN-KEY                        that key, where CUDA_VISIBLE_DEVICES puts card N first
 *   fail-at=N, fail-call=NAME        the Nth call fails, counted from 1 among all, or of that name
 *   fail-with=sticky|once|memory|hang|kill|stop
 *   fail-workers=N                   only in the first N processes, counted in the file NAME.count
 *   allocation-mb                    larger allocations fail, whatever is free
 *   managed-allocation-mb            the same for managed memory alone
 *   managed-percent                  what a copy to or from it costs, beside one to device memory
 *   managed-kernel-percent           the same for the kernels that follow such a copy
 *   prefetch-percent                 what a prefetch costs, beside a copy of as many bytes
 *   evicts=1, leaves-mb=N            before each question about free memory, another program has
 *                                    pushed all managed memory off the card, and left so much free
 *   managed-corrupts=BITS            flips those in each byte that is copied from it
 *   log-launches=1                   logs each kernel's address less gc_shared_memory's, and its
 *                                    blocks and shared bytes
 *   log-calls=1                      logs the name of each kind of call that is made
 *   log-uploads=1                    logs the bytes of each copy from pinned memory, and to it
 *   log=FILE                         gets a line for each violation, failure and exit, and for each
 *                                    allocation and migration of managed memory
 *
 * The check of unified memory takes seconds here, so it waits for ever unless the environment has
 * GIMP_CUDA_CHECK_SECONDS.
 */
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace standin {

/* control.cc */
long setting(const char *key, long fallback);
void log(const std::string &line);
[[noreturn]] void violation(const std::string &what);
/* Counts a call, and gives the error that it is to fail with. */
cudaError_t enter(const char *call);

/* The JPEG codec makes its calls from several threads at once. Here they take turns. */
inline std::recursive_mutex &one_call_at_a_time() {
  static auto *mutex = new std::recursive_mutex;
  return *mutex;
}

#define ENTER                                                                                      \
  std::lock_guard<std::recursive_mutex> lock(standin::one_call_at_a_time());                       \
  if (cudaError_t error = standin::enter(__func__))                                                \
  return error

/* Handles that must be given back before the process exits. */
void track(const char *kind, int change);

/* memory.cc */
enum class Kind { PAGEABLE, PINNED, MAPPED, DEVICE, MANAGED };
Kind kind_of(const void *pointer, size_t bytes);
/* Opens all memory while queued work runs, and afterwards closes what the host may not touch. */
void set_card_running(bool running);
void count_kernels_in_flight(std::thread::id launcher, int change);
void guard_download(void *pointer, size_t bytes, bool guarded);

/* copies.cc */
bool last_copy_was_managed();

/* streams.cc */
void enqueue(cudaStream_t stream, std::function<void()> work);
void synchronize(cudaStream_t stream);
void synchronize_all();
/* The card's clock, which events read, moves only by what copies, kernels and prefetches cost. */
void pass_time(double nanoseconds);

/* threads.cc */
cudaError_t launch(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                   const void *kernel, std::function<void()> thread);
/* Waits for the block's other threads, and counts those that voted true, and all. */
struct Votes {
  int yes, all;
};
Votes barrier(bool vote);
float4 fetch(cudaTextureObject_t texture, float x, float y);

} // namespace standin
