/* A transformer's operations on the CPU. */
#include "engine/networks/matrices.h"

#include "engine/cpu/cpu.h"

/* The sums of so many rows and columns fill the vector registers. */
enum { ROWS = 6, COLUMNS = 2 * GC_CPU_LANES };
/* A task's rows stay in the second-level cache while its panels of COLUMNS go by. */
enum { TASK_ROWS = 64 * ROWS, TASK_COLUMNS = 6 * COLUMNS };

/* Copies COLUMNS columns of b, from @first on, so that each row of them is two vectors. */
GC_INLINE void pack_panel(const GcProduct *p, const float *b, int first, float *panel) {
  const ptrdiff_t pitch = p->b_strides.row;
  const int n = MIN(p->n - first, COLUMNS);

  if (n < COLUMNS)
    memset(panel, 0, (size_t)p->k * COLUMNS * sizeof(float));
  for (ptrdiff_t k = 0; k < p->k; k++)
    for (ptrdiff_t i = 0; i < n; i++)
      panel[k * COLUMNS + i] =
          p->b_is_transposed ? b[(first + i) * pitch + k] : b[k * pitch + first + i];
}

/* Rows beyond @n_rows repeat the last one. */
GC_INLINE void multiply(const GcProduct *p, const float *a, int n_rows, const GcLanes *panel,
                        float results[ROWS * COLUMNS]) {
  const float *rows[ROWS];
  GcLanes sums[ROWS][2] = {0};

#pragma GCC unroll 6
  for (int i = 0; i < ROWS; i++)
    rows[i] = a + (ptrdiff_t)MIN(i, n_rows - 1) * p->a_strides.row;
  for (ptrdiff_t k = 0; k < p->k; k++) {
    const GcLanes low = panel[2 * k], high = panel[2 * k + 1];

#pragma GCC unroll 6
    for (int i = 0; i < ROWS; i++) {
      sums[i][0] += low * rows[i][k];
      sums[i][1] += high * rows[i][k];
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < 2 * ROWS; i++)
    ((GcLanes *)results)[i] = sums[i / 2][i % 2] * p->scale;
}

GC_INLINE void finish(const GcProduct *p, float results[ROWS * COLUMNS], const float bias[COLUMNS],
                      float *c, int n_rows, int n_columns) {
  for (int i = 0; i < 2 * ROWS; i++)
    ((GcLanes *)results)[i] += ((const GcLanes *)bias)[i % 2];
  for (int i = 0; i < ROWS * COLUMNS && p->activation == GC_GELU; i++)
    results[i] = gc_gelu(results[i]);
  for (int i = 0; i < ROWS * COLUMNS && p->activation == GC_RELU; i++)
    results[i] = MAX(results[i], 0);
  for (ptrdiff_t y = 0; y < n_rows; y++, c += p->c_strides.row)
    for (int x = 0; x < n_columns; x++)
      c[x] = results[y * COLUMNS + x] + (p->adds ? c[x] : 0);
}

GC_VECTORISED static void do_task(const void *data, int index, void *panel) {
  const GcProduct p = *(const GcProduct *)data;
  const int across = gc_div_up(p.n, TASK_COLUMNS), down = gc_div_up(p.m, TASK_ROWS);
  const int left = index % across * TASK_COLUMNS, top = index / across % down * TASK_ROWS;
  const int batch = index / across / down;
  const float *a = p.a + gc_product_offset(&p, p.a_strides, batch);
  float *c = p.c + gc_product_offset(&p, p.c_strides, batch);

  for (int x = left; x < MIN(left + TASK_COLUMNS, p.n); x += COLUMNS) {
    const int n_columns = MIN(p.n - x, COLUMNS);
    float bias[COLUMNS] = {0}, results[ROWS * COLUMNS];

    if (p.bias)
      memcpy(bias, p.bias + x, (size_t)n_columns * sizeof(float));
    pack_panel(&p, p.b + gc_product_offset(&p, p.b_strides, batch), x, panel);
    for (int y = top; y < MIN(top + TASK_ROWS, p.m); y += ROWS) {
      multiply(&p, a + (ptrdiff_t)y * p.a_strides.row, p.m - y, panel, results);
      finish(&p, results, bias, c + (ptrdiff_t)y * p.c_strides.row + x, MIN(p.m - y, ROWS),
             n_columns);
    }
  }
}

static void product(GcRun *run, const GcProduct *p) {
  gc_cpu_for(run,
             gc_div_up(p->n, TASK_COLUMNS) * gc_div_up(p->m, TASK_ROWS) * p->heads * p->windows,
             (size_t)p->k * COLUMNS * sizeof(float), do_task, p);
}

/* The sum of the distances from @centre, or of their squares. */
GC_INLINE float add_up(const float *row, int length, float centre, bool squares) {
  GcLanes sums = {0};
  float sum = 0;
  int i = 0;

  for (; i + GC_CPU_LANES <= length; i += GC_CPU_LANES) {
    const GcLanes distances = *(const GcLanes *)(row + i) - centre;

    if (squares)
      sums += distances * distances;
    else
      sums += distances;
  }
  for (; i < length; i++)
    sum += (row[i] - centre) * (squares ? row[i] - centre : 1);
  for (i = 0; i < GC_CPU_LANES; i++)
    sum += sums[i];
  return sum;
}

GC_VECTORISED static void normalise_rows(const void *data, GcRect tile,
                                         G_GNUC_UNUSED void *scratch) {
  const GcLayerNorm n = *(const GcLayerNorm *)data;

  for (ptrdiff_t y = tile.y; y < tile.y + tile.h; y++) {
    const float *from = n.from + y * n.length;
    float *to = n.to + y * n.length;
    const float mean = add_up(from, n.length, 0, false) / (float)n.length;
    const float gain = 1 / sqrtf(add_up(from, n.length, mean, true) / (float)n.length + n.epsilon);

    for (int i = 0; i < n.length; i++)
      to[i] = gc_activate(n.activation, (from[i] - mean) * gain * n.gains[i] + n.biases[i]);
  }
}

static void for_rows(GcRun *run, int rows, int length, GcCpuTileFunc func, const void *data) {
  gc_cpu_for_tiles(run, (GcRect){0, 0, length, rows}, length, gc_div_up(1 << 16, length), 0, func,
                   data);
}

static void layer_norm(GcRun *run, const GcLayerNorm *norm) {
  for_rows(run, norm->rows, norm->length, normalise_rows, norm);
}

GC_INLINE float find_largest(const float *row, int length) {
  float largest[GC_CPU_LANES];
  int i = 0;

  for (int lane = 0; lane < GC_CPU_LANES; lane++)
    largest[lane] = row[0];
  for (; i + GC_CPU_LANES <= length; i += GC_CPU_LANES)
    for (int lane = 0; lane < GC_CPU_LANES; lane++)
      largest[lane] = MAX(largest[lane], row[i + lane]);
  for (; i < length; i++)
    largest[0] = MAX(largest[0], row[i]);
  for (int lane = 1; lane < GC_CPU_LANES; lane++)
    largest[0] = MAX(largest[0], largest[lane]);
  return largest[0];
}

/* The least power keeps the weights and their products from being subnormal, which is slow. */
GC_VECTORISED static void soften_rows(const void *matrix, GcRect tile,
                                      G_GNUC_UNUSED void *scratch) {
  for (ptrdiff_t y = tile.y; y < tile.y + tile.h; y++) {
    float *row = (float *)matrix + y * tile.w;
    const float largest = find_largest(row, tile.w);

    for (int i = 0; i < tile.w; i++)
      row[i] = gc_exp2(MAX((row[i] - largest) * (float)M_LOG2E, -60.f));
    const float share = 1 / add_up(row, tile.w, 0, false);
    for (int i = 0; i < tile.w; i++)
      row[i] *= share;
  }
}

static void softmax(GcRun *run, float *matrix, int rows, int length) {
  for_rows(run, rows, length, soften_rows, matrix);
}

const GcMatrixOps gc_cpu_matrices = {product, layer_norm, softmax};
