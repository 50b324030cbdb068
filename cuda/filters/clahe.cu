/* CLAHE. A block counts into private bins for the tile that its cell starts in. */
#include "cuda/parts/access.cuh"
#include "engine/filters/tone/clahe.h"

namespace {

constexpr int CELL = 64;
static_assert(GC_BLOCK_W * GC_BLOCK_H == GC_CLAHE_BINS, "a thread for each bin");

struct Args {
  GcClahe clahe;
  GcView in;
  GcRect rect;
  uint64_t *counters;
};

__global__ void count(const Args a) {
  const GcClahe &c = a.clahe;
  uint32_t *counts = gc_shared<uint32_t>(), votes[2];
  int left = a.rect.x + int(blockIdx.x) * CELL, top = a.rect.y + gc_block_row() * CELL;
  auto tile_at = [&](int x, int y) {
    return gc_clahe_tile(y, c.tiles_y, c.height) * c.tiles_x + gc_clahe_tile(x, c.tiles_x, c.width);
  };

  counts[gc_thread()] = 0;
  __syncthreads();
  for (int y = top + int(threadIdx.y); y < MIN(top + CELL, a.rect.y + a.rect.h); y += GC_BLOCK_H) {
    for (int x = left + int(threadIdx.x); x < MIN(left + CELL, a.rect.x + a.rect.w);
         x += GC_BLOCK_W) {
      int bin = gc_clahe_vote(&c, gc_get<GC_ANY>(a.in, false, x, y), votes), tile = tile_at(x, y);

      GC_UNROLL
      for (int i = 0; i < 2; i++) {
        if (tile == tile_at(left, top))
          atomicAdd(counts + bin + i, votes[i]);
        else
          gc_count(a.counters + tile * GC_CLAHE_BINS + bin + i, votes[i]);
      }
    }
  }
  __syncthreads();
  if (counts[gc_thread()])
    gc_count(a.counters + tile_at(left, top) * GC_CLAHE_BINS + gc_thread(), counts[gc_thread()]);
}

void measure(GcRun *run, const GcStage *stage, const GcView *in, const GcView *, GcRect rect,
             uint64_t *counters) {
  gc_launch(run, count, gc_grid(rect, CELL, CELL), dim3(GC_BLOCK_W, GC_BLOCK_H),
            sizeof(uint32_t) * GC_CLAHE_BINS,
            {*static_cast<const GcClahe *>(stage->state), *in, rect, counters});
}

} // namespace

extern "C" const GcEntry gc_clahe_cuda = {nullptr, measure};
