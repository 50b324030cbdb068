/* The CPU's loops for denoise-photo. The compiler turns each loop over a row of 8 into vectors. */
#include "engine/filters/denoise/denoise-scales.h"

#include "engine/cpu/cpu.h"

/* The side of a tile of references, in steps. Groups from tiles that are two apart never meet. */
enum { TILE = 16, LINES = GC_GROUP * GC_PATCH };
G_STATIC_ASSERT(TILE *GC_GROUP_STEP > GC_GROUP_REACH);

/* One plane of a group: its coefficients at [u][8 patch + v], or its pixels at [8 patch + y][x]. */
typedef float Stack[GC_PATCH * LINES];

GC_INLINE void transform(const GcPlanes *planes, int c, int x, int y, const GcGroup *group,
                         float *restrict coefficients) {
  const ptrdiff_t pitch = planes->region.w;
  Stack columns;

  for (int p = 0; p < GC_GROUP; p++) {
    const float *patch = gc_group_patch(planes, x, y, group->indices[p]) + (size_t)c * planes->step;

    for (int i = 0; i < GC_PATCH; i++)
      gc_dct(patch + i, pitch, columns + p * GC_PATCH_AREA + i, GC_PATCH);
  }
  for (ptrdiff_t line = 0; line < LINES; line++)
    gc_dct(columns + line * GC_PATCH, 1, coefficients + line, LINES);
}

GC_INLINE void transform_back(const float *restrict coefficients, float *restrict pixels) {
  for (ptrdiff_t line = 0; line < LINES; line++)
    gc_inverse_dct(coefficients + line, LINES, pixels + line * GC_PATCH, 1);
  for (int p = 0; p < GC_GROUP; p++, pixels += GC_PATCH_AREA)
    for (int i = 0; i < GC_PATCH; i++)
      gc_inverse_dct(pixels + i, GC_PATCH, pixels + i, GC_PATCH);
}

/* A spectrum is the same at (u, v) and at (v, u). */
GC_INLINE int shrink(bool wiener, float *restrict noisy, const float *restrict guide,
                     const float *restrict spectrum, float gain) {
  int residual = 0;

  for (int u = 0; u < GC_PATCH; u++, noisy += LINES, guide += LINES, spectrum += GC_PATCH)
    for (int v = 0; v < GC_PATCH; v++)
      residual +=
          gc_group_shrink(wiener, noisy + v, guide + v, GC_PATCH, gc_mul(spectrum[v], gain));
  return residual;
}

GC_INLINE void add_patch(const GcPlanes *sums, int c, int x, int y, int index,
                         const uint32_t *restrict amounts) {
  char *row = (char *)(gc_group_patch(sums, x, y, index) + (size_t)c * sums->step);
  const size_t pitch = sizeof(float) * (size_t)sums->region.w;

  for (int j = 0; j < GC_PATCH; j++, row += pitch, amounts += GC_PATCH) {
    uint32_t totals[GC_PATCH];

    memcpy(totals, row, sizeof totals);
    for (int i = 0; i < GC_PATCH; i++)
      totals[i] += amounts[i];
    memcpy(row, totals, sizeof totals);
  }
}

GC_VECTORISED static GcGroup match(const GcPlanes *guide, int x, int y, float overlap_penalty) {
  return gc_group_match(guide, x, y, overlap_penalty);
}

GC_VECTORISED static void filter_group(const GcGroupPass *pass, int x, int y) {
  const GcGroup group = match(&pass->guide, x, y, pass->overlap_penalty);
  float weights[GC_PATCH_AREA];
  uint32_t amounts[GC_PATCH_AREA];
  Stack noisy, guide, pixels;

  for (int c = 0; c < pass->noisy.n; c++) {
    float gain = gc_group_gain(pass->noise->gain[c], group.brightness), scale = 1 / pass->unit[c];

    transform(&pass->noisy, c, x, y, &group, noisy);
    if (pass->wiener)
      transform(&pass->guide, c, x, y, &group, guide);
    int residual = pass->wiener ? shrink(true, noisy, guide, pass->noise->spectrum[c], gain)
                                : shrink(false, noisy, guide, pass->noise->spectrum[c], gain);
    transform_back(noisy, pixels);
    if (c == 0) {
      for (int i = 0; i < GC_PATCH_AREA; i++) {
        weights[i] = gc_group_weight(residual, i % GC_PATCH, i / GC_PATCH);
        amounts[i] = gc_group_fixed(weights[i]);
      }
      for (int p = 0; p < GC_GROUP; p++)
        add_patch(&pass->sums, pass->sums.n, x, y, group.indices[p], amounts);
    }
    for (int p = 0; p < GC_GROUP; p++) {
      for (int i = 0; i < GC_PATCH_AREA; i++)
        amounts[i] =
            gc_group_fixed(gc_mul(pixels[p * GC_PATCH_AREA + i], gc_mul(weights[i], scale)));
      add_patch(&pass->sums, c, x, y, group.indices[p], amounts);
    }
  }
}

/* Tiles that can run at once: every other tile of every other row. */
typedef struct {
  const GcGroupPass *pass;
  int first_x, first_y, columns;
} Round;

static void filter_tile(const void *data, int index, G_GNUC_UNUSED void *scratch) {
  const Round *round = data;
  GcRect all = round->pass->references;
  GcRect tile = {all.x + (round->first_x + index % round->columns * 2) * TILE,
                 all.y + (round->first_y + index / round->columns * 2) * TILE, TILE, TILE};

  tile = gc_rect_intersect(tile, all);
  for (int y = tile.y; y < tile.y + tile.h; y++)
    for (int x = tile.x; x < tile.x + tile.w; x++)
      filter_group(round->pass, x * GC_GROUP_STEP, y * GC_GROUP_STEP);
}

static void clear_plane(const void *data, int c, G_GNUC_UNUSED void *scratch) {
  const GcPlanes *sums = data;

  memset(sums->data + (size_t)c * sums->step, 0, sizeof(float) * sums->step);
}

#define DEFINE_PIXEL_LOOP(name, pixel)                                                             \
  GC_VECTORISED static void name(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {     \
    for (int y = tile.y; y < tile.y + tile.h; y++)                                                 \
      for (int x = tile.x; x < tile.x + tile.w; x++)                                               \
        pixel(data, x, y);                                                                         \
  }

DEFINE_PIXEL_LOOP(resolve_tile, gc_group_resolve)
DEFINE_PIXEL_LOOP(subtract_tile, gc_scales_subtract)
DEFINE_PIXEL_LOOP(add_tile, gc_scales_add)

static void for_pixels(GcRun *run, GcRect rect, GcCpuTileFunc task, const void *data) {
  gc_cpu_for_tiles(run, rect, GC_CPU_CHUNK, 32, 0, task, data);
}

static void filter(GcRun *run, const GcGroupPass *pass, GcRect rect) {
  int columns = gc_div_up(pass->references.w, TILE), rows = gc_div_up(pass->references.h, TILE);

  gc_cpu_for(run, pass->sums.n + 1, 0, clear_plane, &pass->sums);
  for (int i = 0; i < 4 && gc_run_checkpoint(run, i / 4.0); i++) {
    Round round = {pass, i % 2, i / 2, (columns + 1 - i % 2) / 2};

    gc_cpu_for(run, round.columns * ((rows + 1 - i / 2) / 2), 0, filter_tile, &round);
  }
  for_pixels(run, rect, resolve_tile, pass);
}

static void merge(GcRun *run, const GcScalePair *pair, GcRect coarse, GcRect fine) {
  for_pixels(run, coarse, subtract_tile, pair);
  for_pixels(run, fine, add_tile, pair);
}

typedef struct {
  const GcPlanes *noise;
  bool linear;
  const GcView *in, *out;
} Finishing;

static void finish_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Finishing *f = data;
  GcVec row[GC_CPU_CHUNK];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    gc_cpu_read_row(f->in, gc_plain_reading(f->linear), tile.x, y, tile.w, row);
    for (int x = 0; x < tile.w; x++)
      row[x] = gc_scales_finish(f->noise, tile.x + x, y, row[x]);
    gc_cpu_write_row(f->out, f->linear, tile.x, y, tile.w, row);
  }
}

static void finish(GcRun *run, const GcPlanes *noise, bool linear, const GcView *in,
                   const GcView *out, GcRect rect) {
  for_pixels(run, rect, finish_tile, &(Finishing){noise, linear, in, out});
}

const GcScaleLoops gc_cpu_scale_loops = {
    .read = gc_cpu_read_planes, .filter = filter, .merge = merge, .finish = finish};
