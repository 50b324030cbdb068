#include "engine/filters/denoise/denoise-planes.h"

#include "engine/cpu/cpu.h"

enum { TILE_W = 128, TILE_H = 32 };

GcPlanes gc_run_planes(GcRun *run, GcRect region, int w, int h, int n) {
  size_t bytes = sizeof(float) * (size_t)w * (size_t)h * (size_t)n;

  g_assert(region.w <= w && region.h <= h);
  return (GcPlanes){gc_run_scratch(run, bytes), region, n, (size_t)region.w * (size_t)region.h};
}

typedef struct {
  const GcView *in;
  GcReading reading;
  int scale;
  const GcPlanes *planes;
} Reading;

GC_VECTORISED static void read_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Reading *r = data;
  const GcPlanes planes = *r->planes;
  const int scale = r->scale, side = 1 << scale;
  GcVec row[TILE_W << (GC_SCALES - 1)], sums[TILE_W];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    memset(sums, 0, sizeof sums);
    for (int line = 0; line < side; line++) {
      gc_cpu_read_row(r->in, r->reading, tile.x * side, y * side + line, tile.w * side, row);
      for (int x = 0; x < tile.w * side; x++)
        sums[x >> scale] = gc_planes_add(sums[x >> scale], row[x]);
    }
    for (int x = 0; x < tile.w; x++)
      gc_planes_put(&planes, scale, tile.x + x, y, sums[x]);
  }
}

void gc_cpu_read_planes(GcRun *run, const GcView *in, GcReading reading, int scale,
                        const GcPlanes *planes) {
  gc_cpu_for_tiles(run, planes->region, TILE_W, TILE_H, 0, read_tile,
                   &(Reading){in, reading, scale, planes});
}
