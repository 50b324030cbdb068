/* 3x3 and 5x5 convolution of 8- and 16-bit samples that need no conversion and have no alpha. A row
 * is then just a list of samples. A thread has a few words of it, and goes down a run of rows: it
 * loads and converts each row once, and adds it to the sums of all the rows that it reaches. The
 * samples at the sides, which are not whole words or reach beyond the view, have blocks of their
 * own.
 */
#include "cuda/parts/access.cuh"

namespace {

constexpr int SAMPLES = 8, THREADS = 128, LARGEST_SIDE = 5, LONGEST_RUN = 32;

struct Args {
  GcView in, out;
  GcRect rect;
  int start, end; /* of the middle's samples, counted from the rectangle's left edge */
  int middle_blocks, run, origin_x, origin_y;
  GcBorder border;
  float offset; /* in levels */
  float weights[LARGEST_SIDE * LARGEST_SIDE];
};

/* The samples of one row that a thread's sums reach, as they are stored. */
template <typename Sample, int N> struct Row {
  static constexpr int PER_WORD = 4 / sizeof(Sample), N_WORDS = (N + PER_WORD - 1) / PER_WORD;

  uint32_t words[N_WORDS + 1];

  __device__ void load(const char *from) {
    const auto *aligned = reinterpret_cast<const uint32_t *>(from - uintptr_t(from) % 4);

    GC_UNROLL
    for (int i = 0; i <= N_WORDS; i++)
      words[i] = aligned[i];
  }

  /* The first sample lies @shift bits into the words. See GcAccess for the use of 2^23. */
  __device__ void unpack(unsigned shift, float (&samples)[N]) const {
    GC_UNROLL
    for (int i = 0; i < N; i++) {
      const uint32_t word = __funnelshift_r(words[i / PER_WORD], words[i / PER_WORD + 1], shift);
      const uint32_t selector = PER_WORD == 4 ? 0x7440 + i % 4 : 0x7410 + i % 2 * 0x22;

      samples[i] = gc_bits_float(__byte_perm(word, 0x4b000000u, selector)) - 0x1p23f;
    }
  }
};

/* The level is in the low bits. */
template <typename Sample> GC_DEVICE uint32_t to_level(float sum) {
  constexpr float WHITE = Sample(~0u);

  return gc_float_bits(fmaf(gc_saturate(sum * (1 / WHITE)), WHITE, 0x1p23f));
}

template <typename Sample> GC_DEVICE void store(const float (&sums)[SAMPLES], char *to) {
  uint32_t pairs[SAMPLES / 2];

  GC_UNROLL
  for (size_t i = 0; i < SAMPLES / 2; i++)
    pairs[i] =
        __byte_perm(to_level<Sample>(sums[2 * i]), to_level<Sample>(sums[2 * i + 1]), 0x5410);
  if constexpr (sizeof(Sample) == 2)
    *reinterpret_cast<uint4 *>(to) = {pairs[0], pairs[1], pairs[2], pairs[3]};
  else
    *reinterpret_cast<uint2 *>(to) = {__byte_perm(pairs[0], pairs[1], 0x6420),
                                      __byte_perm(pairs[2], pairs[3], 0x6420)};
}

template <typename Sample, int CHANNELS, int SIDE>
GC_DEVICE void convolve_middle(const Args &a, int top, int n_rows) {
  constexpr int N = SAMPLES + (SIDE - 1) * CHANNELS;
  const int mine = a.start + int(blockIdx.x * THREADS + threadIdx.x) * SAMPLES;

  if (mine >= a.end)
    return;

  const size_t offset =
      sizeof(Sample) * ((gc_view_column(&a.in, a.rect.x) - a.origin_x) * CHANNELS + mine);
  char *to = gc_view_at(&a.out, a.rect.x, top) + mine * sizeof(Sample);
  float sums[SIDE][SAMPLES] = {}, samples[N];
  Row<Sample, N> row;
  auto fetch = [&](int index) {
    const int y = gc_border_index(a.border, top - a.origin_y + index, a.in.height);

    row = {};
    if (y >= 0)
      row.load(gc_view_row(&a.in, y) + offset);
  };

  fetch(0);
#pragma unroll 1
  for (int index = 0; index < n_rows + SIDE - 1; index++) {
    row.unpack(offset % 4 * 8, samples);
    if (index < n_rows + SIDE - 2)
      fetch(index + 1);
    /* sums[j] is of the result whose kernel has this row as its row j. */
    GC_UNROLL
    for (int j = SIDE - 1; j >= 0; j--) {
      GC_UNROLL
      for (int i = 0; i < SAMPLES; i++) {
        float sum = j > 0 ? sums[j - 1][i] : a.offset;

        GC_UNROLL
        for (int k = 0; k < SIDE; k++)
          sum = fmaf(samples[i + k * CHANNELS], a.weights[j * SIDE + k], sum);
        sums[j][i] = sum;
      }
    }
    if (index >= SIDE - 1) {
      store<Sample>(sums[SIDE - 1], to);
      to += a.out.pitch;
    }
  }
}

/* A thread has one sample, and adds in the same order. */
template <typename Sample, int CHANNELS, int SIDE>
GC_DEVICE void convolve_sides(const Args &a, int top, int n_rows) {
  const int item = int((blockIdx.x - a.middle_blocks) * THREADS + threadIdx.x);
  const int n = a.rect.w * CHANNELS - (a.end - a.start);

  if (item >= n * n_rows)
    return;

  const int mine = item % n + (item % n < a.start ? 0 : a.end - a.start);
  const int x = a.rect.x + mine / CHANNELS, y = top + item / n;
  int columns[SIDE], lines[SIDE];
  float sum = a.offset;

  GC_UNROLL
  for (int i = 0; i < SIDE; i++) {
    columns[i] = gc_border_index(a.border, x - a.origin_x + i, a.in.width);
    lines[i] = gc_border_index(a.border, y - a.origin_y + i, a.in.height);
  }
  GC_UNROLL
  for (int i = 0; i < SIDE * SIDE; i++) {
    const int column = columns[i % SIDE], line = lines[i / SIDE];
    const bool outside = (column | line) < 0;
    const Sample level = reinterpret_cast<const Sample *>(gc_view_row(
        &a.in,
        outside ? y
                : line))[gc_view_column(&a.in, outside ? x : column) * CHANNELS + mine % CHANNELS];

    sum = fmaf(outside ? 0.f : float(level), a.weights[i], sum);
  }
  reinterpret_cast<Sample *>(gc_view_at(&a.out, a.rect.x, y))[mine] = Sample(to_level<Sample>(sum));
}

template <typename Sample, int CHANNELS, int SIDE>
__global__ void __launch_bounds__(THREADS, SIDE == 3 ? 8 : 5) convolve_samples(const Args a) {
  const int top = a.rect.y + gc_block_row() * a.run, n_rows = min(a.run, a.rect.y + a.rect.h - top);

  if (n_rows <= 0)
    return;
  if (int(blockIdx.x) < a.middle_blocks)
    convolve_middle<Sample, CHANNELS, SIDE>(a, top, n_rows);
  else
    convolve_sides<Sample, CHANNELS, SIDE>(a, top, n_rows);
}

/* The middle's results are whole words of `out`, and its loads stay where `in` has no seam. */
void find_middle(Args &a, int side) {
  /* A thread loads whole words, and one more. */
  constexpr int EXTRA_SAMPLES = 8;
  const int channels = a.in.format.channels, column = gc_view_column(&a.in, a.rect.x);
  const int left = min(column, a.rect.x),
            right = min(a.in.region.w - column, a.in.width - a.rect.x);
  const int skew = gc_view_column(&a.out, a.rect.x) * channels % SAMPLES;
  const int end =
      min(a.rect.w * channels, (right + a.origin_x - side + 1) * channels - EXTRA_SAMPLES);

  a.start = int(gc_align(max(a.origin_x - left, 0) * channels + skew, SAMPLES)) - skew;
  a.end = a.start + max(end - a.start, 0) / SAMPLES * SAMPLES;
  a.middle_blocks = gc_div_up(a.end - a.start, SAMPLES * THREADS);
}

template <typename Sample> auto find_kernel(int channels, int side) {
  return channels == 1
             ? (side == 3 ? convolve_samples<Sample, 1, 3> : convolve_samples<Sample, 1, 5>)
             : (side == 3 ? convolve_samples<Sample, 3, 3> : convolve_samples<Sample, 3, 5>);
}

} // namespace

bool gc_cuda_convolve_samples(GcRun *run, const GcConvolution *k, const GcView *in,
                              const GcView *out, GcRect rect) {
  const GcFormat &format = in->format;
  const GcWeighting &weighting = k->weighting;

  if (!k->weights || k->width != k->height || (k->width != 3 && k->width != 5) ||
      format.type > GC_U16 || format.alpha || !gc_format_equal(&format, &out->format) ||
      weighting.reading.linear != format.linear || weighting.channels != GC_ALL_COLORS)
    return false;

  Args args = {*in,
               *out,
               rect,
               0,
               0,
               0,
               0,
               k->origin_x,
               k->origin_y,
               weighting.reading.border,
               weighting.offset * float(gc_type_white(format.type)),
               {}};

  find_middle(args, k->width);

  /* Long runs would leave a small band too few blocks to fill the card. */
  const int64_t rows =
      int64_t(args.middle_blocks) * rect.h / (16 * gc_cuda(run)->device->n_processors);
  const int n_side_samples = rect.w * format.channels - (args.end - args.start);

  args.run = int(CLAMP(rows, 4, LONGEST_RUN));
  memcpy(args.weights, k->weights, sizeof(float) * k->width * k->height);
  gc_launch(run,
            format.type == GC_U8 ? find_kernel<uint8_t>(format.channels, k->width)
                                 : find_kernel<uint16_t>(format.channels, k->width),
            gc_grid(args.middle_blocks + gc_div_up(n_side_samples * args.run, THREADS),
                    gc_div_up(rect.h, args.run)),
            THREADS, 0, args);
  return true;
}
