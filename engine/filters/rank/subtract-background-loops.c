/* The rolling ball on the CPU, a colour at a time. A run of results stays in registers. */
#include "engine/cpu/cpu.h"
#include "engine/filters/rank/subtract-background.h"

enum { RUN = 8 * GC_CPU_LANES, TILE_W = 4 * RUN, TILE_H = 64 };

typedef struct {
  const GcBall *ball;
  const GcView *in, *tops;
} Task;

GC_INLINE void lower_run(float *restrict tops, const float *restrict line,
                         const float *restrict drops, int n) {
  float least[RUN];

  memcpy(least, tops, sizeof least);
  for (int k = 0; k < n; k++)
    for (int i = 0; i < RUN; i++)
      least[i] = MIN(least[i], line[k + i] + drops[k]);
  memcpy(tops, least, sizeof least);
}

/* @middle is where the row of results lies in a plane, from the start of its margin. */
GC_VECTORISED static void roll_row(const GcBall *ball, const float *middle, ptrdiff_t pitch, int w,
                                   float *restrict line, float *restrict tops) {
  const int r = ball->radius;

  for (int x = 0; x < TILE_W; x++)
    tops[x] = INFINITY;
  for (ptrdiff_t dy = 0; dy <= r; dy++) {
    const int skip = r - ball->extent[dy];

    for (ptrdiff_t x = 0; x < pitch; x++)
      line[x] = MIN(middle[x - dy * pitch], middle[x + dy * pitch]);
    for (int x = 0; x < w; x += RUN)
      lower_run(tops + x, line + x + skip, ball->drops + dy * (2 * r + 1) + skip,
                2 * ball->extent[dy] + 1);
  }
}

static void roll_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcBall *ball = task->ball;
  const GcRect padded = gc_rect_pad(tile, ball->radius);
  const size_t pitch = (size_t)padded.w;
  const bool grey = gc_is_grey(&task->in->format);
  GcVec *row = scratch;
  /* The last run reads beyond the line, for results that are dropped. */
  float *line = (float *)(row + pitch), *plane = line + pitch + RUN, tops[TILE_W];

  memset(line + pitch, 0, RUN * sizeof *line);
  for (int c = 0; c < (grey ? 1 : 3); c++) {
    for (int y = 0; y < padded.h; y++) {
      gc_cpu_read_row(task->in, gc_plain_reading(ball->linear), padded.x, padded.y + y, padded.w,
                      row);
      for (size_t x = 0; x < pitch; x++)
        plane[(size_t)y * pitch + x] = gc_ball_height(ball, row[x], c);
    }
    for (int y = 0; y < tile.h; y++) {
      GcVec *to = gc_plane_at(task->tops, tile.x, tile.y + y);

      roll_row(ball, plane + (size_t)(y + ball->radius) * pitch, padded.w, tile.w, line, tops);
      for (int x = 0; x < tile.w; x++) {
        to[x] = c == 0 ? gc_splat(tops[x]) : to[x];
        to[x][c] = tops[x];
      }
    }
  }
}

void gc_cpu_roll(GcRun *run, const GcBall *ball, const GcView *in, const GcView *tops) {
  const GcRect padded = gc_rect_pad((GcRect){0, 0, TILE_W, TILE_H}, ball->radius);

  gc_cpu_for_tiles(run, tops->region, TILE_W, TILE_H,
                   ((size_t)padded.w * (size_t)(padded.h + 5) + RUN) * sizeof(float), roll_tile,
                   &(Task){ball, in, tops});
}
