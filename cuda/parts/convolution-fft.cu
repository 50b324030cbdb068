/* Large convolutions through the FFT, tile by tile (overlap-save), in three kernels: rows forward
 * from the layer; columns forward, times the kernel's spectrum, and back; rows back into the layer.
 *
 * The error of float32 is relative to the brightest pixel of a tile. That would swamp the colour of
 * a nearly transparent pixel, which is a quotient of two small sums. So a tile with a low alpha in
 * it is flagged by the first kernel and done again in float64. Opaque tiles never are. */
#include "cuda/parts/access.cuh"
#include "cuda/parts/fft.cuh"

namespace {

enum : unsigned { HAS_NON_FINITE = 1, NEEDS_DOUBLE = 2 };

constexpr int ROW_ELEMENTS = 1024;
/* Memory for the tiles in flight. A launch's work grows with it, so a small card gets less. */
constexpr size_t GROUP_BYTES = size_t(128) << 20, PROCESSOR_BYTES = size_t(8) << 20;

template <typename T> constexpr int COLUMN_ELEMENTS = (32 << 10) / sizeof(GcPair<T>);

template <typename T> struct Args {
  GcView in, out;
  GcRect rect;
  int width, height, origin_x, origin_y;
  GcWeighting weighting;

  int bits;           /* of a transform's side */
  int columns, first; /* of the grid of tiles, and the first tile in flight */
  char *tiles;        /* the transforms of the tiles in flight, tile_bytes apart */
  size_t tile_bytes;
  uint8_t *masks;  /* for each of their pixels, the non-finite lanes within reach to its right */
  unsigned *flags; /* for every tile */
  const float *kernel; /* when set, the one tile is the kernel, and its transform the spectrum */
  GcComplex<T> *spectrum, *twiddles;
};

/* The block's tile: its output pixels, and its memory. */
template <typename T> struct Tile {
  GcRect rect;
  int side, in_w, in_h;
  GcPair<T> *pairs;
  uint8_t *masks;
  unsigned *flags;

  __device__ Tile(const Args<T> &a) : side(1 << a.bits) {
    int index = a.first + int(blockIdx.y), w = side - a.width + 1, h = side - a.height + 1;
    int x = index % a.columns * w, y = index / a.columns * h;

    rect = {a.rect.x + x, a.rect.y + y, MIN(w, a.rect.w - x), MIN(h, a.rect.h - y)};
    in_w = rect.w + a.width - 1;
    in_h = a.kernel ? side : rect.h + a.height - 1;
    pairs = reinterpret_cast<GcPair<T> *>(a.tiles + blockIdx.y * a.tile_bytes);
    masks = a.masks + (size_t(blockIdx.y) << 2 * a.bits);
    flags = a.flags + index;
  }

  __device__ bool is_mine(const Args<T> &a) const {
    return a.kernel || bool(*flags & NEEDS_DOUBLE) == (sizeof(T) == sizeof(double));
  }
};

/* With the kernel flipped and its first weight at (0, 0), the valid sums start at (0, 0) too. */
template <typename T> __device__ GcPair<T> flipped_weight(const Args<T> &a, int x, int y) {
  int side = 1 << a.bits, i = -x & (side - 1), j = -y & (side - 1);
  T weight = i < a.width && j < a.height ? a.kernel[j * a.width + i] : 0;

  return {{{weight / T(side * side), 0}, {0, 0}}};
}

template <typename T>
__global__ void __launch_bounds__(GC_FFT_THREADS) rows_forward(const Args<T> a) {
  Tile<T> tile(a);
  int start = int(blockIdx.x) * ROW_ELEMENTS, top = start >> a.bits;
  uint8_t *masks = gc_shared<uint8_t>() + gc_fft_shared_bytes<T>(ROW_ELEMENTS);
  unsigned found = 0;

  if (top >= tile.in_h || (sizeof(T) == sizeof(double) && !tile.is_mine(a)))
    return;
  for (int i = int(threadIdx.x); i < ROW_ELEMENTS; i += GC_FFT_THREADS) {
    int x = i & (tile.side - 1), y = top + (i >> a.bits);
    GcVec p = gc_splat(0);

    if (!a.kernel && x < tile.in_w && y < tile.in_h) {
      p = gc_read(&a.in, a.weighting.reading, tile.rect.x + x - a.origin_x,
                  tile.rect.y + y - a.origin_y);
      found |= a.weighting.quotient && p[3] < 0.5f ? NEEDS_DOUBLE : 0u;
    }
    masks[i] = uint8_t(gc_take_non_finite(&p));
    found |= masks[i] ? HAS_NON_FINITE : 0u;
    gc_fft_element<T>(i) =
        a.kernel ? flipped_weight(a, x, y) : GcPair<T>{{{p[0], p[1]}, {p[2], p[3]}}};
  }
  unsigned non_finite = __syncthreads_or(found & HAS_NON_FINITE) ? HAS_NON_FINITE : 0u;
  found = non_finite | (__syncthreads_or(found & NEEDS_DOUBLE) ? NEEDS_DOUBLE : 0u);
  if (found && threadIdx.x == 0)
    atomicOr(tile.flags, found);

  gc_fft<false>(a.bits, ROW_ELEMENTS, a.twiddles);
  for (int i = int(threadIdx.x); i < ROW_ELEMENTS; i += GC_FFT_THREADS) {
    unsigned mask = 0;

    for (int k = 0; non_finite && k < a.width && (i & (tile.side - 1)) < tile.rect.w; k++)
      mask |= masks[i + k];
    tile.masks[start + i] = uint8_t(mask);
    tile.pairs[start + i] = gc_fft_element<T>(i);
  }
}

/* The spectrum is stored column by column, as this kernel holds its lines. */
template <typename T> __global__ void __launch_bounds__(GC_FFT_THREADS) columns(const Args<T> a) {
  constexpr int ELEMENTS = COLUMN_ELEMENTS<T>;
  Tile<T> tile(a);
  int lines = ELEMENTS >> a.bits, line = int(threadIdx.x) & (lines - 1);
  int first_y = int(threadIdx.x) / lines, step_y = GC_FFT_THREADS / lines;
  GcPair<T> *column = tile.pairs + blockIdx.x * lines + line;
  GcComplex<T> *spectrum = a.spectrum + blockIdx.x * ELEMENTS;

  if (!tile.is_mine(a))
    return;
  GC_UNROLL
  for (int i = 0; i < ELEMENTS / GC_FFT_THREADS; i++) {
    int y = first_y + i * step_y;

    gc_fft_element<T>((line << a.bits) + y) = y < tile.in_h ? column[y << a.bits] : GcPair<T>{};
  }
  gc_fft<false>(a.bits, ELEMENTS, a.twiddles);
  for (int i = int(threadIdx.x); i < ELEMENTS; i += GC_FFT_THREADS) {
    GcPair<T> pair = gc_fft_element<T>(i);

    if (a.kernel)
      spectrum[i] = pair.z[0];
    else
      gc_fft_element<T>(i) = {{pair.z[0] * spectrum[i], pair.z[1] * spectrum[i]}};
  }
  if (a.kernel)
    return;
  gc_fft<true>(a.bits, ELEMENTS, a.twiddles);
  for (int y = first_y; y < tile.rect.h; y += step_y)
    column[y << a.bits] = gc_fft_element<T>((line << a.bits) + y);
}

template <typename T> __global__ void __launch_bounds__(GC_FFT_THREADS) rows_back(const Args<T> a) {
  Tile<T> tile(a);
  int start = int(blockIdx.x) * ROW_ELEMENTS, top = start >> a.bits;

  if (top >= tile.rect.h || !tile.is_mine(a))
    return;
  bool non_finite = *tile.flags & HAS_NON_FINITE;
  GC_UNROLL
  for (int i = 0; i < ROW_ELEMENTS; i += GC_FFT_THREADS)
    gc_fft_element<T>(i + int(threadIdx.x)) = tile.pairs[start + i + int(threadIdx.x)];
  gc_fft<true>(a.bits, ROW_ELEMENTS, a.twiddles);
  for (int i = int(threadIdx.x); i < ROW_ELEMENTS; i += GC_FFT_THREADS) {
    int x = i & (tile.side - 1), y = top + (i >> a.bits);
    GcPair<T> pair = gc_fft_element<T>(i);
    GcVec sum =
        gc_vec(float(pair.z[0].re), float(pair.z[0].im), float(pair.z[1].re), float(pair.z[1].im));
    unsigned mask = 0;

    if (x >= tile.rect.w || y >= tile.rect.h)
      continue;
    if (a.weighting.quotient && fabsf(sum[3]) < float(GC_FFT_NOISE))
      sum[3] = 0;
    for (int k = 0; non_finite && k < a.height; k++)
      mask |= tile.masks[start + i + (k << a.bits)];
    x += tile.rect.x;
    y += tile.rect.y;
    gc_put<GC_ANY>(a.out, a.weighting.reading.linear, x, y,
                   gc_finish<GC_ANY>(a.weighting, a.in, x, y, gc_put_non_finite(sum, mask)));
  }
}

template <typename T> __global__ void make_twiddles(const Args<T> a) {
  int k = int(blockIdx.x * blockDim.x + threadIdx.x);
  double angle = -2 * M_PI * k / (1 << a.bits);

  if (k < 1 << a.bits)
    a.twiddles[k] = {T(cos(angle)), T(sin(angle))};
}

template <typename T> void launch_forward(GcRun *run, const Args<T> &args, int n_tiles) {
  gc_launch(run, rows_forward<T>, dim3((1 << 2 * args.bits) / ROW_ELEMENTS, n_tiles),
            GC_FFT_THREADS, gc_fft_shared_bytes<T>(ROW_ELEMENTS) + ROW_ELEMENTS, args);
  gc_launch(run, columns<T>, dim3((1 << 2 * args.bits) / COLUMN_ELEMENTS<T>, n_tiles),
            GC_FFT_THREADS, gc_fft_shared_bytes<T>(COLUMN_ELEMENTS<T>), args);
}

/* How the tiles lie over the output, and the memory for those in flight. */
struct Tiling {
  int bits, columns;
  char *tiles;
  size_t tile_bytes;
  uint8_t *masks;
  unsigned *flags;
};

/* Returns what all launches share, and makes the kernel's spectrum, unless an earlier band has. */
template <typename T>
Args<T> prepare(GcRun *run, const GcConvolution *k, const GcView *in, const GcView *out,
                GcRect rect, const Tiling &t) {
  int side = 1 << t.bits;
  bool fresh = false;
  auto *spectrum =
      static_cast<GcComplex<T> *>(gc_run_cached(run, reinterpret_cast<const char *>(k) + sizeof(T),
                                                sizeof(GcComplex<T>) * side * (side + 1), &fresh));
  Args<T> args = {};

  args.in = *in;
  args.out = *out;
  args.rect = rect;
  args.width = k->width;
  args.height = k->height;
  args.origin_x = k->origin_x;
  args.origin_y = k->origin_y;
  args.weighting = k->weighting;
  args.bits = t.bits;
  args.columns = t.columns;
  args.tiles = t.tiles;
  args.tile_bytes = t.tile_bytes;
  args.masks = t.masks;
  args.flags = t.flags;
  args.spectrum = spectrum;
  args.twiddles = spectrum ? spectrum + side * side : nullptr;
  if (fresh) {
    Args<T> of_kernel = args;

    of_kernel.kernel = static_cast<const float *>(
        gc_cuda_table(run, k->weights, sizeof(float) * k->width * k->height));
    gc_launch(run, make_twiddles<T>, side / GC_FFT_THREADS, GC_FFT_THREADS, 0, of_kernel);
    launch_forward(run, of_kernel, 1);
  }
  return args;
}

template <typename T> void convolve_tiles(GcRun *run, Args<T> args, int first, int n_tiles) {
  args.first = first;
  launch_forward(run, args, n_tiles);
  gc_launch(run, rows_back<T>, dim3((1 << 2 * args.bits) / ROW_ELEMENTS, n_tiles), GC_FFT_THREADS,
            gc_fft_shared_bytes<T>(ROW_ELEMENTS), args);
}

} // namespace

void gc_cuda_convolve_by_fft(GcRun *run, const GcConvolution *k, const GcView *in,
                             const GcView *out, GcRect rect) {
  /* Tiles overlap by the kernel, so a large kernel wastes less in a tile of 1024 than of 256. */
  int bits = MAX(k->width, k->height) <= 104 ? 8 : 10, side = 1 << bits;
  int columns = gc_div_up(rect.w, side - k->width + 1);
  int n_tiles = columns * gc_div_up(rect.h, side - k->height + 1);
  bool both = k->weighting.quotient;
  size_t used = run->used, tile_bytes = sizeof(GcVec) * side * side * (both ? 2 : 1);
  size_t group_bytes = MIN(GROUP_BYTES, PROCESSOR_BYTES * gc_cuda(run)->device->n_processors);
  int most = CLAMP(int(group_bytes / tile_bytes), 1, n_tiles);
  Tiling tiling = {bits,
                   columns,
                   static_cast<char *>(gc_run_scratch(run, most * tile_bytes)),
                   tile_bytes,
                   static_cast<uint8_t *>(gc_run_scratch(run, size_t(most) * side * side)),
                   static_cast<unsigned *>(gc_run_scratch(run, n_tiles * sizeof(unsigned)))};

  GC_RUN_CUDA(run, cudaMemsetAsync, tiling.flags, 0, n_tiles * sizeof(unsigned),
              gc_cuda(run)->stream);
  Args<float> in_float = prepare<float>(run, k, in, out, rect, tiling);
  Args<double> in_double = both ? prepare<double>(run, k, in, out, rect, tiling) : Args<double>{};

  for (int first = 0; first < n_tiles && !run->error; first += most) {
    int count = MIN(most, n_tiles - first);

    convolve_tiles(run, in_float, first, count);
    if (both)
      convolve_tiles(run, in_double, first, count);
  }
  run->used = used;
}
