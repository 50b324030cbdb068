#include "engine/filters/denoise/denoise-counts.h"

#include "engine/cpu/cpu.h"

/* Enough patches for one scale's estimate. More would only take longer. */
#define MAX_PATCHES 32768

/* The stride is odd, so that patches lie at every phase of JPEG's blocks and the sensor's
 * mosaic. */
static int stride_for(int width, int height) {
  int stride = 3;

  while ((gint64)width * height > (gint64)MAX_PATCHES * stride * stride)
    stride += 2;
  return stride;
}

void gc_noise_measure(GcRun *run, GcReadPlanes read, void (*count)(GcRun *, const GcNoiseSample *),
                      const GcStage *stage, const GcView *in, GcRect rect, GcNoiseCounts *counts) {
  size_t used = run->used;

  for (int scale = 0; scale < GC_SCALES; scale++) {
    int side = 1 << scale, width = stage->width / side, height = stage->height / side;
    int stride = stride_for(width, height);
    GcRect inside = {0, 0, MAX(width - GC_PATCH + 1, 0), MAX(height - GC_PATCH + 1, 0)};
    GcRect corners = gc_rect_intersect(gc_lattice_in(rect, side), inside);
    GcRect region = {corners.x, corners.y, corners.w + GC_PATCH - 1, corners.h + GC_PATCH - 1};
    GcPlanes planes = gc_run_planes(run, region, rect.w / side + GC_PATCH, rect.h / side + GC_PATCH,
                                    gc_is_grey(&stage->input) ? 1 : 3);
    GcNoiseSample sample = {planes, scale, stride, gc_lattice_in(corners, stride), counts};

    if (sample.points.w > 0 && sample.points.h > 0) {
      read(run, in, gc_plain_reading(stage->linear), scale, &planes);
      count(run, &sample);
    }
    run->used = used;
  }
}

GC_VECTORISED static void count_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const GcNoiseSample *s = data;

  for (int y = tile.y; y < tile.y + tile.h; y++)
    for (int x = tile.x; x < tile.x + tile.w; x++)
      gc_noise_count(&s->planes, s->scale, x * s->stride, y * s->stride, s->counts);
}

static void count(GcRun *run, const GcNoiseSample *sample) {
  gc_cpu_for_tiles(run, sample->points, 32, 8, 0, count_tile, sample);
}

void gc_cpu_measure_noise(GcRun *run, const GcStage *stage, const GcView *in,
                          G_GNUC_UNUSED const GcView *mask, GcRect rect, uint64_t *counters) {
  gc_noise_measure(run, gc_cpu_read_planes, count, stage, in, rect, (GcNoiseCounts *)counters);
}

gboolean gc_noise_saturates(G_GNUC_UNUSED const GcStage *stage, const guint64 *counters) {
  const GcNoiseCounts *counts = (const GcNoiseCounts *)counters;

  return counts->outside > counts->patches / 2;
}
