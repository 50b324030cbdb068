/* Launching kernels. Each takes one structure, and runs on a 2D grid of blocks over a rectangle. */
#pragma once

#include "cuda/parts/parts.h"

#define GC_DEVICE static __device__ __forceinline__
#define GC_UNROLL _Pragma("unroll")

/* The block's shared memory, whose size the launch gives. */
extern __shared__ __align__(16) char gc_shared_memory[];

template <typename T> GC_DEVICE T *gc_shared() {
  return reinterpret_cast<T *>(gc_shared_memory);
}

/* CUDA's limit for a block, unless its kernel opts in to more. */
constexpr size_t GC_PLAIN_SHARED_BYTES = 48 << 10;

/* A grid has at most 65535 rows of blocks, so a taller one continues in z. Kernels check their
 * bounds, which takes care of the blocks that this adds. */
static inline dim3 gc_grid(int columns, int rows) {
  int layers = gc_div_up(rows, 65535);

  return dim3(columns, gc_div_up(rows, layers), layers);
}

static inline dim3 gc_grid(GcRect rect, int tile_w, int tile_h) {
  return gc_grid(gc_div_up(rect.w, tile_w), gc_div_up(rect.h, tile_h));
}

GC_DEVICE int gc_block_row() {
  return int(blockIdx.z * gridDim.y + blockIdx.y);
}

GC_DEVICE int gc_thread() {
  return int(threadIdx.y * blockDim.x + threadIdx.x);
}

template <typename Args>
static void gc_launch(GcRun *run, void (*kernel)(Args), dim3 grid, dim3 block, size_t shared_bytes,
                      Args args) {
  void *pointers[] = {&args};

  if (shared_bytes > GC_PLAIN_SHARED_BYTES)
    GC_RUN_CUDA(run, cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                int(shared_bytes));
  if (gc_cuda(run)->device->shared_percent)
    GC_RUN_CUDA(run, cudaFuncSetAttribute, kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                gc_cuda(run)->device->shared_percent);
  GC_RUN_CUDA(run, cudaLaunchKernel, kernel, grid, block, pointers, shared_bytes,
              gc_cuda(run)->stream);
}

/* For kernels with a thread for each pixel of `rect`. */
constexpr int GC_BLOCK_W = 32, GC_BLOCK_H = 8;

template <typename Args>
static void gc_launch_pixels(GcRun *run, void (*kernel)(Args), GcRect rect, Args args) {
  gc_launch(run, kernel, gc_grid(rect, GC_BLOCK_W, GC_BLOCK_H), dim3(GC_BLOCK_W, GC_BLOCK_H), 0,
            args);
}

/* False for a thread beyond the rectangle. */
GC_DEVICE bool gc_find_pixel(GcRect rect, int &x, int &y) {
  x = rect.x + int(blockIdx.x * GC_BLOCK_W + threadIdx.x);
  y = rect.y + gc_block_row() * GC_BLOCK_H + int(threadIdx.y);
  return x < rect.x + rect.w && y < rect.y + rect.h;
}

/* How many pixels one launch should have, for a kernel of @cost instructions a pixel. They take
 * some tens of milliseconds on any card: far below a desktop's watchdog, and a cancel is soon
 * noticed. */
static inline double gc_slice_pixels(GcRun *run, double cost) {
  return 2e9 * gc_cuda(run)->device->n_processors / cost;
}

/* Calls @launch on such slices of @rect, with a checkpoint before each. */
template <typename Launch>
static void gc_for_slices(GcRun *run, GcRect rect, double cost, Launch launch) {
  constexpr int UNIT = 32;
  double pixels = gc_slice_pixels(run, cost);
  int w = int(CLAMP(pixels / UNIT, UNIT, rect.w + UNIT)) / UNIT * UNIT;
  int h = int(CLAMP(pixels / w, UNIT, rect.h + UNIT)) / UNIT * UNIT;

  for (int y = 0; y < rect.h; y += h) {
    for (int x = 0; x < rect.w; x += w) {
      if (!gc_run_checkpoint(run, double(y) / rect.h) || run->dry)
        return;
      launch(gc_rect_intersect({rect.x + x, rect.y + y, w, h}, rect));
    }
  }
}

/* gc_for_slices() for a kernel that is mostly cheap. A single slice costs no checkpoint. */
template <typename Launch>
static void gc_for_slices_if_costly(GcRun *run, GcRect rect, double cost, Launch launch) {
  if (double(rect.w) * rect.h <= gc_slice_pixels(run, cost))
    launch(rect);
  else
    gc_for_slices(run, rect, cost, launch);
}

/* Starts to bring memory into the cache, without a register to wait for it. */
GC_DEVICE void gc_prefetch([[maybe_unused]] const void *at) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
#endif
}

GC_DEVICE void gc_count(uint64_t *counter, uint64_t amount) {
  atomicAdd(reinterpret_cast<unsigned long long *>(counter),
            static_cast<unsigned long long>(amount));
}
