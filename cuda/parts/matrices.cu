/* A transformer's operations on the card. */
#include "engine/networks/matrices.h"

#include "cuda/parts/launch.cuh"

namespace {

/* A block of SIDE x SIDE threads makes a tile of the product, DEPTH terms at a time. The layers'
 * widths are multiples of 96. */
constexpr int SIDE = 16, THREADS = SIDE * SIDE, ROWS = 8, COLUMNS = 6, DEPTH = 16;
constexpr int TILE_H = SIDE * ROWS, TILE_W = SIDE * COLUMNS;

/* The padding spreads a column over the banks, and keeps each row aligned for wide loads. */
struct Tiles {
  alignas(16) float a[DEPTH][TILE_H + 4];
  alignas(16) float b[DEPTH][TILE_W + 4];
};

/* Copies DEPTH terms of so many LINES, with zeros beyond the matrix. Neighbouring threads read
 * neighbouring floats, whether those are a line's terms or not. */
template <int LINES>
GC_DEVICE void load_tile(float (*tile)[LINES + 4], const float *from, int pitch, bool terms_follow,
                         int n_lines, int n_terms) {
  GC_UNROLL
  for (int first = 0; first < LINES * DEPTH; first += THREADS) {
    const int i = first + gc_thread();
    const int term = terms_follow ? i % DEPTH : i / LINES;
    const int line = terms_follow ? i / DEPTH : i % LINES;

    tile[term][line] = line < n_lines && term < n_terms
                           ? from[terms_follow ? line * pitch + term : term * pitch + line]
                           : 0;
  }
}

GC_DEVICE void add_terms(const Tiles &tiles, float sums[ROWS][COLUMNS]) {
  GC_UNROLL
  for (int term = 0; term < DEPTH; term++) {
    const auto *a = reinterpret_cast<const float4 *>(&tiles.a[term][threadIdx.y * ROWS]);
    const auto *b = reinterpret_cast<const float2 *>(&tiles.b[term][threadIdx.x * COLUMNS]);
    const float4 a0 = a[0], a1 = a[1];
    const float2 b0 = b[0], b1 = b[1], b2 = b[2];
    const float rows[ROWS] = {a0.x, a0.y, a0.z, a0.w, a1.x, a1.y, a1.z, a1.w};
    const float columns[COLUMNS] = {b0.x, b0.y, b1.x, b1.y, b2.x, b2.y};

    GC_UNROLL
    for (int y = 0; y < ROWS; y++) {
      GC_UNROLL
      for (int x = 0; x < COLUMNS; x++)
        sums[y][x] += rows[y] * columns[x];
    }
  }
}

__global__ void __launch_bounds__(THREADS, 2) multiply_tiles(const GcProduct p) {
  Tiles &tiles = *gc_shared<Tiles>();
  const int left = int(blockIdx.x) * TILE_W, top = int(blockIdx.y) * TILE_H,
            batch = int(blockIdx.z);
  const int x0 = left + int(threadIdx.x) * COLUMNS, y0 = top + int(threadIdx.y) * ROWS;
  const ptrdiff_t b_line = p.b_is_transposed ? p.b_strides.row : 1;
  const ptrdiff_t b_term = p.b_is_transposed ? 1 : p.b_strides.row;
  const float *a =
      p.a + gc_product_offset(&p, p.a_strides, batch) + ptrdiff_t(top) * p.a_strides.row;
  const float *b = p.b + gc_product_offset(&p, p.b_strides, batch) + left * b_line;
  float *c = p.c + gc_product_offset(&p, p.c_strides, batch);
  float sums[ROWS][COLUMNS] = {};

  for (int k = 0; k < p.k; k += DEPTH) {
    load_tile<TILE_H>(tiles.a, a + k, p.a_strides.row, true, p.m - top, p.k - k);
    load_tile<TILE_W>(tiles.b, b + k * b_term, p.b_strides.row, p.b_is_transposed, p.n - left,
                      p.k - k);
    __syncthreads();
    if (x0 < p.n && y0 < p.m)
      add_terms(tiles, sums);
    __syncthreads();
  }
  GC_UNROLL
  for (int y = 0; y < ROWS; y++) {
    GC_UNROLL
    for (int x = 0; x < COLUMNS; x++) {
      if (y0 + y >= p.m || x0 + x >= p.n)
        continue;
      float &result = c[ptrdiff_t(y0 + y) * p.c_strides.row + x0 + x];
      result = gc_activate(p.activation, sums[y][x] * p.scale + (p.bias ? p.bias[x0 + x] : 0)) +
               (p.adds ? result : 0);
    }
  }
}

void product(GcRun *run, const GcProduct *p) {
  gc_launch(run, multiply_tiles,
            dim3(gc_div_up(p->n, TILE_W), gc_div_up(p->m, TILE_H), p->heads * p->windows),
            dim3(SIDE, SIDE), sizeof(Tiles), *p);
}

/* A row of the block's threads has one row of the matrix, and each of them gets the result. */
template <typename Combine> GC_DEVICE float reduce_row(float own, Combine combine) {
  float *row = gc_shared<float>() + threadIdx.y * GC_BLOCK_W;

  __syncthreads();
  row[threadIdx.x] = own;
  __syncthreads();
  own = row[0];
  GC_UNROLL
  for (int i = 1; i < GC_BLOCK_W; i++)
    own = combine(own, row[i]);
  return own;
}

GC_DEVICE float add_row(float own) {
  return reduce_row(own, [](float a, float b) { return a + b; });
}

/* A thread beyond the last row has no length, but takes part in the barriers. */
GC_DEVICE int find_row(int rows, int &length) {
  const int row = gc_block_row() * GC_BLOCK_H + int(threadIdx.y);

  length = row < rows ? length : 0;
  return min(row, rows - 1);
}

template <typename Args> void launch_rows(GcRun *run, void (*kernel)(Args), int rows, Args args) {
  gc_launch(run, kernel, gc_grid(1, gc_div_up(rows, GC_BLOCK_H)), dim3(GC_BLOCK_W, GC_BLOCK_H),
            sizeof(float) * GC_BLOCK_W * GC_BLOCK_H, args);
}

__global__ void normalise_rows(const GcLayerNorm n) {
  int length = n.length;
  const ptrdiff_t start = ptrdiff_t(find_row(n.rows, length)) * n.length;
  const float *from = n.from + start;
  float sum = 0, squares = 0;

  for (int i = int(threadIdx.x); i < length; i += GC_BLOCK_W)
    sum += from[i];
  const float mean = add_row(sum) / float(n.length);
  for (int i = int(threadIdx.x); i < length; i += GC_BLOCK_W)
    squares += (from[i] - mean) * (from[i] - mean);
  const float gain = 1 / sqrtf(add_row(squares) / float(n.length) + n.epsilon);
  for (int i = int(threadIdx.x); i < length; i += GC_BLOCK_W)
    n.to[start + i] = gc_activate(n.activation, (from[i] - mean) * gain * n.gains[i] + n.biases[i]);
}

void layer_norm(GcRun *run, const GcLayerNorm *norm) {
  launch_rows(run, normalise_rows, norm->rows, *norm);
}

struct Softening {
  float *matrix;
  int rows, length;
};

__global__ void soften_rows(const Softening s) {
  int length = s.length;
  float *row = s.matrix + ptrdiff_t(find_row(s.rows, length)) * s.length;
  float largest = -FLT_MAX, sum = 0;

  for (int i = int(threadIdx.x); i < length; i += GC_BLOCK_W)
    largest = fmaxf(largest, row[i]);
  largest = reduce_row(largest, [](float a, float b) { return fmaxf(a, b); });
  for (int i = int(threadIdx.x); i < length; i += GC_BLOCK_W)
    sum += row[i] = gc_exp2((row[i] - largest) * float(M_LOG2E));
  sum = add_row(sum);
  for (int i = int(threadIdx.x); i < length; i += GC_BLOCK_W)
    row[i] /= sum;
}

void softmax(GcRun *run, float *matrix, int rows, int length) {
  launch_rows(run, soften_rows, rows, Softening{matrix, rows, length});
}

} // namespace

extern "C" const GcMatrixOps gc_cuda_matrices = {product, layer_norm, softmax};
