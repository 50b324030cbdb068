/* How a JPEG's samples lie in planes, blocks and MCUs, and what the codec's kernels share.
 *
 * A block is 8x8 samples of one channel. An MCU (minimum coded unit) is one block of each chroma
 * channel, after the blocks of luma that cover the same pixels. The scan holds MCU after MCU. Here
 * blocks are numbered channel by channel, and within a channel in the order of the scan. */
#pragma once

#include "cuda/jpeg/codec.h"
#include "cuda/parts/launch.cuh"

constexpr int GC_DCT_SIDE = 8, GC_DCT_SIZE = 64;

struct GcJpegFrame {
  GcJpegShape shape;
  int mcus_across, mcus_down, n_mcus;
  int luma_blocks, mcu_blocks; /* in an MCU */
  int n_blocks;
};

static inline GcJpegFrame gc_jpeg_frame(const GcJpegShape &shape) {
  const int across = gc_div_up(shape.width, GC_DCT_SIDE * shape.h_subsampling);
  const int down = gc_div_up(shape.height, GC_DCT_SIDE * shape.v_subsampling);
  const int luma = shape.h_subsampling * shape.v_subsampling, all = luma + shape.channels - 1;

  return {shape, across, down, across * down, luma, all, across * down * all};
}

struct GcJpegBlock {
  int channel, mcu;
  int place; /* in its MCU */
  int x, y;  /* of its first sample, in its plane */
};

GC_DEVICE int gc_jpeg_block_number(const GcJpegFrame &frame, int mcu, int place) {
  return place < frame.luma_blocks ? mcu * frame.luma_blocks + place : place * frame.n_mcus + mcu;
}

GC_DEVICE GcJpegBlock gc_jpeg_block(const GcJpegFrame &frame, int number) {
  const bool is_luma = number < frame.n_mcus * frame.luma_blocks;
  const int mcu = is_luma ? number / frame.luma_blocks : number % frame.n_mcus;
  const int place = is_luma ? number % frame.luma_blocks : number / frame.n_mcus;
  const int h = frame.shape.h_subsampling, v = frame.shape.v_subsampling;
  const int x = mcu % frame.mcus_across, y = mcu / frame.mcus_across;

  if (is_luma)
    return {0, mcu, place, GC_DCT_SIDE * (x * h + place % h), GC_DCT_SIDE * (y * v + place / h)};
  return {place - frame.luma_blocks + 1, mcu, place, GC_DCT_SIDE * x, GC_DCT_SIDE * y};
}

/* Y, Cb and Cr, each at its own size, and padded to whole MCUs. */
struct GcJpegPlanes {
  uint8_t *data[3];
  int pitch[3];

  __device__ uint8_t *at(int channel, int x, int y) const {
    return data[channel] + size_t(y) * pitch[channel] + x;
  }
};

/* Coefficient @k of the scan's zigzag order has this place in its block, row by row. */
GC_DEVICE int gc_zigzag(int k) {
  constexpr uint8_t PLACES[GC_DCT_SIZE] = {
      0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
      41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
      30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

  return PLACES[k];
}

template <typename T> static T *gc_scratch_array(GcRun *run, size_t count) {
  return static_cast<T *>(gc_run_scratch(run, count * sizeof(T)));
}

template <typename T> static T *gc_scratch_zeros(GcRun *run, size_t count) {
  T *array = gc_scratch_array<T>(run, count);

  GC_RUN_CUDA(run, cudaMemsetAsync, array, 0, count * sizeof(T), gc_cuda(run)->stream);
  return array;
}

/* For kernels with a thread for each of @n items, which gc_item() numbers. */
constexpr int GC_ITEM_THREADS = 128;

template <typename Args>
static void gc_launch_items(GcRun *run, void (*kernel)(Args), int n, size_t shared_bytes,
                            Args args) {
  gc_launch(run, kernel, gc_div_up(n, GC_ITEM_THREADS), GC_ITEM_THREADS, shared_bytes, args);
}

GC_DEVICE int gc_item() {
  return int(blockIdx.x * GC_ITEM_THREADS + threadIdx.x);
}

/* planes.cu. The planes are the run's scratch memory. */
GcJpegPlanes gc_jpeg_planes(GcRun *run, const GcJpegFrame &frame);
GcJpegPlanes gc_jpeg_split_picture(GcRun *run, const GcJpegFrame &frame, const GcView &picture);
/* Turns the picture upright from EXIF's @orientation. */
void gc_jpeg_join_planes(GcRun *run, const GcJpegShape &shape, const GcJpegPlanes &planes,
                         int orientation, const GcView &picture);
