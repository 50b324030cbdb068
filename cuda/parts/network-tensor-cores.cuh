/* A layer on tensor cores, from compute capability 7.5. PTX's manual has the fragments' layout. */
#pragma once

#include "cuda/parts/network-layer.cuh"

namespace layers {

GC_DEVICE uint32_t shared_address(const uint4 *at) {
  return uint32_t(__cvta_generic_to_shared(at));
}

GC_DEVICE void start_copy(uint4 *to, const uint4 *from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from));
#else
  *to = *from;
#endif
}

GC_DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

/* Four matrices of 8x8. Each lane names one of their rows. */
GC_DEVICE uint4 load_matrices(const uint4 *row) {
  uint4 m;

  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
               : "r"(shared_address(row)));
  return m;
}

/* Adds 16 cells by 16 inputs, times 16 inputs by 8 outputs. */
GC_DEVICE void multiply(float s[4], uint4 cells, uint32_t low, uint32_t high) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, "
      "{%0, %1, %2, %3}; "
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, "
      "{%0, %1, %2, %3};"
#endif
      : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
      : "r"(cells.x), "r"(cells.y), "r"(cells.z), "r"(cells.w), "r"(low), "r"(high));
}

/* Cells beyond the edge repeat the last one, and their results are not stored. */
template <int SIDE, typename S>
GC_DEVICE void start_chunk(const Args &a, Task task, int chunk, uint4 *stage) {
  const uint4 *packets = find_chunk<S>(a, chunk), *weights = task.weights + chunk * S::WEIGHTS;

  GC_UNROLL
  for (int first = 0; first < S::CELLS; first += THREADS) {
    const int i = first + int(threadIdx.x);
    const uint4 *from = packets + find_input(a, min(task.x + i % S::COLUMNS, a.w + SIDE - 2),
                                             min(task.y + i / S::COLUMNS, a.h + SIDE - 2));

    GC_UNROLL
    for (int packet = 0; packet < S::IN_PACKETS; packet++)
      if (i < S::CELLS)
        start_copy(stage + packet * S::CELLS + i, from + ptrdiff_t(packet) * a.in_plane);
  }
  GC_UNROLL
  for (int first = 0; first < S::WEIGHTS; first += THREADS)
    if (const int i = first + int(threadIdx.x); i < S::WEIGHTS)
      start_copy(stage + S::IN_PACKETS * S::CELLS + i, weights + i);
}

/* A row of cells that is loaded once serves the three taps above each other. */
template <int SIDE, typename S>
GC_DEVICE void multiply_chunk(const uint4 *stage, float sums[ROWS][S::OUT_PACKETS][4]) {
  const int lane = int(threadIdx.x) % 32, warp = int(threadIdx.x) / 32;
  const uint4 *cells = stage + lane / 16 * S::CELLS + warp * ROWS * S::COLUMNS + lane % 16;
  const uint4 *weights = stage + S::IN_PACKETS * S::CELLS + lane;

  GC_UNROLL
  for (int i = 0; i < 3; i++) {
    uint4 rows[ROWS + SIDE - 1];

    GC_UNROLL
    for (int row = 0; row < ROWS + SIDE - 1; row++)
      rows[row] = load_matrices(cells + row * S::COLUMNS + i * (SIDE == 3 ? 1 : 2 * S::CELLS));
    GC_UNROLL
    for (int line = 0; line < SIDE; line++) {
      GC_UNROLL
      for (int packet = 0; packet < S::OUT_PACKETS; packet += 2) {
        const uint4 w = load_matrices(weights + ((3 * line + i) * S::OUT_PACKETS + packet) * 16);

        GC_UNROLL
        for (int row = 0; row < ROWS; row++) {
          multiply(sums[row][packet], rows[row + line], w.x, w.y);
          multiply(sums[row][packet + 1], rows[row + line], w.z, w.w);
        }
      }
    }
  }
}

/* Calls @visit with each two sums of this thread, their packet, and their place in the tensor. */
template <typename S, typename Visit>
GC_DEVICE void for_own_sums(const Args &a, Task task, float sums[ROWS][S::OUT_PACKETS][4],
                            Visit visit) {
  const int lane = int(threadIdx.x) % 32, warp = int(threadIdx.x) / 32;

  GC_UNROLL
  for (int i = 0; i < 2 * ROWS; i++) {
    const int x = task.x + i % 2 * 8 + lane / 4, y = task.y + warp * ROWS + i / 2;
    uint32_t *cell = reinterpret_cast<uint32_t *>(find_output<S>(a, task, x, y)) + lane % 4;

    GC_UNROLL
    for (int packet = 0; packet < S::OUT_PACKETS; packet++)
      visit(&sums[i / 2][packet][i % 2 * 2], packet, cell + ptrdiff_t(4 * packet) * a.out_plane,
            x < a.w && y < a.h);
  }
}

template <int SIDE, int OUTPUTS> GC_DEVICE void convolve(const Args &a) {
  using S = Shape<SIDE, OUTPUTS>;
  const Task task = find_task<S>(a);
  const float2 *biases =
      reinterpret_cast<const float2 *>(a.biases + task.group * OUTPUTS) + threadIdx.x % 4;
  float sums[ROWS][S::OUT_PACKETS][4];

  start_chunk<SIDE, S>(a, task, 0, gc_shared<uint4>());
  for_own_sums<S>(a, task, sums, [&](float *two, int packet, const uint32_t *at, bool inside) {
    const float2 bias = __ldg(biases + 4 * packet);

    from_halves(a.adds && inside ? *at : 0, two);
    two[0] += bias.x;
    two[1] += bias.y;
  });
  for (int chunk = 0; chunk < a.chunks; chunk++) {
    finish_copies();
    if (chunk + 1 < a.chunks)
      start_chunk<SIDE, S>(a, task, chunk + 1, gc_shared<uint4>() + (chunk + 1) % 2 * S::STAGE);
    multiply_chunk<SIDE, S>(gc_shared<uint4>() + chunk % 2 * S::STAGE, sums);
  }
  const float least = a.rectifies ? 0 : -INFINITY;
  for_own_sums<S>(a, task, sums, [&](const float *two, int, uint32_t *at, bool inside) {
    if (inside)
      *at = to_halves(fmaxf(two[0], least), fmaxf(two[1], least));
  });
}

} // namespace layers
