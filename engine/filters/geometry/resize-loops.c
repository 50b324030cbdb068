/* Resize and crop on the CPU. A tile sums its rows first, so each input pixel is converted once. */
#include "engine/cpu/cpu.h"
#include "engine/filters/geometry/resize.h"

enum { TILE_INPUTS = 1024, TILE_H = 64 };

/* So many input rows are converted at once, in chunks of pixels that stay in the first cache. */
enum { LINES = 8, CHUNK = 192 };

/* Output rows are summed horizontally in groups, with a row in each lane. */
enum { GROUP = GC_CPU_LANES };

/* A shrink has fewer rows than this unfinished at once, so their sums go round in the cache. */
enum { OPEN_ROWS = 3 * GROUP };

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

/* A tile's scratch memory. A row has the samples of all the columns that the tile needs. */
typedef struct {
  const Task *task;
  const GcResize *r;
  GcRect tile, needed;
  size_t channels, pitch;
  int n_open;           /* the rows that `sums` and `leasts` have */
  float *lines;         /* LINES chunks */
  float *sums, *leasts; /* of the unfinished output rows */
  GcLanes *columns;     /* one group of those, turned */
  GcVec *results;       /* that group's pixels */
} Tile;

/* Adds the @count chunks in @lines, of @n floats, to @sums or with @starts to 0. */
GC_INLINE void add_lines(float *restrict sums, const float *restrict lines, const float *weights,
                         int count, size_t n, bool starts) {
  float own[LINES];

  memcpy(own, weights, (size_t)count * sizeof *own);
  for (size_t i = 0; i < n; i += GC_CPU_LANES) {
    GcLanes sum = starts ? (GcLanes){0} : *(GcLanes *)(sums + i);

#pragma GCC unroll 8
    for (size_t k = 0; k < (size_t)count; k++)
      sum += *(const GcLanes *)(lines + k * 4 * CHUNK + i) * own[k];
    *(GcLanes *)(sums + i) = sum;
  }
}

GC_INLINE void lower_to_lines(float *restrict leasts, const float *restrict lines, int count,
                              size_t n, bool starts) {
  for (size_t i = 0; i < n; i++) {
    float least = starts ? lines[i] : gc_lesser(lines[i], leasts[i]);

#pragma GCC unroll 8
    for (size_t k = 1; k < (size_t)count; k++)
      least = gc_lesser(lines[k * 4 * CHUNK + i], least);
    leasts[i] = least;
  }
}

GC_INLINE void limit_sums(float *restrict sums, const float *restrict leasts, size_t n) {
  for (size_t i = 0; i < n; i++)
    sums[i] = gc_resize_limit(sums[i], leasts[i]);
}

/* Expands @code(COUNT) once for each @count up to LINES, so that its loop is unrolled. */
#define SWITCH_COUNT(count, code)                                                                  \
  ((count) == 8   ? code(8)                                                                        \
   : (count) == 7 ? code(7)                                                                        \
   : (count) == 6 ? code(6)                                                                        \
   : (count) == 5 ? code(5)                                                                        \
   : (count) == 4 ? code(4)                                                                        \
   : (count) == 3 ? code(3)                                                                        \
   : (count) == 2 ? code(2)                                                                        \
   : (count) == 1 ? code(1)                                                                        \
                  : (void)0)

GC_INLINE int end_of(GcReach reach) {
  return reach.first + reach.count;
}

GC_INLINE GcReach overlap(GcReach a, GcReach b) {
  return (GcReach){MAX(a.first, b.first), MIN(end_of(a), end_of(b)) - MAX(a.first, b.first)};
}

/* Gives the tile's row @y its share of the lines @read, for @n floats from @at on. */
GC_INLINE void add_to_row(const Tile *t, int y, GcReach read, size_t at, size_t n) {
  const GcAxis *axis = &t->r->y;
  const GcReach reach = axis->reaches[t->tile.y + y], own = overlap(reach, read);
  const float *weights =
      axis->weights + (size_t)(t->tile.y + y) * (size_t)axis->taps + (own.first - reach.first);
  const size_t offset = (size_t)(y % t->n_open) * t->pitch + at;
  float *sums = t->sums + offset, *leasts = t->leasts + offset;

#define LINE(number) (t->lines + (size_t)((number)-read.first) * 4 * CHUNK)
#define ADD(count) add_lines(sums, LINE(own.first), weights, count, n, own.first == reach.first)
  SWITCH_COUNT(own.count, ADD);
  if (!axis->cores)
    return;

  const GcReach core = axis->cores[t->tile.y + y], part = overlap(core, read);

#define LOWER(count) lower_to_lines(leasts, LINE(part.first), count, n, part.first == core.first)
  SWITCH_COUNT(part.count, LOWER);
  if (own.count > 0 && end_of(own) == end_of(reach))
    limit_sums(sums, leasts, n);
}

/* Samples without alpha are summed as they lie, and not as GcVecs. */
static bool is_plain(const Task *task) {
  return task->in->format.channels % 2 == 1;
}

/* Also asks for the same pixels LINES further down, since no processor foresees such strides. */
GC_INLINE void read_chunk(const Tile *t, int x, int y, int n, float *chunk) {
  const GcView *in = t->task->in;
  const bool linear = t->task->stage->linear;
  const char *ahead = gc_view_at(in, x, MIN(y + LINES, gc_rect_bottom(t->needed) - 1));

  for (size_t i = 0, bytes = (size_t)n * gc_pixel_bytes(&in->format); i < bytes; i += 64)
    __builtin_prefetch(ahead + i, 0, 2);
  if (is_plain(t->task))
    gc_cpu_load_in_space(&in->format, linear, gc_view_at(in, x, y), chunk, (size_t)n * t->channels);
  else
    gc_cpu_read_row(in, (GcReading){GC_BORDER_EXTEND, linear, true}, x, y, n, (GcVec *)chunk);
}

/* Adds the lines @read to the tile's rows from @first on that they reach. */
GC_VECTORISED static void sum_vertically(const Tile *t, GcReach read, int first) {
  const GcReach *reaches = t->r->y.reaches + t->tile.y;

  for (int x = 0; x < t->needed.w; x += CHUNK) {
    const int n = MIN(CHUNK, t->needed.w - x);

    for (int i = 0; i < read.count; i++)
      read_chunk(t, t->needed.x + x, read.first + i, n, t->lines + (size_t)i * 4 * CHUNK);
    for (int y = first; y < t->tile.h && reaches[y].first < end_of(read); y++)
      add_to_row(t, y, read, (size_t)x * t->channels,
                 gc_align((size_t)n * t->channels, GC_CPU_LANES));
  }
}

/* Turns a square of GROUP rows that lie @pitch apart into its columns. */
GC_INLINE void transpose(const float *rows, size_t pitch, GcLanes *columns) {
  GcLanes a[GROUP], b[GROUP];

#pragma GCC unroll 4
  for (size_t i = 0; i < GROUP; i += 2) {
    const GcLanes upper = *(const GcLanes *)(rows + i * pitch);
    const GcLanes lower = *(const GcLanes *)(rows + (i + 1) * pitch);

    a[i] = GC_CPU_SHUFFLE(upper, lower, 0, 8, 1, 9, 4, 12, 5, 13);
    a[i + 1] = GC_CPU_SHUFFLE(upper, lower, 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < GROUP; i += 2) {
    const size_t from = i / 4 * 4 + i / 2 % 2;

    b[i] = GC_CPU_SHUFFLE(a[from], a[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    b[i + 1] = GC_CPU_SHUFFLE(a[from], a[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++) {
    columns[i] = GC_CPU_SHUFFLE(b[i], b[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    columns[i + 4] = GC_CPU_SHUFFLE(b[i], b[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

/* gc_resize_limit() for a column whose core has @count pixels. */
GC_INLINE void limit_lanes(GcLanes *sums, const GcLanes *core, int count, size_t channels) {
  GcLanes leasts[4];

#define CHOOSE(mask, a, b) (GcLanes)(((mask) & (GcLaneBits)(a)) | (~(mask) & (GcLaneBits)(b)))
#pragma GCC unroll 4
  for (size_t c = 0; c < channels; c++)
    leasts[c] = core[c];
  for (int k = 1; k < count; k++) {
    core += channels;
#pragma GCC unroll 4
    for (size_t c = 0; c < channels; c++)
      leasts[c] = CHOOSE(core[c] < leasts[c], core[c], leasts[c]);
  }
#pragma GCC unroll 4
  for (size_t c = 0; c < channels; c++) {
    const GcLanes lowest = leasts[c] - GC_RESIZE_DIP * (GcLanes)((GcLaneBits)leasts[c] & INT32_MAX);

    sums[c] = CHOOSE(sums[c] < lowest, lowest, sums[c]);
  }
}

/* Makes the group's pixels in the tile's column @x. */
GC_INLINE void sum_column(const Tile *t, int x, size_t channels) {
  const GcAxis *axis = &t->r->x;
  const GcReach reach = axis->reaches[t->tile.x + x];
  const float *weights = axis->weights + (size_t)(t->tile.x + x) * (size_t)axis->taps;
  const GcLanes *from = t->columns + (size_t)(reach.first - t->needed.x) * channels;
  GcLanes sums[GROUP] = {{0}}, pixels[GROUP];

  for (int k = 0; k < reach.count; k++, from += channels) {
#pragma GCC unroll 4
    for (size_t c = 0; c < channels; c++)
      sums[c] += from[c] * weights[k];
  }
  if (axis->cores) {
    const GcReach core = axis->cores[t->tile.x + x];

    limit_lanes(sums, t->columns + (size_t)(core.first - t->needed.x) * channels, core.count,
                channels);
  }
  if (channels == 1)
    sums[1] = sums[2] = sums[0];
  transpose((const float *)sums, GROUP, pixels);
#pragma GCC unroll 8
  for (int i = 0; i < GROUP; i++)
    t->results[i * t->tile.w + x] = gc_resize_finish(gc_cpu_load_vec((const float *)&pixels[i]),
                                                     channels == 4 && t->task->stage->input.alpha);
}

/* Finishes the group of rows that starts at the tile's row @y. */
GC_VECTORISED static void sum_horizontally(const Tile *t, int y) {
  const int n_rows = MIN(GROUP, t->tile.h - y);
  float *sums = t->sums + (size_t)(y % t->n_open) * t->pitch;

  memset(sums + (size_t)n_rows * t->pitch, 0, (size_t)(GROUP - n_rows) * t->pitch * sizeof *sums);
  for (size_t i = 0; i < (size_t)t->needed.w * t->channels; i += GROUP)
    transpose(sums + i, t->pitch, t->columns + i);
  for (int x = 0; x < t->tile.w; x++) {
    if (t->channels == 3)
      sum_column(t, x, 3);
    else if (t->channels == 4)
      sum_column(t, x, 4);
    else
      sum_column(t, x, 1);
  }
  for (int i = 0; i < n_rows; i++)
    gc_cpu_write_row(t->task->out, t->task->stage->linear, t->tile.x, t->tile.y + y + i, t->tile.w,
                     t->results + (size_t)i * (size_t)t->tile.w);
}

/* Floats for a row of @n pixels: an odd number of cache lines, against conflicts in the cache. */
static size_t count_floats(int n, size_t channels) {
  return gc_align((size_t)n * channels, 16) | 16;
}

static int count_open_rows(const GcResize *r, int n_rows) {
  return (int)gc_align((size_t)MIN(n_rows, r->y.step >= 1 ? OPEN_ROWS : TILE_H), GROUP);
}

static void resize_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcResize *r = task->stage->state;
  const GcReach *reaches = r->y.reaches + tile.y;
  Tile t = {task,
            r,
            tile,
            gc_resize_needs(task->stage, tile),
            .channels = is_plain(task) ? (size_t)task->in->format.channels : 4,
            .n_open = count_open_rows(r, tile.h),
            .lines = scratch};

  t.pitch = count_floats(t.needed.w, t.channels);
  t.sums = t.lines + (size_t)LINES * 4 * CHUNK;
  t.leasts = t.sums + (size_t)t.n_open * t.pitch;
  t.columns = (GcLanes *)(t.leasts + (size_t)t.n_open * t.pitch);
  t.results = (GcVec *)(t.columns + t.pitch);
  memset(t.lines, 0, (size_t)LINES * 4 * CHUNK * sizeof *t.lines);
  for (int line = t.needed.y, done = 0; done < tile.h; line += LINES) {
    const GcReach read = {line, MIN(LINES, gc_rect_bottom(t.needed) - line)};

    sum_vertically(&t, read, done);
    for (; done < tile.h && end_of(reaches[MIN(done + GROUP, tile.h) - 1]) <= end_of(read);
         done += GROUP)
      sum_horizontally(&t, done);
  }
}

void gc_cpu_resize(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                   GcRect rect) {
  const GcResize *r = stage->state;
  const Task task = {stage, in, out};
  const int w = MIN((int)CLAMP(TILE_INPUTS / r->x.step, 16, TILE_INPUTS), rect.w);
  const size_t pitch = count_floats(MAX(MIN(gc_axis_span(&r->x, w), stage->width), w), 4);
  const size_t n_rows = 2 * (size_t)(count_open_rows(r, rect.h) + GROUP);

  if (r->x.weights)
    gc_cpu_for_tiles(run, rect, w, TILE_H,
                     ((size_t)LINES * 4 * CHUNK + n_rows * pitch) * sizeof(float), resize_tile,
                     &task);
  else
    gc_cpu_for_tiles(run, rect, 8192, 16, 0, copy_tile, &task);
}
