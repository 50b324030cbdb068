/* Resize and crop on the CPU. A tile sums its rows first, so each input pixel is converted once. */
#include "engine/cpu/cpu.h"
#include "engine/filters/resize.h"

enum { TILE_INPUTS = 512, TILE_H = 48 };

typedef struct {
  const GcStage *stage;
  const GcView *in, *out;
} Task;

static void copy_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Task *task = data;
  const GcResize *r = task->stage->state;
  const GcReach *columns = r->across.reaches + tile.x;
  const size_t bytes = gc_pixel_bytes(&task->out->format);

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    const int line = r->down.reaches[y].first;
    char *to = gc_view_at(task->out, tile.x, y);

    if (r->across.step == 1 && gc_format_equal(&task->in->format, &task->out->format))
      memcpy(to, gc_view_at(task->in, columns->first, line), (size_t)tile.w * bytes);
    else
      for (int x = 0; x < tile.w; x++, to += bytes)
        gc_copy_pixel(&task->in->format, gc_view_at(task->in, columns[x].first, line),
                      &task->out->format, to);
  }
}

GC_INLINE void add_row(float *restrict sums, const float *restrict row, float weight, size_t n) {
  for (size_t i = 0; i < n; i++)
    sums[i] += row[i] * weight;
}

GC_VECTORISED static void resize_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcStage *stage = task->stage;
  const GcResize *r = stage->state;
  const GcRect needed = gc_resize_needs(stage, tile);
  const size_t width = (size_t)needed.w;
  GcVec *row = scratch, *sums = row + MAX(needed.w, tile.w);

  memset(sums, 0, width * (size_t)tile.h * sizeof *sums);
  for (int line = needed.y; line < gc_rect_bottom(needed); line++) {
    gc_cpu_read_row(task->in, (GcReading){GC_BORDER_EXTEND, stage->linear, true}, needed.x, line,
                    needed.w, row);
    for (int y = tile.y; y < gc_rect_bottom(tile); y++) {
      int tap = line - r->down.reaches[y].first;

      if (tap >= 0 && tap < r->down.reaches[y].count)
        add_row((float *)(sums + (size_t)(y - tile.y) * width), (const float *)row,
                r->down.weights[(size_t)y * (size_t)r->down.taps + (size_t)tap], 4 * width);
    }
  }
  for (int y = tile.y; y < gc_rect_bottom(tile); y++, sums += width) {
    for (int x = 0; x < tile.w; x++) {
      const GcReach reach = r->across.reaches[tile.x + x];
      const float *weights = r->across.weights + (size_t)(tile.x + x) * (size_t)r->across.taps;
      GcVec sum = gc_splat(0);

      for (int k = 0; k < reach.count; k++)
        sum += sums[reach.first - needed.x + k] * weights[k];
      row[x] = gc_resize_finish(sum, stage->input.alpha);
    }
    gc_cpu_write_row(task->out, stage->linear, tile.x, y, tile.w, row);
  }
}

void gc_cpu_resize(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                   GcRect rect) {
  const GcAxis *across = &((const GcResize *)stage->state)->across;
  const Task task = {stage, in, out};
  const int w = (int)CLAMP(TILE_INPUTS / across->step, 16, TILE_INPUTS);
  const size_t span = (size_t)MAX(MIN(gc_axis_span(across, w), stage->width), w);

  if (across->weights)
    gc_cpu_for_tiles(run, rect, w, TILE_H, span * (size_t)(MIN(TILE_H, rect.h) + 1) * sizeof(GcVec),
                     resize_tile, &task);
  else
    gc_cpu_for_tiles(run, rect, 8192, 16, 0, copy_tile, &task);
}
