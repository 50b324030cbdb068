/* A layer on a card without tensor cores. A thread makes all the block's outputs for two cells. */
#pragma once

#include "cuda/parts/network-layer.cuh"

namespace layers {

constexpr int OWN_CELLS = TILE_W * TILE_H / THREADS;

/* As floats, by step, input and output. */
template <typename S, int OUTPUTS> GC_DEVICE void share_weights(const uint4 *from, float *to) {
  for (int i = gc_thread(); i < S::WEIGHTS; i += THREADS) {
    const int step = i / (2 * OUTPUTS), output = i % (2 * OUTPUTS) / 16 * PACKET + i % PACKET;
    float values[PACKET];

    from_packet(from[i], values);
    GC_UNROLL
    for (int k = 0; k < PACKET; k++)
      to[(step * 16 + (i & PACKET) + k) * OUTPUTS + output] = values[k];
  }
}

template <int SIDE, int OUTPUTS> GC_DEVICE void convolve(const Args &a) {
  using S = Shape<SIDE, OUTPUTS>;
  const Task task = find_task<S>(a);
  const int x = task.x + gc_thread() % TILE_W, y = task.y + gc_thread() / TILE_W * OWN_CELLS;
  float sums[OWN_CELLS][OUTPUTS] = {};

  for (int chunk = 0; chunk < a.chunks; chunk++) {
    __syncthreads();
    share_weights<S, OUTPUTS>(task.weights + chunk * S::WEIGHTS, gc_shared<float>());
    __syncthreads();
    for (int i = 0; i < 2 * S::STEPS && x < a.w && y < a.h; i++) {
      const int tap = SIDE == 3 ? i / 2 : 0, packet = SIDE == 3 ? i % 2 : i;
      const uint4 *plane = find_chunk<S>(a, chunk) + ptrdiff_t(packet) * a.in_plane;
      const float *weights = gc_shared<float>() + i * PACKET * OUTPUTS;
      float inputs[OWN_CELLS][PACKET];

      GC_UNROLL
      for (int cell = 0; cell < OWN_CELLS; cell++)
        from_packet(plane[find_input(a, x + tap % 3, min(y + cell, a.h - 1) + tap / 3)],
                    inputs[cell]);
      GC_UNROLL
      for (int cell = 0; cell < OWN_CELLS; cell++) {
        const float *v = inputs[cell];

        GC_UNROLL
        for (int o = 0; o < OUTPUTS; o++) {
          const float *w = weights + o;

          sums[cell][o] = sums[cell][o] + v[0] * w[0] + v[1] * w[OUTPUTS] + v[2] * w[2 * OUTPUTS] +
                          v[3] * w[3 * OUTPUTS] + v[4] * w[4 * OUTPUTS] + v[5] * w[5 * OUTPUTS] +
                          v[6] * w[6 * OUTPUTS] + v[7] * w[7 * OUTPUTS];
        }
      }
    }
  }
  GC_UNROLL
  for (int i = 0; i < OWN_CELLS * S::OUT_PACKETS; i++) {
    const int cell = i / S::OUT_PACKETS, packet = i % S::OUT_PACKETS;
    float values[PACKET] = {};

    if (x >= a.w || y + cell >= a.h)
      continue;
    uint4 *to = find_output<S>(a, task, x, y + cell) + ptrdiff_t(packet) * a.out_plane;
    if (a.adds)
      from_packet(*to, values);
    GC_UNROLL
    for (int k = 0; k < PACKET; k++) {
      const int o = packet * PACKET + k;
      const float sum = values[k] + a.biases[task.group * OUTPUTS + o] + sums[cell][o];

      values[k] = a.rectifies ? fmaxf(sum, 0) : sum;
    }
    *to = to_packet(values);
  }
}

} // namespace layers
