/* Deconvolution of a narrow Gaussian, in planes: their geometry, and the CPU's loops. */
#include "engine/filters/blur/deconvolve.h"

#include "engine/cpu/cpu.h"

/* The card reads rows in whole sectors. */
#define PITCH_UNIT 8

/* Repeated blurs make one Gaussian. At 10 sigmas it is down to 2e-22, so pixels further off cannot
 * change even the last bit of a result. */
#define FARTHEST_SIGMAS 10

int gc_deconvolve_reach(const GcDeconvolve *d, int iterations) {
  return MIN(2 * d->radius * iterations,
             (int)ceil(FARTHEST_SIGMAS * d->sigma * sqrt(2 * iterations)));
}

GcDeconvolvePlanes gc_deconvolve_planes(GcRun *run, const GcStage *stage, GcRect rect) {
  GcDeconvolvePlanes planes = {
      gc_rect_pad(rect, stage->margin_x), gc_is_grey(&stage->input) ? 1 : 3,
      .with_alpha = stage->input.alpha || stage->border == GC_BORDER_TRANSPARENT,
      .pedestal = ((const GcDeconvolve *)stage->state)->pedestal};

  if (stage->border == GC_BORDER_EXTEND)
    planes.area = gc_rect_intersect(planes.area, (GcRect){0, 0, stage->width, stage->height});
  planes.pitch = gc_div_up(planes.area.w, PITCH_UNIT) * PITCH_UNIT;
  planes.size = (size_t)planes.pitch * (size_t)planes.area.h;

  size_t bytes = planes.size * (size_t)(planes.n_colors + planes.with_alpha) * sizeof(float);
  planes.next = planes.observed = gc_run_scratch(run, bytes);
  for (int i = 0; i < 2; i++)
    planes.estimates[i] = gc_run_scratch(run, bytes);
  return planes;
}

/* Each iteration needs less of the margin. The next may still read an older estimate beyond that
 * margin, so the first two iterations fill their planes. */
GcRect gc_deconvolve_advance(GcDeconvolvePlanes *planes, const GcDeconvolve *d, GcRect rect,
                             int index) {
  int margin = gc_deconvolve_reach(d, d->iterations - (index < 2 ? 0 : index + 1));
  GcRect region = gc_rect_intersect(gc_rect_pad(rect, margin), planes->area);

  planes->estimate = planes->next;
  planes->next = planes->estimates[index % 2];
  return (GcRect){region.x - planes->area.x, region.y - planes->area.y, region.w, region.h};
}

enum { MARGINS = 2 * GC_DECONVOLVE_MAX_RADIUS, SPAN = 256, TILE_W = SPAN - MARGINS, TILE_H = 96 };

enum { LANES = GC_CPU_LANES, GROUP = 8 };

/* Rows a power of two apart would compete for the same cache sets. */
typedef struct {
  float rows[TILE_H + 2 * MARGINS][SPAN + MARGINS];
  float line[SPAN + MARGINS];
} Scratch;

typedef struct {
  const GcDeconvolve *deconvolve;
  const GcDeconvolvePlanes *planes;
  const GcView *in, *out;
} Task;

/* Blurs at least @n samples, with taps that lie @stride apart. @to may be @from. */
GC_INLINE void blur(const GcDeconvolve *d, float *to, const float *from, size_t stride, int n) {
  for (size_t x = 0; x < (size_t)n; x += (size_t)GROUP * LANES) {
    GcLanes sums[GROUP] = {{0}};

    for (size_t tap = 0; tap <= 2 * (size_t)d->radius; tap++) {
#pragma GCC unroll 8
      for (size_t i = 0; i < GROUP; i++)
        sums[i] += ((const GcLanes *)(from + tap * stride + x))[i] * d->blur.row[tap];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++)
      ((GcLanes *)(to + x))[i] = sums[i];
  }
}

/* Repeats the samples from @first up to @end over the rest of @n. */
GC_INLINE void extend(float *row, int first, int end, int n) {
  for (int x = 0; x < first; x++)
    row[x] = row[first];
  for (int x = end; x < n; x++)
    row[x] = row[end - 1];
}

GC_INLINE void iterate_plane(const GcDeconvolve *d, const GcDeconvolvePlanes *p, size_t plane,
                             GcRect tile, Scratch *s) {
  const GcRect whole = {0, 0, p->area.w, p->area.h};
  const GcRect outer = gc_rect_pad(tile, 2 * d->radius), inner = gc_rect_pad(tile, d->radius);
  const GcRect read = gc_rect_intersect(outer, whole), known = gc_rect_intersect(inner, whole);
  const size_t stride = G_N_ELEMENTS(s->rows[0]), pitch = (size_t)p->pitch;
  const int first = known.y - inner.y, last = first + known.h - 1, left = known.x - inner.x;

  for (int y = 0; y < outer.h; y++) {
    const float *from = p->estimate + plane + (size_t)CLAMP(outer.y + y, 0, whole.h - 1) * pitch;

    memcpy(s->line + (read.x - outer.x), from + read.x, sizeof(float) * (size_t)read.w);
    extend(s->line, read.x - outer.x, read.x + read.w - outer.x, outer.w);
    blur(d, s->rows[y], s->line, 1, inner.w);
  }
  for (int y = first; y <= last; y++) {
    const float *observed = p->observed + plane + (size_t)(inner.y + y) * pitch + known.x;
    float *ratios = s->rows[y] + left;

    blur(d, s->rows[y], s->rows[y], stride, inner.w);
    for (int x = 0; x < known.w; x++)
      ratios[x] = observed[x] == 0 || ratios[x] <= GC_MIN_BLURRED ? 0 : observed[x] / ratios[x];
    extend(s->rows[y], left, left + known.w, inner.w);
  }
  for (int y = 0; y < inner.h; y++)
    if (y < first || y > last)
      memcpy(s->rows[y], s->rows[CLAMP(y, first, last)], sizeof s->rows[0]);
  for (int y = 0; y < tile.h; y++) {
    size_t start = plane + (size_t)(tile.y + y) * pitch + (size_t)tile.x;

    blur(d, s->line, s->rows[y], stride, inner.w);
    blur(d, s->rows[y], s->line, 1, tile.w);
    for (size_t x = 0; x < (size_t)tile.w; x++)
      p->next[start + x] = p->estimate[start + x] * s->rows[y][x];
  }
}

GC_VECTORISED static void iterate_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcDeconvolve d = *task->deconvolve;
  const GcDeconvolvePlanes planes = *task->planes;
  Scratch *s = scratch;

  /* A blur reads beyond its samples, where stale NaNs or denormals could slow it down. */
  memset(s->line, 0, sizeof s->line);
  for (int c = 0; c < planes.n_colors + planes.with_alpha; c++)
    iterate_plane(&d, &planes, (size_t)c * planes.size, tile, s);
}

GC_VECTORISED static void observe_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Task *task = data;
  const GcDeconvolvePlanes planes = *task->planes;
  const GcReading reading = task->deconvolve->blur.weighting.reading;
  GcVec row[SPAN];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    gc_cpu_read_row(task->in, reading, tile.x, y, tile.w, row);
    for (int x = 0; x < tile.w; x++)
      gc_deconvolve_observe(&planes, task->in, reading.border, tile.x + x, y, row[x]);
  }
}

GC_VECTORISED static void finish_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Task *task = data;
  const GcDeconvolvePlanes planes = *task->planes;
  const GcReading reading = task->deconvolve->blur.weighting.reading;
  GcVec row[SPAN];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    gc_cpu_read_row(task->in, reading, tile.x, y, tile.w, row);
    for (int x = 0; x < tile.w; x++)
      row[x] = gc_deconvolve_result(&planes, tile.x + x, y, row[x]);
    gc_cpu_write_row(task->out, reading.linear, tile.x, y, tile.w, row);
  }
}

void gc_cpu_deconvolve_by_planes(GcRun *run, const GcStage *stage, const GcView *in,
                                 const GcView *out, GcRect rect) {
  const GcDeconvolve *d = stage->state;
  GcDeconvolvePlanes planes = gc_deconvolve_planes(run, stage, rect);
  const Task task = {d, &planes, in, out};

  gc_cpu_for_tiles(run, planes.area, SPAN, TILE_H, 0, observe_tile, &task);
  for (int i = 0; i < d->iterations && gc_run_checkpoint(run, (double)i / d->iterations); i++)
    gc_cpu_for_tiles(run, gc_deconvolve_advance(&planes, d, rect, i), TILE_W, TILE_H,
                     sizeof(Scratch), iterate_tile, &task);
  gc_cpu_for_tiles(run, rect, SPAN, TILE_H, 0, finish_tile, &task);
}
