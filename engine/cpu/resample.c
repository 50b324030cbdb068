/* The changes of scale of a wide Gaussian. */
#include "engine/cpu/weighting.h"
#include "engine/parts/gaussian.h"

enum { TILE_W = 256, TILE_H = 64 };

typedef struct {
  const GcResampling *resampling;
  const GcView *in, *out;
} Args;

/* Each row is read once, and added to the four rows of cells round it. */
GC_VECTORISED static void shrink_y(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Args *args = data;
  const GcResampling *r = args->resampling;
  GcVec row[TILE_W];

  for (int cell = tile.y; cell < tile.y + tile.h; cell++) {
    GcVec *sums = gc_plane_at(args->out, tile.x, cell);

    if (r->factor == 1)
      gc_cpu_read_row(args->in, r->weighting.reading, tile.x, r->first + cell, tile.w, sums);
    else
      memset(sums, 0, (size_t)tile.w * sizeof *sums);
  }
  for (int gap = tile.y - 2; r->factor > 1 && gap <= tile.y + tile.h; gap++) {
    for (int i = 0; i < r->factor; i++) {
      GcVec weights = gc_spline((float)i / (float)r->factor) / (float)r->factor;

      gc_cpu_read_row(args->in, r->weighting.reading, tile.x, (r->first + gap) * r->factor + i,
                      tile.w, row);
      for (int cell = MAX(gap - 1, tile.y); cell < MIN(gap + 3, tile.y + tile.h); cell++) {
        float *sums = (float *)gc_plane_at(args->out, tile.x, cell),
              weight = weights[cell - gap + 1];

        for (int x = 0; x < 4 * tile.w; x++)
          sums[x] += ((const float *)row)[x] * weight;
      }
    }
  }
}

GC_VECTORISED static void resample_x(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Args *args = data;
  const GcResampling r = *args->resampling;

  for (int y = tile.y; y < tile.y + tile.h; y++)
    for (int x = tile.x; x < tile.x + tile.w; x++)
      *gc_plane_at(args->out, x, y) = r.shrink ? gc_shrink_x(&r, args->in, x, y)
                                               : gc_expand(&r, gc_plane_at(args->in, 0, y), 1, x);
}

GC_VECTORISED static void expand_y(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Args *args = data;
  const GcResampling r = *args->resampling;
  const GcVec *cells = gc_plane_at(args->in, tile.x, 0);
  size_t stride = args->in->pitch / sizeof(GcVec);
  GcVec row[TILE_W];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    for (int x = 0; x < tile.w; x++)
      row[x] = gc_expand(&r, cells + x, stride, y);
    gc_cpu_finish_row(&r.weighting, &r.source, args->out, tile.x, y, tile.w, row);
  }
}

void gc_cpu_resample(GcRun *run, const GcResampling *resampling, const GcView *in,
                     const GcView *out, GcRect rect) {
  GcCpuTileFunc vertical = resampling->shrink ? shrink_y : expand_y;

  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H, 0, resampling->vertical ? vertical : resample_x,
                   &(Args){resampling, in, out});
}
