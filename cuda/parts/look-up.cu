/* Takes 8-bit samples through a table for each channel, 16 bytes a thread. */
#include "cuda/parts/access.cuh"
#include "engine/parts/points.h"

namespace {

constexpr int THREADS = 256, ROWS = 4;

struct Args {
  uint32_t tables[sizeof(GcByteTables) / 4];
  const char *in;
  char *out;
  size_t in_pitch, out_pitch;
  int bytes, rows;
};

template <int CHANNELS>
__device__ __forceinline__ uint32_t look_up_word(const uint8_t *const (&tables)[CHANNELS],
                                                 uint32_t word, int first) {
  uint32_t result = 0;

  GC_UNROLL
  for (int i = 0; i < 4; i++)
    result |= uint32_t(tables[(first + i) % CHANNELS][word >> 8 * i & 255]) << 8 * i;
  return result;
}

template <int CHANNELS> __global__ void look_up(const Args a) {
  const int at = 16 * int(blockIdx.x * THREADS + threadIdx.x), top = gc_block_row() * ROWS;
  const int count = MIN(a.bytes - at, 16), rows = MIN(a.rows - top, ROWS);
  const uint8_t *tables[CHANNELS];
  const char *from = a.in + top * a.in_pitch + at;
  char *to = a.out + top * a.out_pitch + at;
  const bool whole = count == 16 && rows == ROWS && (uintptr_t(from) | uintptr_t(to)) % 16 == 0;
  uint4 words[ROWS] = {};

  GC_UNROLL
  for (int y = 0; whole && y < ROWS; y++)
    words[y] = *reinterpret_cast<const uint4 *>(from + y * a.in_pitch);
  gc_shared<uint32_t>()[threadIdx.x] = a.tables[threadIdx.x];
  __syncthreads();
  if (!whole) {
    for (int y = 0; y < rows; y++)
      for (int i = 0; i < count; i++)
        to[y * a.out_pitch + i] =
            gc_shared<char>()[(at + i) % CHANNELS * 256 + uint8_t(from[y * a.in_pitch + i])];
    return;
  }
  GC_UNROLL
  for (int c = 0; c < CHANNELS; c++)
    tables[c] = gc_shared<uint8_t>() + (at + c) % CHANNELS * 256;
  GC_UNROLL
  for (int y = 0; y < ROWS; y++)
    *reinterpret_cast<uint4 *>(to + y * a.out_pitch) = {
        look_up_word(tables, words[y].x, 0), look_up_word(tables, words[y].y, 4),
        look_up_word(tables, words[y].z, 8), look_up_word(tables, words[y].w, 12)};
}

} // namespace

void gc_cuda_look_up(GcRun *run, const GcByteTables *tables, const GcView *in, const GcView *out,
                     GcRect rect) {
  static void (*const kernels[])(Args) = {look_up<1>, look_up<2>, look_up<3>, look_up<4>};
  Args args = {{},
               gc_view_at(in, rect.x, rect.y),
               gc_view_at(out, rect.x, rect.y),
               in->pitch,
               out->pitch,
               rect.w * in->format.channels,
               rect.h};

  static_assert(sizeof args.tables == 4 * THREADS, "a thread copies one word");
  memcpy(args.tables, tables, sizeof args.tables);
  gc_launch(run, kernels[in->format.channels - 1],
            gc_grid({0, 0, args.bytes, args.rows}, 16 * THREADS, ROWS), THREADS, sizeof args.tables,
            args);
}
