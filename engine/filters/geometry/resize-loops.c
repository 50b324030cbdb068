/* Resize and crop on the CPU. A tile sums its rows first, so each input pixel is converted once. */
#include "engine/cpu/cpu.h"
#include "engine/filters/geometry/resize.h"

/* LINES input rows are added at once, and LINES output rows are then summed horizontally at
 * once. */
enum { TILE_INPUTS = 1024, TILE_H = 64, LINES = 4 };

/* A shrink has fewer rows than this unfinished at once, so their minima stay in the cache. */
enum { OPEN_ROWS = 16 };

typedef struct {
  const GcStage *stage;
  const GcView *in, *out;
} Task;

static void copy_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Task *task = data;
  const GcResize *r = task->stage->state;
  const GcReach *columns = r->x.reaches + tile.x;
  const size_t bytes = gc_pixel_bytes(&task->out->format);

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    const int line = r->y.reaches[y].first;
    char *to = gc_view_at(task->out, tile.x, y);

    if (r->x.step == 1 && gc_format_equal(&task->in->format, &task->out->format))
      memcpy(to, gc_view_at(task->in, columns->first, line), (size_t)tile.w * bytes);
    else
      for (int x = 0; x < tile.w; x++, to += bytes)
        gc_copy_pixel(&task->in->format, gc_view_at(task->in, columns[x].first, line),
                      &task->out->format, to);
  }
}

/* Adds @count rows of @n floats, which follow each other. */
GC_INLINE void add_rows(float *restrict sums, const float *restrict rows,
                        const float *restrict weights, int count, size_t n) {
  for (size_t i = 0; i < n; i++) {
    float sum = sums[i];

#pragma GCC unroll 4
    for (int k = 0; k < count; k++)
      sum += rows[(size_t)k * n + i] * weights[k];
    sums[i] = sum;
  }
}

/* Gives the row @y of the output its share of the @lines of the input that are in @rows. */
GC_INLINE void add_lines(const GcAxis *axis, int y, GcReach lines, const float *rows, size_t n,
                         float *sums) {
  const GcReach reach = axis->reaches[y];
  const int first = MAX(reach.first, lines.first);
  const int count = MIN(reach.first + reach.count, lines.first + lines.count) - first;

  if (count <= 0)
    return;

  const float *weights = axis->weights + (size_t)y * (size_t)axis->taps + (first - reach.first);

  rows += (size_t)(first - lines.first) * n;
  if (count == LINES)
    add_rows(sums, rows, weights, LINES, n);
  else
    for (int k = 0; k < count; k++)
      add_rows(sums, rows + (size_t)k * n, weights + k, 1, n);
}

/* Lowers @leasts to the minima of the @lines in @rows that lie in @core. */
GC_INLINE void lower_to_lines(GcReach core, GcReach lines, const float *rows, size_t n,
                              float *restrict leasts) {
  const int first = MAX(core.first, lines.first);
  const int count = MIN(core.first + core.count, lines.first + lines.count) - first;

  if (count <= 0)
    return;
  rows += (size_t)(first - lines.first) * n;

  /* One pass serves any count, since a line that is taken twice changes no minimum. */
  const float *b = rows + (size_t)MIN(1, count - 1) * n, *c = rows + (size_t)MIN(2, count - 1) * n;
  const float *d = rows + (size_t)(count - 1) * n;

  if (first == core.first)
    for (size_t i = 0; i < n; i++)
      leasts[i] = gc_lesser(d[i], gc_lesser(c[i], gc_lesser(b[i], rows[i])));
  else
    for (size_t i = 0; i < n; i++)
      leasts[i] = gc_lesser(d[i], gc_lesser(c[i], gc_lesser(b[i], gc_lesser(rows[i], leasts[i]))));
}

GC_INLINE void limit_sums(float *restrict sums, const float *restrict leasts, size_t n) {
  for (size_t i = 0; i < n; i++)
    sums[i] = gc_resize_limit(sums[i], leasts[i]);
}

/* Limits a pixel of each of LINES rows, whose cores start at @from and have @count pixels. */
GC_INLINE void limit_pixels(GcVec *pixels, const float *from, int count, size_t channels,
                            size_t pitch) {
#pragma GCC unroll 4
  for (size_t i = 0; i < LINES; i++, from += pitch) {
    GcVec least = gc_cpu_load_vec(from);

    for (size_t k = 1; k < (size_t)count; k++)
      least = gc_lesser_vec(gc_cpu_load_vec(from + k * channels), least);
    pixels[i] = gc_resize_limit_vec(pixels[i], least);
  }
}

/* Floats for a row of @n pixels: whole cache lines, padded to read the last pixel as a GcVec. */
static size_t count_floats(int n, size_t channels) {
  return gc_align((size_t)n * channels + 3, 64 / sizeof(float));
}

/* Samples without alpha are summed as they lie, and not as GcVecs. */
static bool is_plain(const Task *task) {
  return task->in->format.channels % 2 == 1;
}

GC_INLINE void read_line(const Task *task, int x, int y, int n, float *row) {
  const GcFormat *format = &task->in->format;

  if (is_plain(task))
    gc_cpu_load_in_space(format, task->stage->linear, gc_view_at(task->in, x, y), row,
                         (size_t)n * (size_t)format->channels);
  else
    gc_cpu_read_row(task->in, (GcReading){GC_BORDER_EXTEND, task->stage->linear, true}, x, y, n,
                    (GcVec *)row);
}

GC_VECTORISED static void resize_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcStage *stage = task->stage;
  const GcResize *r = stage->state;
  const GcRect needed = gc_resize_needs(stage, tile);
  const size_t channels = is_plain(task) ? (size_t)task->in->format.channels : 4;
  const size_t pitch = count_floats(needed.w, channels);
  float *lines = scratch, *sums = lines + LINES * MAX(pitch, count_floats(tile.w, 4));
  float *leasts = sums + gc_align(tile.h, LINES) * pitch;
  GcVec *rows = scratch;

  memset(lines, 0, LINES * pitch * sizeof *lines);
  memset(sums, 0, gc_align(tile.h, LINES) * pitch * sizeof *sums);
  for (int line = needed.y; line < gc_rect_bottom(needed); line += LINES) {
    const GcReach read = {line, MIN(LINES, gc_rect_bottom(needed) - line)};

    for (int i = 0; i < read.count; i++)
      read_line(task, needed.x, line + i, needed.w, lines + (size_t)i * pitch);
    for (size_t y = 0; y < (size_t)tile.h; y++) {
      const GcReach reach = r->y.reaches[tile.y + y];
      const int end = reach.first + reach.count;

      add_lines(&r->y, tile.y + (int)y, read, lines, pitch, sums + y * pitch);
      if (!r->y.cores)
        continue;

      float *least = leasts + (r->y.step >= 1 ? y % OPEN_ROWS : y) * pitch;

      lower_to_lines(r->y.cores[tile.y + y], read, lines, pitch, least);
      if (end > line && end <= line + LINES)
        limit_sums(sums + y * pitch, least, pitch);
    }
  }
  for (int y = 0; y < tile.h; y += LINES, sums += LINES * pitch) {
    for (int x = 0; x < tile.w; x++) {
      const GcReach reach = r->x.reaches[tile.x + x];
      const float *weights = r->x.weights + (size_t)(tile.x + x) * (size_t)r->x.taps;
      const float *from = sums + (size_t)(reach.first - needed.x) * channels;
      GcVec pixels[LINES] = {0};

      for (int k = 0; k < reach.count; k++, from += channels) {
#pragma GCC unroll 4
        for (size_t i = 0; i < LINES; i++)
          pixels[i] += gc_cpu_load_vec(from + i * pitch) * weights[k];
      }
      if (r->x.cores) {
        const GcReach core = r->x.cores[tile.x + x];

        limit_pixels(pixels, sums + (size_t)(core.first - needed.x) * channels, core.count,
                     channels, pitch);
      }
#pragma GCC unroll 4
      for (int i = 0; i < LINES; i++)
        rows[i * tile.w + x] = gc_resize_finish(pixels[i], stage->input.alpha);
    }
    for (int i = 0; i < MIN(LINES, tile.h - y); i++)
      gc_cpu_write_row(task->out, stage->linear, tile.x, tile.y + y + i, tile.w,
                       rows + (size_t)i * (size_t)tile.w);
  }
}

void gc_cpu_resize(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                   GcRect rect) {
  const GcAxis *axis = &((const GcResize *)stage->state)->x;
  const Task task = {stage, in, out};
  const int w = MIN((int)CLAMP(TILE_INPUTS / axis->step, 16, TILE_INPUTS), rect.w);
  const size_t pitch = count_floats(MAX(MIN(gc_axis_span(axis, w), stage->width), w), 4);

  if (axis->weights)
    gc_cpu_for_tiles(run, rect, w, TILE_H,
                     pitch * (LINES + 2 * gc_align(MIN(TILE_H, rect.h), LINES)) * sizeof(float),
                     resize_tile, &task);
  else
    gc_cpu_for_tiles(run, rect, 8192, 16, 0, copy_tile, &task);
}
