/* Lets a C++ compiler take the .cu files: CUDA's keywords and built-in functions, over threads.cc.
 * A block's threads take turns, so an atomic operation is a plain one. */
#pragma once

#include "standin.h"

#include <cstdint>

#undef __global__
#undef __device__
#undef __host__
#undef __shared__
#undef __forceinline__
#undef __launch_bounds__
#define __global__
#define __device__
#define __host__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

inline void __syncthreads() {
  standin::barrier(false);
}

inline int __syncthreads_or(int vote) {
  return standin::barrier(vote).yes > 0;
}

inline int __syncthreads_and(int vote) {
  standin::Votes votes = standin::barrier(vote);
  return votes.yes == votes.all;
}

template <typename T> T exchange(T *at, T value) {
  T old = *at;
  *at = value;
  return old;
}

template <typename T> T atomicAdd(T *at, T value) {
  return exchange(at, T(*at + value));
}

template <typename T> T atomicOr(T *at, T value) {
  return exchange(at, T(*at | value));
}

template <typename T> T atomicMax(T *at, T value) {
  return exchange(at, *at > value ? *at : value);
}

inline uint32_t __byte_perm(uint32_t a, uint32_t b, uint32_t selector) {
  uint32_t result = 0;

  for (int i = 0; i < 4; i++)
    result |= uint32_t((uint64_t(b) << 32 | a) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift) {
  return uint32_t((uint64_t(high) << 32 | low) << shift % 32 >> 32);
}

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
  return uint32_t((uint64_t(high) << 32 | low) >> shift % 32);
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) {
  return uint32_t(uint64_t(a) * b >> 32);
}

inline int __clz(int value) {
  return value ? __builtin_clz(value) : 32;
}

using std::max, std::min;

inline uint32_t __vminu2(uint32_t a, uint32_t b) {
  return std::min(a & 0xffffu, b & 0xffffu) | std::min(a & 0xffff0000u, b & 0xffff0000u);
}

inline uint32_t __vminu4(uint32_t a, uint32_t b) {
  uint32_t least = 0;
  for (uint32_t mask = 0xff; mask; mask <<= 8)
    least |= std::min(a & mask, b & mask);
  return least;
}

inline uint32_t __vmaxu2(uint32_t a, uint32_t b) {
  return a + b - __vminu2(a, b);
}

template <typename T> T tex2D(cudaTextureObject_t texture, float x, float y) {
  return standin::fetch(texture, x, y);
}

/* The overloads that cuda_runtime.h has for nvcc. */
template <typename Args>
cudaError_t cudaLaunchKernel(void (*kernel)(Args), dim3 grid, dim3 block, void **pointers,
                             size_t shared_bytes, cudaStream_t stream) {
  return standin::launch(grid, block, shared_bytes, stream, reinterpret_cast<const void *>(kernel),
                         [kernel, args = *static_cast<Args *>(pointers[0])] { kernel(args); });
}

template <typename Args>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Args), cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), attribute, value);
}

template <typename Args>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, void (*kernel)(Args)) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void *>(kernel));
}
