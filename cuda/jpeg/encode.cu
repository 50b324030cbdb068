/* From a picture to a scan. A thread codes each block twice: once to count its bits, and once to
 * put them in their place. That is cheaper than keeping the coefficients in between. */
#include "cuda/jpeg/dct.cuh"
#include "cuda/jpeg/stuffing.cuh"

namespace {

constexpr int N_DC_SYMBOLS = 16, N_SYMBOLS = N_DC_SYMBOLS + 256;
constexpr int END_OF_BLOCK = 0, SIXTEEN_ZEROS = 0xf0;

struct Args {
  GcJpegFrame frame;
  GcJpegPlanes planes;
  /* These three are for luma and for chroma. */
  uint32_t codes[2][N_SYMBOLS]; /* for DC and then AC: the code << 5 | its length */
  uint32_t reciprocals[2][GC_DCT_SIZE];
  uint16_t halves[2][GC_DCT_SIZE];
  GcPrefixSums lengths; /* of the blocks in bits, in the order of the scan */
  uint32_t *words;
  size_t room;
};

/* Divides, and rounds halves away from zero. The product is exact for numbers of 16 bits. */
GC_DEVICE int quantise(const Args &a, int table, int place, int value) {
  const int steps = int(__umulhi(abs(value) + a.halves[table][place], a.reciprocals[table][place]));

  return value < 0 ? -steps : steps;
}

/* A block that only fills up an MCU at the edge repeats the last DC, and has nothing more. */
GC_DEVICE bool is_filler(const Args &a, const GcJpegBlock &block) {
  return block.channel == 0 && (block.x >= a.frame.shape.width || block.y >= a.frame.shape.height);
}

GC_DEVICE void load_samples(const Args &a, const GcJpegBlock &block, int (&values)[GC_DCT_SIZE]) {
  GC_UNROLL
  for (int y = 0; y < GC_DCT_SIDE; y++) {
    const uint2 row =
        *reinterpret_cast<const uint2 *>(a.planes.at(block.channel, block.x, block.y + y));

    GC_UNROLL
    for (int x = 0; x < GC_DCT_SIDE; x++)
      values[y * GC_DCT_SIDE + x] = int((x < 4 ? row.x : row.y) >> x % 4 * 8 & 255) - 128;
  }
}

/* The DC that a block's own is coded against. A DC is the sum of its block's samples. */
GC_DEVICE int predict_dc(const Args &a, int number, GcJpegBlock block) {
  int samples[GC_DCT_SIZE], sum = 0;

  if (block.mcu == 0 && (block.channel > 0 || block.place == 0))
    return 0;
  do
    block = gc_jpeg_block(a.frame, --number);
  while (is_filler(a, block));
  load_samples(a, block, samples);
  GC_UNROLL
  for (int sample : samples)
    sum += sample;
  return quantise(a, block.channel > 0, 0, sum);
}

/* Without WRITES it only counts. Neighbouring blocks share words, which start as zeros. */
template <bool WRITES> struct Writer {
  uint32_t *word;
  uint64_t pending; /* its lowest bits */
  uint32_t n_bits;

  /* Puts a code, and the @size low bits of @value. */
  __device__ void put(uint32_t code, int value = 0, int size = 0) {
    const uint32_t length = (code & 31) + size;

    n_bits += length;
    if (!WRITES)
      return;
    pending = pending << length | code >> 5 << size | (uint32_t(value) & ((1u << size) - 1));
    if (n_bits >= 32) {
      n_bits -= 32;
      atomicOr(word++, uint32_t(pending >> n_bits));
    }
  }

  /* @codes are those of each size. */
  __device__ void put_value(const uint32_t *codes, int value) {
    const int size = 32 - __clz(abs(value));

    put(codes[size], value - (value < 0), size);
  }

  __device__ void flush() {
    if (n_bits > 0)
      atomicOr(word, uint32_t(pending << (32 - n_bits)));
  }
};

template <bool WRITES>
GC_DEVICE void code_block(const Args &a, int number, const GcJpegBlock &block,
                          Writer<WRITES> &writer) {
  const int table = block.channel > 0;
  const uint32_t *dc = gc_shared<uint32_t>() + size_t(table) * N_SYMBOLS, *ac = dc + N_DC_SYMBOLS;
  int values[GC_DCT_SIZE], n_zeros = 0;

  if (is_filler(a, block)) {
    writer.put_value(dc, 0);
    writer.put(ac[END_OF_BLOCK]);
    return;
  }

  const int predicted = predict_dc(a, number, block);

  load_samples(a, block, values);
  GC_UNROLL
  for (int y = 0; y < GC_DCT_SIDE; y++)
    gc_dct_forward<1>(values + size_t(y) * GC_DCT_SIDE, GC_DCT_BITS - GC_DCT_KEPT_BITS);
  GC_UNROLL
  for (int x = 0; x < GC_DCT_SIDE; x++)
    gc_dct_forward<GC_DCT_SIDE>(values + x, GC_DCT_BITS + GC_DCT_KEPT_BITS);
  writer.put_value(dc, quantise(a, table, 0, values[0]) - predicted);
  GC_UNROLL
  for (int k = 1; k < GC_DCT_SIZE; k++) {
    const int value = quantise(a, table, gc_zigzag(k), values[gc_zigzag(k)]);

    if (value == 0) {
      n_zeros++;
      continue;
    }
#pragma unroll 1
    for (; k > 16 && n_zeros >= 16; n_zeros -= 16)
      writer.put(ac[SIXTEEN_ZEROS]);
    writer.put_value(ac + size_t(16) * n_zeros, value);
    n_zeros = 0;
  }
  if (n_zeros > 0)
    writer.put(ac[END_OF_BLOCK]);
}

template <bool WRITES> __global__ void __launch_bounds__(GC_ITEM_THREADS) jpeg_code(const Args a) {
  const int number = gc_item();

  for (unsigned i = threadIdx.x; i < 2 * N_SYMBOLS; i += GC_ITEM_THREADS)
    gc_shared<uint32_t>()[i] = a.codes[i / N_SYMBOLS][i % N_SYMBOLS];
  __syncthreads();
  if (number >= a.frame.n_blocks || (WRITES && a.lengths.before(a.lengths.n) > 8 * a.room))
    return;

  const GcJpegBlock block = gc_jpeg_block(a.frame, number);
  const int in_scan = block.mcu * a.frame.mcu_blocks + block.place;
  const uint64_t start = WRITES ? a.lengths.before(in_scan) : 0;
  Writer<WRITES> writer = {a.words + start / 32, 0, uint32_t(start % 32)};

  code_block(a, number, block, writer);
  if (WRITES)
    writer.flush();
  else
    a.lengths.within[in_scan] = writer.n_bits;
}

void list_codes(const GcHuffmanTable &table, uint32_t *codes, int n_symbols) {
  for (uint32_t length = 1, code = 0, index = 0; length <= 16; length++, code *= 2)
    for (int i = 0; i < table.counts[length - 1]; i++, code++)
      codes[table.symbols[index++ & 255] % n_symbols] = code << 5 | length;
}

void set_tables(Args &args, int table, const GcJpegTables &tables) {
  list_codes(tables.dc, args.codes[table], N_DC_SYMBOLS);
  list_codes(tables.ac, args.codes[table] + N_DC_SYMBOLS, N_SYMBOLS - N_DC_SYMBOLS);
  for (int i = 0; i < GC_DCT_SIZE; i++) {
    /* The transform scales by 8. */
    const uint32_t divisor = 8 * CLAMP(tables.steps[i], 1, 255);

    args.halves[table][i] = uint16_t(divisor / 2);
    args.reciprocals[table][i] = UINT32_MAX / divisor + 1;
  }
}

} // namespace

size_t gc_jpeg_usual_room(const GcJpegShape *shape) {
  constexpr size_t BITS_A_SAMPLE = 5;

  return size_t(gc_jpeg_frame(*shape).n_blocks) * GC_DCT_SIZE * BITS_A_SAMPLE / 8;
}

const GcJpegEncoding *gc_jpeg_encode(GcRun *run, const GcView *picture, const GcJpegOutput *output,
                                     size_t room, const guint8 **scan) {
  GcJpegEncoding *report = gc_scratch_array<GcJpegEncoding>(run, 1);
  Args args = {};

  args.frame = gc_jpeg_frame(output->shape);
  args.planes = gc_jpeg_split_picture(run, args.frame, *picture);
  args.lengths = gc_prefix_sums_new(run, args.frame.n_blocks);
  args.room = gc_align(room, GC_JPEG_PIECE_BYTES);
  args.words = gc_scratch_zeros<uint32_t>(run, args.room / sizeof(uint32_t));
  for (int table = 0; table < 2; table++)
    set_tables(args, table, output->tables[table]);
  gc_launch_items(run, jpeg_code<false>, args.frame.n_blocks, sizeof args.codes, args);
  gc_prefix_sums_add_up(run, args.lengths);
  gc_launch_items(run, jpeg_code<true>, args.frame.n_blocks, sizeof args.codes, args);
  *scan = gc_jpeg_stuff(run, args.words, args.lengths, args.room, report);
  return report;
}
