#include "cuda/filters/denoise-counts.h"

#include "cuda/parts/access.cuh"

namespace {

struct Reading {
  GcView in;
  GcReading reading;
  int scale;
  GcPlanes planes;
};

__global__ void read_planes(const Reading r) {
  const int side = 1 << r.scale;
  GcVec sum = gc_splat(0);
  int x, y;

  if (!gc_find_pixel(r.planes.region, x, y))
    return;
  for (int j = 0; j < side; j++)
    for (int i = 0; i < side; i++)
      sum = gc_planes_add(sum, gc_sample<GC_ANY>(r.in, r.reading, x * side + i, y * side + j));
  gc_planes_put(&r.planes, r.scale, x, y, sum);
}

/* A band has a few thousand patches, so small blocks spread them over the card. */
__global__ void count_patches(const GcNoiseSample s) {
  const int x = int(blockIdx.x * blockDim.x + threadIdx.x), y = gc_block_row();

  if (x < s.points.w && y < s.points.h)
    gc_noise_count(&s.planes, s.scale, (s.points.x + x) * s.stride, (s.points.y + y) * s.stride,
                   s.counts);
}

void count(GcRun *run, const GcNoiseSample *sample) {
  gc_launch(run, count_patches, gc_grid(sample->points, 32, 1), 32, 0, *sample);
}

void read(GcRun *run, const GcView *in, GcReading reading, int scale, const GcPlanes *planes) {
  gc_launch_pixels(run, read_planes, planes->region, {*in, reading, scale, *planes});
}

} // namespace

void gc_cuda_measure_noise(GcRun *run, const GcStage *stage, const GcView *in, const GcView *,
                           GcRect rect, uint64_t *counters) {
  gc_noise_measure(run, read, count, stage, in, rect, reinterpret_cast<GcNoiseCounts *>(counters));
}
