/* The stand-in's copies. Each reads its source as late as CUDA allows, even a pageable one. */
#include "standin.h"

#include <cstring>
#include <pthread.h>

namespace standin {
namespace {

bool was_managed;

bool is_on_stack(const void *pointer) {
  pthread_attr_t attributes;
  void *start = nullptr;
  size_t bytes = 0;

  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &start, &bytes);
  pthread_attr_destroy(&attributes);
  return pointer >= start && pointer < static_cast<char *>(start) + bytes;
}

/* A copy to pageable memory is waited for. */
void copy(void *to, const void *from, size_t bytes, bool to_card, cudaStream_t stream) {
  Kind host = kind_of(to_card ? from : to, bytes);
  bool managed = kind_of(to_card ? to : from, bytes) == Kind::MANAGED;
  long flipped = managed && !to_card ? setting("managed-corrupts", 0) : 0;

  if (to_card && is_on_stack(from))
    violation("an asynchronous copy from the stack");
  if (host == Kind::PINNED && setting("log-uploads", 0))
    log((to_card ? "uploaded: " : "downloaded: ") + std::to_string(bytes));
  if (!to_card && host == Kind::PINNED)
    guard_download(to, bytes, true);
  enqueue(stream, [=] {
    if (!to_card)
      guard_download(to, bytes, false);
    memcpy(to, from, bytes);
    was_managed = managed;
    for (size_t i = 0; flipped && i < bytes; i++)
      static_cast<unsigned char *>(to)[i] ^= flipped;
    pass_time(double(bytes) * (managed ? double(setting("managed-percent", 100)) / 100 : 1));
  });
  if (!to_card && host == Kind::PAGEABLE)
    synchronize(stream);
}

} // namespace

bool last_copy_was_managed() {
  return was_managed;
}

} // namespace standin

using namespace standin;

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream) {
  ENTER;
  bool to_card = kind_of(to, bytes) >= Kind::DEVICE,
       from_card = kind_of(from, bytes) >= Kind::DEVICE;
  if (to_card == from_card ||
      (direction != cudaMemcpyDefault && to_card != (direction == cudaMemcpyHostToDevice)))
    violation("a copy in the wrong direction");
  copy(to, from, bytes, to_card, stream);
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind direction,
                              cudaStream_t stream) {
  ENTER;
  Kind target = kind_of(to, (height - 1) * to_pitch + width);
  Kind lesser = std::min(target, kind_of(from, (height - 1) * from_pitch + width));
  if (width > std::min(to_pitch, from_pitch) || target < Kind::MAPPED)
    violation("a copy of rows that are not on the card");
  if (lesser == Kind::PAGEABLE && is_on_stack(from))
    violation("an asynchronous copy from the stack");
  if (direction != (lesser <= Kind::MAPPED ? cudaMemcpyDefault : cudaMemcpyDeviceToDevice))
    violation("a copy in the wrong direction");
  enqueue(stream, [=] {
    for (size_t y = 0; y < height; y++)
      memcpy(static_cast<char *>(to) + y * to_pitch,
             static_cast<const char *>(from) + y * from_pitch, width);
  });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t stream) {
  ENTER;
  if (kind_of(pointer, bytes) < Kind::DEVICE)
    violation("cudaMemsetAsync on host memory");
  enqueue(stream, [=] { memset(pointer, value, bytes); });
  return cudaSuccess;
}
