/* From a scan to a picture: the codes are read, and a thread turns each block into samples. */
#include "cuda/jpeg/dct.cuh"
#include "cuda/jpeg/huffman.cuh"

namespace {

/* libjpeg-turbo's vector code has 16 bits for sums of two values, and its plain code 10 bits for a
 * sample. No encoder goes beyond those, but damage does, and then the two differ. */
constexpr int VALUE_BITS = 15, SAMPLE_BITS = 10;

struct Args {
  GcJpegFrame frame;
  int interval_mcus;
  GcJpegCoefficients coefficients;
  uint16_t steps[3][GC_DCT_SIZE];
  GcJpegPlanes planes;
  GcJpegDecoding *report;
};

/* Not 0 unless all @values are signed numbers of @n_bits. */
template <int N> GC_DEVICE uint32_t find_excess(const int (&values)[N], int n_bits) {
  uint32_t all = 0;

  GC_UNROLL
  for (int value : values)
    all |= uint32_t(value) + (1u << (n_bits - 1));
  return all >> n_bits;
}

/* The differences start from 0 in each interval. */
GC_DEVICE int find_dc(const Args &a, int number, const GcJpegBlock &block) {
  const int first = gc_jpeg_block_number(a.frame, block.mcu - block.mcu % a.interval_mcus,
                                         block.channel ? block.place : 0);

  return int(uint32_t(a.coefficients.dc.before(number + 1) - a.coefficients.dc.before(first)));
}

GC_DEVICE uint32_t pack_samples(const int *values) {
  uint32_t word = 0;

  GC_UNROLL
  for (int i = 0; i < 4; i++)
    word |= uint32_t(min(max(values[i] + 128, 0), 255)) << 8 * i;
  return word;
}

__global__ void __launch_bounds__(GC_ITEM_THREADS) jpeg_invert(const Args a) {
  const int number = gc_item();

  if (number >= a.frame.n_blocks)
    return;

  const GcJpegBlock block = gc_jpeg_block(a.frame, number);
  const uint4 *stored =
      reinterpret_cast<const uint4 *>(a.coefficients.ac + size_t(number) * GC_DCT_SIZE);
  const int dc[] = {find_dc(a, number, block)};
  uint32_t excess = find_excess(dc, VALUE_BITS);
  int values[GC_DCT_SIZE];

  GC_UNROLL
  for (int row = 0; row < GC_DCT_SIDE; row++) {
    const uint4 quad = stored[row];
    const uint32_t pairs[] = {quad.x, quad.y, quad.z, quad.w};

    GC_UNROLL
    for (int i = 0, k = row * GC_DCT_SIDE; i < GC_DCT_SIDE; i++, k++)
      values[gc_zigzag(k)] = int16_t(k == 0 ? uint32_t(dc[0]) : pairs[i / 2] >> i % 2 * 16) *
                             a.steps[block.channel][gc_zigzag(k)];
  }
  excess |= find_excess(values, VALUE_BITS);
  GC_UNROLL
  for (int x = 0; x < GC_DCT_SIDE; x++)
    gc_dct_inverse<GC_DCT_SIDE>(values + x, GC_DCT_BITS - GC_DCT_KEPT_BITS);
  excess |= find_excess(values, VALUE_BITS);
  GC_UNROLL
  for (int y = 0; y < GC_DCT_SIDE; y++) {
    int *row = values + size_t(y) * GC_DCT_SIDE;

    /* The two directions together scale by 8. */
    gc_dct_inverse<1>(row, GC_DCT_BITS + GC_DCT_KEPT_BITS + 3);
    *reinterpret_cast<uint2 *>(a.planes.at(block.channel, block.x, block.y + y)) = {
        pack_samples(row), pack_samples(row + 4)};
  }
  if (excess | find_excess(values, SAMPLE_BITS))
    a.report->bad_codes = true;
}

} // namespace

const GcJpegDecoding *gc_jpeg_decode(GcRun *run, const GcJpegInput *input, const guint8 *scan,
                                     int effort, const GcView *layer) {
  Args args = {};

  args.frame = gc_jpeg_frame(input->shape);
  args.interval_mcus = input->restart_interval ? input->restart_interval : args.frame.n_mcus;
  args.report = gc_scratch_zeros<GcJpegDecoding>(run, 1);
  args.coefficients = gc_jpeg_read_codes(run, *input, args.frame, scan, effort, args.report);
  args.planes = gc_jpeg_planes(run, args.frame);
  for (int c = 0; c < 3; c++)
    memcpy(args.steps[c], input->tables[c].steps, sizeof args.steps[c]);
  gc_launch_items(run, jpeg_invert, args.frame.n_blocks, 0, args);
  gc_jpeg_join_planes(run, input->shape, args.planes, input->orientation, *layer);
  return args.report;
}
