/* Desaturate alone on integers, at nearly the speed of a copy. A thread loads whole 16-byte words,
 * and converts only the grey back. All else goes through the kernel for point steps, which gives
 * the same levels. */
#include "cuda/filters/maps.h"
#include "cuda/parts/access.cuh"
#include "engine/filters/tone/desaturate.h"

namespace {

constexpr int LEVELS = 256, THREADS = GC_BLOCK_W * GC_BLOCK_H;
static_assert(THREADS == LEVELS, "a thread tabulates one level");

struct Args {
  GcDesaturate state;
  const char *in;
  char *out;
  size_t in_pitch, out_pitch;
  GcRect groups;
};

/* The fewest pixels that are whole 16-byte words. */
template <typename Sample, int CHANNELS> struct Group {
  static constexpr int N_QUADS = CHANNELS == 3 ? 3 : 1, PER_WORD = 4 / sizeof(Sample);
  static constexpr int N_SAMPLES = 4 * N_QUADS * PER_WORD, N_PIXELS = N_SAMPLES / CHANNELS;
  static constexpr int BITS = 8 * sizeof(Sample);

  uint32_t words[4 * N_QUADS];

  __device__ uint32_t level(int i) const {
    return Sample(words[i / PER_WORD] >> i % PER_WORD * BITS);
  }
};

GC_DEVICE float to_rule(const GcDesaturate &d, float stored) {
  return gc_to_space(&d.space, gc_splat(stored), d.stored_linear, d.rule_linear)[0];
}

template <typename Sample, int CHANNELS> __global__ void desaturate(const Args a) {
  using Pixels = Group<Sample, CHANNELS>;
  constexpr float WHITE = Sample(~0u);
  const GcDesaturate &d = a.state;
  Pixels in = {}, out = {};
  int x, y;
  const bool inside = gc_find_pixel(a.groups, x, y);
  auto value = [](uint32_t level) {
    return fmaf(gc_bits_float(level | 0x4b000000u), 1 / WHITE, -0x1p23f * (1 / WHITE));
  };

  GC_UNROLL
  for (size_t i = 0; inside && i < Pixels::N_QUADS; i++) {
    const uint4 quad =
        reinterpret_cast<const uint4 *>(a.in + y * a.in_pitch)[x * Pixels::N_QUADS + i];

    memcpy(in.words + 4 * i, &quad, sizeof quad);
  }
  if (sizeof(Sample) == 1) {
    gc_shared<float>()[gc_thread()] = to_rule(d, value(gc_thread()));
    __syncthreads();
  }
  if (!inside)
    return;
  GC_UNROLL
  for (int first = 0; first < Pixels::N_SAMPLES; first += CHANNELS) {
    float colours[3];

    GC_UNROLL
    for (int c = 0; c < 3; c++)
      colours[c] = sizeof(Sample) == 1 ? gc_shared<float>()[in.level(first + c)]
                                       : to_rule(d, value(in.level(first + c)));

    /* Integers survive the trip through the tone curve, so a grey stays as it is. */
    const GcVec grey =
        gc_to_space(&d.space, gc_splat(gc_desaturate(&d, colours[0], colours[1], colours[2])),
                    d.rule_linear, d.stored_linear);
    const uint32_t level = Sample(gc_float_bits(fmaf(gc_saturate(grey[0]), WHITE, 0x1p23f)));

    GC_UNROLL
    for (int i = first; i < first + CHANNELS; i++)
      out.words[i / Pixels::PER_WORD] += (i - first < 3 ? level : in.level(i))
                                         << i % Pixels::PER_WORD * Pixels::BITS;
  }
  GC_UNROLL
  for (size_t i = 0; i < Pixels::N_QUADS; i++)
    reinterpret_cast<uint4 *>(a.out + y * a.out_pitch)[x * Pixels::N_QUADS + i] = {
        out.words[4 * i], out.words[4 * i + 1], out.words[4 * i + 2], out.words[4 * i + 3]};
}

/* Returns how many columns it has done. */
template <typename Sample, int CHANNELS>
int launch(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  constexpr int N = Group<Sample, CHANNELS>::N_PIXELS;
  const GcRect groups = {0, 0, rect.w / N, rect.h};

  if (groups.w == 0 || gc_view_column(in, rect.x) % N != 0 || gc_view_column(out, rect.x) % N != 0)
    return 0;
  gc_launch(run, desaturate<Sample, CHANNELS>, gc_grid(groups, GC_BLOCK_W, GC_BLOCK_H),
            dim3(GC_BLOCK_W, GC_BLOCK_H), LEVELS * sizeof(float),
            Args{*static_cast<const GcDesaturate *>(stage->state), gc_view_at(in, rect.x, rect.y),
                 gc_view_at(out, rect.x, rect.y), in->pitch, out->pitch, groups});
  return groups.w * N;
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  const GcFormat &format = in->format;
  const GcPoints points = {{stage}, 1};

  if (format.type <= GC_U16 && gc_format_equal(&format, &out->format)) {
    const auto start = format.type == GC_U8
                           ? (format.alpha ? launch<uint8_t, 4> : launch<uint8_t, 3>)
                           : (format.alpha ? launch<uint16_t, 4> : launch<uint16_t, 3>);
    const int done = start(run, stage, in, out, rect);

    rect.x += done;
    rect.w -= done;
  }
  if (rect.w > 0)
    gc_cuda_points(run, &points, in, out, rect);
}

} // namespace

extern "C" const GcEntry gc_desaturate_cuda = {apply, nullptr};
