#include "cuda/jpeg/prefix-sums.cuh"

namespace {

constexpr int THREADS = 256, EACH = GcPrefixSums::GROUP / THREADS;

/* The sum of the earlier threads' @value. */
template <typename T> __device__ T add_earlier_threads(T value) {
  T *from = gc_shared<T>(), *to = from + THREADS, sum = value;

  for (unsigned step = 1; step < THREADS; step *= 2) {
    T *spare = from;

    to[threadIdx.x] = sum;
    __syncthreads();
    sum += threadIdx.x >= step ? to[threadIdx.x - step] : 0;
    from = to;
    to = spare;
  }
  return sum - value;
}

__global__ void jpeg_add_items(const GcPrefixSums a) {
  const int first = int(blockIdx.x * THREADS + threadIdx.x) * EACH;
  uint4 *mine = reinterpret_cast<uint4 *>(a.within + first);
  const uint4 low = mine[0], high = mine[1];
  const uint32_t items[EACH] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  uint32_t sums[EACH + 1] = {};

  GC_UNROLL
  for (int i = 0; i < EACH; i++)
    sums[i + 1] = sums[i] + (first + i < a.n ? items[i] : 0);

  const uint32_t start = add_earlier_threads(sums[EACH]);

  mine[0] = {start, start + sums[1], start + sums[2], start + sums[3]};
  mine[1] = {start + sums[4], start + sums[5], start + sums[6], start + sums[7]};
  if (threadIdx.x == THREADS - 1)
    a.groups[blockIdx.x] = start + sums[EACH];
}

GC_INLINE int count_groups(int n) {
  return n / GcPrefixSums::GROUP + 1;
}

__global__ void jpeg_add_groups(const GcPrefixSums a) {
  const int n = count_groups(a.n), each = (n + THREADS - 1) / THREADS;
  const int first = int(threadIdx.x) * each, end = min(first + each, n);
  uint64_t sum = 0;

  for (int i = first; i < end; i++)
    sum += a.groups[i];
  sum = add_earlier_threads(sum);
  for (int i = first; i < end; i++) {
    const uint64_t own = a.groups[i];

    a.groups[i] = sum;
    sum += own;
  }
}

} // namespace

GcPrefixSums gc_prefix_sums_new(GcRun *run, int n) {
  return {gc_scratch_array<uint32_t>(run, size_t(count_groups(n)) * GcPrefixSums::GROUP),
          gc_scratch_array<uint64_t>(run, count_groups(n)), n};
}

void gc_prefix_sums_add_up(GcRun *run, const GcPrefixSums &sums) {
  gc_launch(run, jpeg_add_items, count_groups(sums.n), THREADS, sizeof(uint32_t) * 2 * THREADS,
            sums);
  gc_launch(run, jpeg_add_groups, 1, THREADS, sizeof(uint64_t) * 2 * THREADS, sums);
}
