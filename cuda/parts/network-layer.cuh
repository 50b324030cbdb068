/* One layer of a network on the card, as a matrix product whose rows are the cells of a tile.
 *
 * A tensor is planes of packets, and a packet is a cell's eight channels in float16. A block takes
 * the sum in chunks: it copies one chunk's packets and weights into shared memory while it
 * multiplies the last. Sums are float. */
#pragma once

#include "cuda/parts/launch.cuh"
#include "engine/networks/network.h"

namespace layers {

constexpr int PACKET = 8;
/* A warp has ROWS rows of the tile. A tensor core multiplies 16 cells by 16 inputs at once. */
constexpr int WARPS = 4, ROWS = 4, THREADS = 32 * WARPS, TILE_W = 16, TILE_H = WARPS * ROWS;

struct Args {
  const uint4 *in; /* at the first tap of the first cell */
  uint4 *out;      /* at the first cell */
  const float *biases;
  const uint4 *weights; /* by phase, group of outputs, chunk, step, packet of outputs and inputs */
  int in_pitch, in_plane, out_pitch, out_plane;
  int w, h; /* the cells of the output, or for GC_LAYER_UP of the input */
  int in_packets, out_groups, chunks;
  GcLayerKind kind;
  bool rectifies, adds;
};

/* A chunk is nine taps of 16 inputs, or else one tap of 48. A step is 16 inputs at one tap. */
template <int SIDE, int OUTPUTS> struct Shape {
  static constexpr int IN_PACKETS = SIDE == 3 ? 2 : 6, STEPS = SIDE == 3 ? 9 : 3;
  static constexpr int OUT_PACKETS = OUTPUTS / PACKET;
  static constexpr int COLUMNS = TILE_W + SIDE - 1, CELLS = COLUMNS * (TILE_H + SIDE - 1);
  static constexpr int WEIGHTS = STEPS * OUTPUTS * 2;
  static constexpr int STAGE = IN_PACKETS * CELLS + WEIGHTS;
  static constexpr size_t SHARED_BYTES = 2 * sizeof(uint4) * STAGE;
};

/* What one block does. Blocks that read the same cells are neighbours in the grid. */
struct Task {
  int x, y, group, phase;
  const uint4 *weights;
};

template <typename S> GC_DEVICE Task find_task(const Args &a) {
  const int kinds = a.out_groups * (a.kind == GC_LAYER_UP ? 4 : 1), kind = int(blockIdx.x) % kinds;

  return {int(blockIdx.x) / kinds * TILE_W, int(blockIdx.y) * TILE_H, kind % a.out_groups,
          kind / a.out_groups, a.weights + ptrdiff_t(kind) * a.chunks * S::WEIGHTS};
}

/* Where a chunk's packets start. The chunks of GC_LAYER_DOWN go through its four taps. */
template <typename S> GC_DEVICE const uint4 *find_chunk(const Args &a, int chunk) {
  const int packet = chunk * S::IN_PACKETS, tap = packet / a.in_packets;

  return a.in + (ptrdiff_t(packet % a.in_packets) * a.in_plane + tap / 2 * a.in_pitch + tap % 2);
}

GC_DEVICE int find_input(const Args &a, int x, int y) {
  return (y * a.in_pitch + x) * (a.kind == GC_LAYER_DOWN ? 2 : 1);
}

template <typename S> GC_DEVICE uint4 *find_output(const Args &a, Task task, int x, int y) {
  const int cell = (y * a.out_pitch + x) * (a.kind == GC_LAYER_UP ? 2 : 1);

  return a.out + (ptrdiff_t(task.group) * S::OUT_PACKETS * a.out_plane + cell +
                  task.phase / 2 * a.out_pitch + task.phase % 2);
}

GC_DEVICE uint32_t to_halves(float low, float high) {
  uint32_t both;

#ifdef __CUDA_ARCH__
  asm("{.reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}"
      : "=r"(both)
      : "f"(low), "f"(high));
#else
  both = gc_float_to_half(low) | uint32_t(gc_float_to_half(high)) << 16;
#endif
  return both;
}

GC_DEVICE void from_halves(uint32_t both, float to[2]) {
#ifdef __CUDA_ARCH__
  asm("{.reg .b16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h;}"
      : "=f"(to[0]), "=f"(to[1])
      : "r"(both));
#else
  to[0] = gc_half_to_float(both & 0xffff);
  to[1] = gc_half_to_float(both >> 16);
#endif
}

GC_DEVICE uint4 to_packet(const float v[PACKET]) {
  return {to_halves(v[0], v[1]), to_halves(v[2], v[3]), to_halves(v[4], v[5]),
          to_halves(v[6], v[7])};
}

GC_DEVICE void from_packet(uint4 packet, float v[PACKET]) {
  from_halves(packet.x, v);
  from_halves(packet.y, v + 2);
  from_halves(packet.z, v + 4);
  from_halves(packet.w, v + 6);
}

} // namespace layers
