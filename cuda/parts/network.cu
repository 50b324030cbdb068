/* Networks on the card. */
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 750
#include "cuda/parts/network-tensor-cores.cuh"
#else
#include "cuda/parts/network-plain.cuh"
#endif

namespace {

using namespace layers;

/* A tile gives each multiprocessor the same work, on any card. */
int tile_width(GcRun *run) {
  return MAX(64 * gc_cuda(run)->device->n_processors, GC_NETWORK_ROWS);
}

GC_INLINE uint4 *cell_at(const GcTensor &tensor, int x, int y) {
  const GcRect region = tensor.region;

  return static_cast<uint4 *>(tensor.data) + ((y - region.y) * region.w + (x - region.x));
}

GC_INLINE int count_cells(const GcTensor &tensor) {
  return tensor.region.w * tensor.region.h;
}

struct Feeding {
  GcFeed feed;
  GcTensor features;
};

__global__ void feed_cells(const Feeding f) {
  float features[GC_FEATURES];
  int x, y;

  if (!gc_find_pixel(f.features.region, x, y))
    return;
  gc_feed_cell(&f.feed, x, y, features);
  *cell_at(f.features, x, y) = to_packet(features);
  cell_at(f.features, x, y)[count_cells(f.features)] = to_packet(features + PACKET);
}

void feed(GcRun *run, const GcFeed *from, const GcTensor *features) {
  gc_launch_pixels(run, feed_cells, features->region, {*from, *features});
}

template <int SIDE, int OUTPUTS>
__global__ void __launch_bounds__(THREADS, 3) convolve_tiles(const Args a) {
  convolve<SIDE, OUTPUTS>(a);
}

size_t count_packed_bytes(const GcLayer *layer) {
  const size_t weights = size_t(layer->inputs) * gc_layer_taps(layer) * gc_layer_phases(layer);

  return layer->outputs * (sizeof(float) + weights * sizeof(uint16_t));
}

/* The biases, and then Args::weights. */
template <int SIDE, int OUTPUTS> const void *pack(GcLayer *layer) {
  if (g_once_init_enter(&layer->packed[1])) {
    auto *biases = static_cast<float *>(g_malloc(count_packed_bytes(layer)));
    auto *to = reinterpret_cast<uint16_t *>(biases + layer->outputs);
    const int sixteens = layer->inputs / 16, steps = gc_layer_taps(layer) * sixteens;

    for (int output = 0; output < layer->outputs; output++)
      biases[output] = gc_layer_bias(layer, output);
    for (int phase = 0; phase < gc_layer_phases(layer); phase++)
      for (int first = 0; first < layer->outputs; first += OUTPUTS)
        for (int step = 0; step < steps; step++)
          for (int i = 0; i < 16 * OUTPUTS; i++)
            *to++ = gc_layer_weight(layer, phase, first + i / 128 * 8 + i / 8 % 8,
                                    SIDE == 3 ? step % 9 : step / sixteens,
                                    (SIDE == 3 ? step / 9 : step % sixteens) * 16 + i / 64 % 2 * 8 +
                                        i % 8);
    g_once_init_leave(&layer->packed[1], biases);
  }
  return layer->packed[1];
}

template <int SIDE, int OUTPUTS>
void launch(GcRun *run, GcLayer *layer, const GcTensor &in, const GcTensor &out, GcRect cells) {
  using S = Shape<SIDE, OUTPUTS>;
  const auto *biases = static_cast<const float *>(
      gc_cuda_table(run, pack<SIDE, OUTPUTS>(layer), count_packed_bytes(layer)));
  const int spread = layer->kind == GC_LAYER_UP ? 2 : 1;
  const int stride = layer->kind == GC_LAYER_DOWN ? 2 : 1, groups = layer->outputs / OUTPUTS;
  /* A card with less has no tensor cores, and the plain path needs only 27 KB. */
  const size_t shared_bytes = MIN(S::SHARED_BYTES, size_t(gc_cuda(run)->device->shared_bytes));

  if (!gc_run_is_live(run))
    return;
  const Args args = {cell_at(in, cells.x * stride - SIDE / 2, cells.y * stride - SIDE / 2),
                     cell_at(out, cells.x * spread, cells.y * spread),
                     biases,
                     reinterpret_cast<const uint4 *>(biases + layer->outputs),
                     in.region.w,
                     count_cells(in),
                     out.region.w,
                     count_cells(out),
                     cells.w,
                     cells.h,
                     layer->inputs / PACKET,
                     groups,
                     gc_layer_taps(layer) * layer->inputs / (16 * S::STEPS),
                     layer->kind,
                     layer->rectifies,
                     layer->adds};
  gc_launch(run, convolve_tiles<SIDE, OUTPUTS>,
            dim3(gc_div_up(cells.w, TILE_W) * groups * gc_layer_phases(layer),
                 gc_div_up(cells.h, TILE_H)),
            THREADS, shared_bytes, args);
}

void run_layer(GcRun *run, GcLayer *layer, const GcTensor *in, const GcTensor *out, GcRect rect) {
  if (layer->kind != GC_LAYER_3X3)
    launch<1, GC_CHANNEL_GROUP>(run, layer, *in, *out, rect);
  else if (layer->outputs == GC_FEATURES)
    launch<3, GC_FEATURES>(run, layer, *in, *out, rect);
  else
    launch<3, GC_CHANNEL_GROUP>(run, layer, *in, *out, rect);
}

struct Collecting {
  GcTensor last;
  GcView correction;
};

__global__ void collect_pixels(const Collecting c) {
  int x, y;

  if (!gc_find_pixel(c.correction.region, x, y))
    return;
  const uint4 *cell = cell_at(c.last, x / 2, y / 2);
  const uint16_t *red = reinterpret_cast<const uint16_t *>(cell) + (y % 2 * 2 + x % 2);
  const uint16_t blue = red[ptrdiff_t(PACKET) * count_cells(c.last)];
  *gc_plane_at(&c.correction, x, y) =
      gc_vec(gc_half_to_float(red[0]), gc_half_to_float(red[4]), gc_half_to_float(blue), 0) *
      GC_CORRECTION_UNIT;
}

void collect(GcRun *run, const GcTensor *last, const GcView *correction) {
  gc_launch_pixels(run, collect_pixels, correction->region, {*last, *correction});
}

} // namespace

extern "C" const GcNetworkOps gc_cuda_networks = {sizeof(uint16_t), tile_width, feed, run_layer,
                                                  collect};
