/* Networks on the CPU. A tensor is floats, cell by cell. Each cell's sums are made in the same
 * order wherever it lies, which a library that picks its method by the shape would not do. */
#include "engine/networks/network.h"

#include "engine/cpu/cpu.h"

/* So many cells' sums for so many outputs fill the vector registers. */
enum { CELLS = 6, OUTPUTS = 2 * GC_CPU_LANES };
enum { TILE_W = 8 * CELLS, TILE_H = 4 };

static float *cell_at(const GcTensor *tensor, int x, int y) {
  const GcRect region = tensor->region;

  return (float *)tensor->data +
         ((ptrdiff_t)(y - region.y) * region.w + (x - region.x)) * tensor->channels;
}

static int tile_width(G_GNUC_UNUSED GcRun *run) {
  return GC_NETWORK_ROWS;
}

typedef struct {
  const GcFeed *feed;
  const GcTensor *features;
} Feeding;

static void feed_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Feeding *f = data;

  for (int y = tile.y; y < tile.y + tile.h; y++)
    for (int x = tile.x; x < tile.x + tile.w; x++)
      gc_feed_cell(f->feed, x, y, cell_at(f->features, x, y));
}

static void feed(GcRun *run, const GcFeed *from, const GcTensor *features) {
  gc_cpu_for_tiles(run, features->region, features->region.w, TILE_H, 0, feed_tile,
                   &(Feeding){from, features});
}

/* For each phase and each group of outputs: the biases, and then the weights by tap and input. */
static const float *pack(GcLayer *layer) {
  if (g_once_init_enter(&layer->packed[0])) {
    const int taps = gc_layer_taps(layer), phases = gc_layer_phases(layer);
    float *packed = g_new(float, (size_t)phases * layer->outputs * (taps * layer->inputs + 1));
    float *to = packed;

    for (int phase = 0; phase < phases; phase++)
      for (int first = 0; first < layer->outputs; first += OUTPUTS)
        for (int k = -1; k < taps * layer->inputs; k++)
          for (int o = first; o < first + OUTPUTS; o++)
            *to++ = k < 0 ? gc_layer_bias(layer, o)
                          : gc_half_to_float(gc_layer_weight(layer, phase, o, k / layer->inputs,
                                                             k % layer->inputs));
    g_once_init_leave(&layer->packed[0], packed);
  }
  return layer->packed[0];
}

typedef struct {
  const GcLayer *layer;
  const float *packed;
  const GcTensor *in, *out;
} Convolving;

/* Makes OUTPUTS channels for @n cells of a row, from (@x, @y) on. For GC_LAYER_UP those count the
 * input's cells, and @to is the first one's phase. */
static inline __attribute__((always_inline)) void
convolve_cells(const Convolving *c, const GcLanes *weights, int x, int y, int n, float *to) {
  const GcLayer *layer = c->layer;
  const int side = layer->kind == GC_LAYER_3X3 ? 3 : layer->kind == GC_LAYER_DOWN ? 2 : 1;
  const int stride = side == 2 ? 2 : 1, before = side / 3, run = side * layer->inputs;
  const ptrdiff_t step = (ptrdiff_t)(side == 1 ? 2 : 1) * layer->outputs;
  GcLanes sums[CELLS][2];

#pragma GCC unroll 6
  for (int i = 0; i < CELLS; i++) {
    sums[i][0] = weights[0];
    sums[i][1] = weights[1];
  }
  for (int line = 0; line < side; line++) {
    const float *from[CELLS];

#pragma GCC unroll 6
    for (int i = 0; i < CELLS; i++)
      from[i] = cell_at(c->in, (x + MIN(i, n - 1)) * stride - before, y * stride - before + line);
    for (int k = 0; k < run; k++) {
      weights += 2;
      const GcLanes low = weights[0], high = weights[1];

#pragma GCC unroll 6
      for (int i = 0; i < CELLS; i++) {
        sums[i][0] += low * from[i][k];
        sums[i][1] += high * from[i][k];
      }
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < 2 * CELLS; i++) {
    GcLanes sum = sums[i / 2][i % 2];

    if (i >= 2 * n)
      continue;
    GcLanes *result = (GcLanes *)(to + i / 2 * step) + i % 2;
    if (layer->rectifies)
      sum = (GcLanes)((GcLaneBits)sum & (sum > 0));
    if (layer->adds)
      sum += *result;
    *result = sum;
  }
}

GC_VECTORISED static void convolve_tile(const void *data, GcRect tile,
                                        G_GNUC_UNUSED void *scratch) {
  const Convolving *c = data;
  const int phases = gc_layer_phases(c->layer), spread = phases > 1 ? 2 : 1;
  const ptrdiff_t each = (ptrdiff_t)2 * (gc_layer_taps(c->layer) * c->layer->inputs + 1);
  const GcLanes *weights = (const GcLanes *)c->packed;

  for (int phase = 0; phase < phases; phase++)
    for (int first = 0; first < c->layer->outputs; first += OUTPUTS, weights += each)
      for (int y = tile.y; y < tile.y + tile.h; y++)
        for (int x = tile.x; x < tile.x + tile.w; x += CELLS)
          convolve_cells(c, weights, x, y, MIN(tile.x + tile.w - x, CELLS),
                         cell_at(c->out, spread * x + phase % 2, spread * y + phase / 2) + first);
}

static void convolve(GcRun *run, GcLayer *layer, const GcTensor *in, const GcTensor *out,
                     GcRect rect) {
  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H, 0, convolve_tile,
                   &(Convolving){layer, run->dry ? NULL : pack(layer), in, out});
}

typedef struct {
  const GcTensor *last;
  const GcView *correction;
} Collecting;

static void collect_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Collecting *c = data;

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    for (int x = tile.x; x < tile.x + tile.w; x++) {
      const float *red = cell_at(c->last, x / 2, y / 2) + (y % 2 * 2 + x % 2);

      *gc_plane_at(c->correction, x, y) = gc_vec(red[0], red[4], red[8], 0) * GC_CORRECTION_UNIT;
    }
  }
}

static void collect(GcRun *run, const GcTensor *last, const GcView *correction) {
  gc_cpu_for_tiles(run, correction->region, correction->region.w, 8 * TILE_H, 0, collect_tile,
                   &(Collecting){last, correction});
}

const GcNetworkOps gc_cpu_networks = {sizeof(float), tile_width, feed, convolve, collect};
