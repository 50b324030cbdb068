/* Median on the card: see filters/median.h. A warp sorts a tile, and then a thread takes a column.
 */
#include "engine/filters/median.h"

#include "cuda/filters/median-small.cuh"

namespace {

constexpr int LANES = 32;
/* Tiles in flight at a time. */
constexpr size_t BATCH_BYTES = size_t(192) << 20;
constexpr size_t COUNTS_BYTES = sizeof(uint32_t) * GC_MEDIAN_BUCKETS * LANES;
/* Changes of a count that one thread makes in some tens of milliseconds. Each waits for the one
 * before, so that is about the same on any card. */
constexpr double LAUNCH_STEPS = 4e5;

struct Args {
  GcMedian median;
  GcView in, out;
  GcRect rect;
  int side, columns, first; /* of a tile, of their grid, and the batch's first channel of a tile */
  char *memory;
  size_t tile_bytes;
};

__device__ GcMedianTile find_tile(const Args &a) {
  int item = a.first + int(blockIdx.y), index = item / a.median.n_channels;
  int x = index % a.columns * a.side, y = index / a.columns * a.side;

  return gc_median_tile(
      &a.median, &a.in.format,
      {a.rect.x + x, a.rect.y + y, MIN(a.side, a.rect.w - x), MIN(a.side, a.rect.h - y)},
      item % a.median.n_channels, a.memory + blockIdx.y * a.tile_bytes);
}

__global__ void gather(const Args a) {
  const GcMedianTile tile = find_tile(a);

  for (int y = int(blockIdx.x * GC_BLOCK_H + threadIdx.y); y < tile.rect.h + 2 * a.median.radius;
       y += int(gridDim.x) * GC_BLOCK_H)
    for (int x = int(threadIdx.x); x < tile.pitch; x += GC_BLOCK_W)
      gc_median_gather(&a.median, a.in.format.type, &a.in, &tile, x, y);
}

__global__ void __launch_bounds__(LANES) sort(const Args a) {
  const GcMedianTile tile = find_tile(a);
  uint32_t *counts = gc_shared<uint32_t>(), *totals = counts + GC_MEDIAN_BUCKETS * LANES;
  int lane = int(threadIdx.x);
  uint32_t *mine = counts + lane * GC_MEDIAN_BUCKETS;

  for (int digit = 0; digit < gc_type_bytes(a.in.format.type); digit++) {
    uint32_t sum = 0;

    gc_median_sort_part(&tile, digit, false, counts, lane, LANES);
    __syncthreads();
    for (int i = 0; i < GC_MEDIAN_BUCKETS; i++)
      sum += mine[(i + lane) % GC_MEDIAN_BUCKETS];
    totals[lane] = sum;
    __syncthreads();
    sum = 0;
    for (int i = 0; i < lane; i++)
      sum += totals[i];
    gc_median_sort_offsets(mine, GC_MEDIAN_BUCKETS, sum);
    __syncthreads();
    gc_median_sort_part(&tile, digit, true, counts, lane, LANES);
    __syncthreads();
  }
  gc_median_deal(&tile, lane, LANES);
}

/* Counts of 64 bits take twice the shared memory, so their blocks have half the threads. */
template <typename Count> __global__ void __launch_bounds__(LANES) slide(const Args a) {
  constexpr int COLUMNS = LANES * sizeof(uint32_t) / sizeof(Count);
  const GcMedianTile tile = find_tile(a);
  int x = int(blockIdx.x * COLUMNS + threadIdx.x);

  if (x < tile.rect.w)
    gc_median_column(&a.median, &a.in.format, &a.out, &tile, x, gc_shared<Count>() + threadIdx.x,
                     COLUMNS, COLUMNS < LANES);
}

/* How many channels of tiles one launch should have. Shared memory limits how many blocks the card
 * runs at once, and each such wave takes as long as one thread does. */
int count_batch(const GcDevice *device, const GcMedian &m, GcType type) {
  int side = gc_median_tile_side(&m), blocks = side / (LANES >> m.wide);
  double window = 2 * m.radius + 1, samples = (side + window - 1) * (side + window - 1);
  double slide_steps = window * window + 2 * window * side, sort_steps = 0;

  if (type != GC_U8) {
    slide_steps += side * samples / GC_MEDIAN_BUCKETS;
    sort_steps = 2 * gc_type_bytes(type) * samples / LANES;
  }
  int at_once = device->n_processors * MAX(int(device->shared_bytes / (COUNTS_BYTES + 1024)), 1);
  int waves = MAX(int(LAUNCH_STEPS / MAX(slide_steps, sort_steps / blocks)), 1);
  return MAX(at_once * waves / blocks, 1);
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  GcMedian m = *static_cast<const GcMedian *>(stage->state);
  GcType type = in->format.type;

  if (type == GC_U8 && out->format.type == GC_U8 && m.radius <= small_median::MAX_RADIUS)
    return small_median::run(run, m, in, out, rect);

  int side = gc_median_tile_side(&m), columns = gc_div_up(rect.w, side), lanes = LANES >> m.wide;
  int n_items = columns * gc_div_up(rect.h, side) * m.n_channels;
  size_t tile_bytes = gc_median_tile_bytes(&m, type, MIN(side, rect.w), MIN(side, rect.h));
  size_t bytes =
      MIN(MIN(n_items, count_batch(gc_cuda(run)->device, m, type)) * tile_bytes, BATCH_BYTES);
  int most = int(MIN(bytes / tile_bytes, 65535));

  m.extent =
      static_cast<const int *>(gc_cuda_table(run, m.extent, sizeof(int) * (2 * m.radius + 1)));
  Args args = {m,         *in,     *out, rect,
               side,      columns, 0,    static_cast<char *>(gc_run_scratch(run, bytes)),
               tile_bytes};
  for (; args.first < n_items && gc_run_checkpoint(run, double(args.first) / n_items);
       args.first += most) {
    int n = MIN(most, n_items - args.first);

    gc_launch(run, gather, dim3(side / 32, n), dim3(GC_BLOCK_W, GC_BLOCK_H), 0, args);
    if (type != GC_U8)
      gc_launch(run, sort, dim3(1, n), LANES, COUNTS_BYTES + sizeof(uint32_t) * LANES, args);
    gc_launch(run, m.wide ? slide<uint64_t> : slide<uint32_t>, dim3(side / lanes, n), lanes,
              COUNTS_BYTES, args);
  }
}

} // namespace

extern "C" const GcEntry gc_median_cuda = {apply, nullptr};
