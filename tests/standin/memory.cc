/* The stand-in's memory. What the host may not touch at the moment is really protected. */
#include "standin.h"

#include <csignal>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace standin {
namespace {

enum class Place { NOWHERE, HOST, CARD };

/* A managed block is populated when it is first used, and migrates whole. */
struct Block {
  size_t bytes;
  Kind kind;
  Place place;
  void *mapped = nullptr; /* a pinned block's other address, for the card */
};

std::map<const char *, Block> blocks;
size_t card_bytes_used;
int kernels_in_flight;
std::map<std::thread::id, int> kernels_of_thread; /* a job has a thread */
bool card_running;

const size_t page = size_t(getpagesize());

size_t card_bytes() {
  return size_t(setting("memory-mb", 4096)) << 20;
}

size_t whole_pages(size_t bytes) {
  return (bytes + page - 1) / page * page;
}

Block &block_at(const void *pointer) {
  return std::prev(blocks.upper_bound(static_cast<const char *>(pointer)))->second;
}

/* The place of whoever is running. */
Place here() {
  return card_running ? Place::CARD : Place::HOST;
}

bool may_touch_managed() {
  return card_running || kernels_in_flight == 0 || setting("concurrent", 1);
}

void protect() {
  for (const auto &[start, block] : blocks) {
    bool open = block.place == here() && (block.kind != Kind::MANAGED || may_touch_managed());

    if (block.kind != Kind::PINNED)
      mprotect(const_cast<char *>(start), block.bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
}

void migrate(Block &block, Place to, const std::string &how) {
  if (block.place != to)
    log(how + (to == Place::CARD ? " to the card: " : " to the host: ") +
        std::to_string(block.bytes));
  block.place = to;
  protect();
}

void on_fault(int, siginfo_t *info, void *) {
  Kind kind = kind_of(info->si_addr, 1);

  if (kind == Kind::MANAGED && may_touch_managed())
    return migrate(block_at(info->si_addr), here(), "faulted");
  violation(card_running                                   ? "a kernel or a copy went out of bounds"
            : kind == Kind::DEVICE || kind == Kind::MAPPED ? "the CPU touched device memory"
            : kind == Kind::MANAGED ? "the CPU touched managed memory while a kernel was in flight"
            : kind == Kind::PINNED  ? "the CPU read a download before synchronising"
                                    : "a segmentation fault");
}

/* Fresh memory holds NaNs, and a page that is always shut follows it. */
cudaError_t allocate(void **pointer, size_t bytes, Kind kind) {
  struct sigaction action = {};

  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (kind == Kind::MANAGED && card_bytes_used + bytes > card_bytes())
    violation("oversubscription of managed memory");
  if (card_bytes_used + bytes > card_bytes() ||
      bytes >> 20 >= size_t(setting("allocation-mb", 1 << 30)))
    return cudaErrorMemoryAllocation;
  *pointer =
      mmap(nullptr, whole_pages(bytes) + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(*pointer, bytes, PROT_READ | PROT_WRITE);
  memset(*pointer, 0xff, bytes);
  blocks[static_cast<char *>(*pointer)] = {bytes, kind,
                                           kind == Kind::MANAGED ? Place::NOWHERE : Place::CARD};
  card_bytes_used += bytes;
  track("allocations", 1);
  protect();
  return cudaSuccess;
}

cudaError_t release(void *pointer, bool pinned) {
  auto found = blocks.find(static_cast<char *>(pointer));

  if (found == blocks.end() || (found->second.kind == Kind::PINNED) != pinned)
    violation("released memory that was not allocated");
  synchronize_all();
  if (!pinned) {
    munmap(pointer, whole_pages(found->second.bytes) + page);
    card_bytes_used -= found->second.bytes;
  }
  if (void *mapped = found->second.mapped) {
    munmap(mapped, found->second.bytes);
    blocks.erase(static_cast<char *>(mapped));
  }
  blocks.erase(found);
  track(pinned ? "pinned ranges" : "allocations", -1);
  return cudaSuccess;
}

Block &hinted_block(const void *pointer, size_t bytes) {
  if (kind_of(pointer, bytes) != Kind::MANAGED || !setting("concurrent", 1))
    violation("a prefetch or advice that the card does not support");
  return block_at(pointer);
}

cudaError_t prefetch(const void *pointer, size_t bytes, bool to_card, cudaStream_t stream) {
  Block &block = hinted_block(pointer, bytes);

  enqueue(stream, [&block, to_card] {
    Place to = to_card ? Place::CARD : Place::HOST;

    if (block.place != to)
      pass_time(double(block.bytes) * double(setting("prefetch-percent", 0)) / 100);
    migrate(block, to, "prefetched");
  });
  return cudaSuccess;
}

/* Another program takes the card for a moment, and may keep the room that it gains. */
void evict_managed(size_t &free_bytes) {
  static size_t taken;

  for (auto &[start, block] : blocks)
    if (block.kind == Kind::MANAGED && block.place == Place::CARD) {
      migrate(block, Place::HOST, "evicted");
      if (long left = setting("leaves-mb", 0))
        taken = card_bytes() - (size_t(left) << 20);
    }
  free_bytes -= taken;
}

} // namespace

Kind kind_of(const void *pointer, size_t bytes) {
  const char *first = static_cast<const char *>(pointer);
  auto next = blocks.upper_bound(first);

  if (next == blocks.begin())
    return Kind::PAGEABLE;
  const auto &[start, block] = *std::prev(next);
  if (first >= start + block.bytes)
    return Kind::PAGEABLE;
  if (first + bytes > start + block.bytes)
    violation("a range runs over the end of its allocation");
  return block.kind;
}

void set_card_running(bool running) {
  card_running = running;
  protect();
}

void count_kernels_in_flight(std::thread::id launcher, int change) {
  kernels_of_thread[launcher] += change;
  kernels_in_flight += change;
  protect();
}

/* Another process that reads too early sees the poison. */
void guard_download(void *pointer, size_t bytes, bool guarded) {
  char *start = static_cast<char *>(pointer);
  size_t skipped = -reinterpret_cast<uintptr_t>(start) % page;

  if (guarded)
    memset(start, 0xa5, bytes);
  if (bytes > skipped)
    mprotect(start + skipped, (bytes - skipped) / page * page,
             guarded ? PROT_NONE : PROT_READ | PROT_WRITE);
}

} // namespace standin

using namespace standin;

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  ENTER;
  *free_bytes = *total_bytes = card_bytes();
  if (setting("evicts", 0))
    evict_managed(*free_bytes);
  for (const auto &[start, block] : blocks)
    if (block.kind >= Kind::DEVICE && block.place == Place::CARD)
      *free_bytes -= block.bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
  ENTER;
  return allocate(pointer, bytes, Kind::DEVICE);
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned) {
  ENTER;
  log("managed: " + std::to_string(bytes));
  if (!setting("managed", 1))
    return cudaErrorNotSupported;
  if (bytes >> 20 >= size_t(setting("managed-allocation-mb", 1 << 30)))
    return cudaErrorMemoryAllocation;
  return allocate(pointer, bytes, Kind::MANAGED);
}

cudaError_t cudaFree(void *pointer) {
  ENTER;
  return release(pointer, false);
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned) {
  ENTER;
  if (!setting("pinning", 1))
    return cudaErrorNotSupported;
  blocks[static_cast<char *>(pointer)] = {bytes, Kind::PINNED, Place::HOST};
  track("pinned ranges", 1);
  return cudaSuccess;
}

/* As on some cards, the address is not the host's. */
cudaError_t cudaHostGetDevicePointer(void **mapped, void *pointer, unsigned) {
  ENTER;
  if (kind_of(pointer, 1) != Kind::PINNED)
    return cudaErrorInvalidValue;
  Block &block = block_at(pointer);
  *mapped = block.mapped = mremap(pointer, 0, block.bytes, MREMAP_MAYMOVE);
  if (*mapped == MAP_FAILED)
    violation("the stand-in can map only shared memory twice");
  blocks[static_cast<char *>(*mapped)] = {block.bytes, Kind::MAPPED, Place::CARD};
  protect();
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer) {
  ENTER;
  return release(pointer, true);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise, cudaMemLocation) {
#else
cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise, int) {
#endif
  ENTER;
  hinted_block(pointer, bytes);
  return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, cudaMemLocation to, unsigned,
                                 cudaStream_t stream) {
  ENTER;
  return prefetch(pointer, bytes, to.type == cudaMemLocationTypeDevice, stream);
}
#else
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int to, cudaStream_t stream) {
  ENTER;
  return prefetch(pointer, bytes, to != cudaCpuDeviceId, stream);
}
#endif

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *, const cudaResourceViewDesc *) {
  ENTER;
  const auto &plane = resource->res.pitch2D;
  if (kind_of(plane.devPtr, plane.pitchInBytes * plane.height) < Kind::DEVICE ||
      reinterpret_cast<uintptr_t>(plane.devPtr) % size_t(setting("texture-alignment", 512)) ||
      plane.pitchInBytes % size_t(setting("pitch-alignment", 32)) ||
      long(std::max(plane.width, plane.height)) > setting("texture-side", 65000))
    violation("a texture over memory that cannot be one");
  *texture = reinterpret_cast<uintptr_t>(new cudaResourceDesc(*resource));
  track("textures", 1);
  return cudaSuccess;
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  ENTER;
  if (kernels_of_thread[std::this_thread::get_id()] > 0)
    violation("a texture was destroyed while a kernel was in flight");
  delete reinterpret_cast<cudaResourceDesc *>(texture); // NOLINT(performance-no-int-to-ptr)
  track("textures", -1);
  return cudaSuccess;
}

float4 standin::fetch(cudaTextureObject_t texture, float x, float y) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto &plane = reinterpret_cast<const cudaResourceDesc *>(texture)->res.pitch2D;

  if (x < 0 || y < 0 || size_t(x) >= plane.width || size_t(y) >= plane.height)
    violation("a texture fetch outside its plane");
  return static_cast<const float4 *>(
      plane.devPtr)[size_t(y) * plane.pitchInBytes / sizeof(float4) + size_t(x)];
}
