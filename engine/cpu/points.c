#include "engine/parts/points.h"

#include "engine/cpu/cpu.h"

static void convert_row(const GcColorSpace *space, bool to_linear, int n, GcVec *row) {
  GcVec converted[GC_CPU_CHUNK];

  gc_cpu_apply_curve(space, to_linear, (const float *)row, (float *)converted, 4 * (size_t)n);
  for (int i = 0; i < n; i++) {
    converted[i][3] = row[i][3];
    row[i] = converted[i];
  }
}

/* @row comes in the first stage's space, and leaves in the last one's. */
static void run_row(const GcPoints *points, int x, int y, int n, GcVec *row) {
  GcVec before[GC_CPU_CHUNK];

  for (int s = 0; s < points->n; s++) {
    const GcStage *stage = points->stages[s];
    const GcBlend blend = gc_stage_blend(stage);
    const bool blends = blend.opacity < 1 || blend.kept;

    if (s > 0 && stage->linear != points->stages[s - 1]->linear)
      convert_row(&stage->input.space, stage->linear, n, row);
    if (blends)
      memcpy(before, row, (size_t)n * sizeof *row);
    stage->step->filter->point->row(stage->state, x, y, n, row, row, row, stage->table);
    for (int i = 0; blends && i < n; i++)
      row[i] = gc_blend(&stage->input.space, blend, before[i], row[i]);
  }
}

typedef struct {
  const GcPoints *points;
  const GcByteTables *tables;
  const uint8_t *flips; /* XOR masks that equal the tables, or NULL */
  const GcView *in, *out;
} Args;

static void run_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Args *args = data;
  const GcPoints *points = args->points;
  GcVec row[GC_CPU_CHUNK];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    for (int x = tile.x; x < tile.x + tile.w; x += GC_CPU_CHUNK) {
      int n = MIN(GC_CPU_CHUNK, tile.x + tile.w - x);

      gc_cpu_read_row(args->in, gc_plain_reading(points->stages[0]->linear), x, y, n, row);
      run_row(points, x, y, n, row);
      gc_cpu_write_row(args->out, points->stages[points->n - 1]->linear, x, y, n, row);
    }
  }
}

void gc_cpu_points(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                   GcRect rect) {
  gc_cpu_for_tiles(run, rect, 16 * GC_CPU_CHUNK, 8, 0, run_tile,
                   &(Args){.points = points, .in = in, .out = out});
}

void gc_cpu_tabulate(const GcPoints *points, const GcFormat *format, GcByteTables *tables) {
  const GcRect all = {0, 0, 256, 1};
  const int channels = format->channels;
  uint8_t ramp[256 * 4];
  GcView view = gc_view_make(ramp, format, all, all.w, all.h);

  for (int i = 0; i < 256 * channels; i++)
    ramp[i] = (uint8_t)(i / channels);
  run_tile(&(Args){.points = points, .in = &view, .out = &view}, all, NULL);
  for (int i = 0; i < 256 * channels; i++)
    tables->levels[i % channels][i / channels] = ramp[i];
}

GC_INLINE void look_up_row(const GcByteTables *tables, const uint8_t *restrict from,
                           uint8_t *restrict to, int channels, int n) {
  for (int x = 0; x < n; x++, from += channels, to += channels) {
#pragma GCC unroll 4
    for (int c = 0; c < channels; c++)
      to[c] = tables->levels[c][from[c]];
  }
}

/* A multiple of every 8-bit pixel's size, and of a 32-byte vector. */
enum { PERIOD = 96 };

/* False unless each channel is either kept or inverted. */
static bool find_flips(const GcByteTables *tables, int channels, uint8_t flips[PERIOD]) {
  for (int i = 0; i < 256 * channels; i++)
    if (tables->levels[i / 256][i % 256] != (tables->levels[i / 256][0] ^ i % 256))
      return false;
  for (int i = 0; i < PERIOD; i++)
    flips[i] = tables->levels[i % channels][0];
  return true;
}

GC_INLINE void flip(const uint8_t *restrict flips, const uint8_t *restrict from,
                    uint8_t *restrict to, size_t n) {
  for (size_t i = 0; i < n; i++)
    to[i] = from[i] ^ flips[i];
}

GC_VECTORISED static void flip_row(const uint8_t *flips, const uint8_t *from, uint8_t *to,
                                   size_t n) {
  for (; n >= PERIOD; n -= PERIOD, from += PERIOD, to += PERIOD)
    flip(flips, from, to, PERIOD);
  flip(flips, from, to, n);
}

static void look_up_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Args *args = data;
  const int channels = args->in->format.channels;

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    const uint8_t *from = (const uint8_t *)gc_view_at(args->in, tile.x, y);
    uint8_t *to = (uint8_t *)gc_view_at(args->out, tile.x, y);

    if (args->flips)
      flip_row(args->flips, from, to, (size_t)tile.w * (size_t)channels);
    else if (channels == 3)
      look_up_row(args->tables, from, to, 3, tile.w);
    else if (channels == 4)
      look_up_row(args->tables, from, to, 4, tile.w);
    else
      look_up_row(args->tables, from, to, channels, tile.w);
  }
}

void gc_cpu_look_up(GcRun *run, const GcByteTables *tables, const GcView *in, const GcView *out,
                    GcRect rect) {
  uint8_t flips[PERIOD];
  const Args args = {.tables = tables,
                     .flips = find_flips(tables, in->format.channels, flips) ? flips : NULL,
                     .in = in,
                     .out = out};

  gc_cpu_for_tiles(run, rect, 8192, 8, 0, look_up_tile, &args);
}
