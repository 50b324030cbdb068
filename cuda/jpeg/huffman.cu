/* Where a code starts depends on all before it. But a reader that starts anywhere soon falls into
 * step with the true codes (Weissenberger and Schmidt, arXiv 2111.09219). So a thread walks each
 * chunk from a guess, and again whenever the chunk before it ends differently, until each starts
 * where the last one ended. A last walk then stores the coefficients, and checks all of that. */
#include "cuda/jpeg/huffman.cuh"

namespace {

/* Shorter chunks give more threads, but need more rounds to fall into step. */
constexpr int CHUNK_WORDS = 48, CHUNK_BITS = 32 * CHUNK_WORDS, THREADS = GC_ITEM_THREADS;
/* A thread's copy of its chunk goes on for the last code. An odd length spreads the banks. */
constexpr int COPY_WORDS = CHUNK_WORDS + 3;
/* The most rounds of one launch, which keeps it short on any card. */
constexpr int ROUNDS = 32;

/* What a code stands for: its own bits | those of its value << 5 | coefficients << 9. 0 is none. */
using Meaning = uint16_t;
constexpr int END_OF_BLOCK = GC_DCT_SIZE;

/* A table has the meanings of all codes of up to SHORT_BITS. Longer ones have the highest numbers,
 * so its tail, which has every 16 bits from TAIL_START on, holds nearly all of those. */
constexpr int SHORT_BITS = 9, TAIL_START = 0xfc00, N_TABLES = 6;
constexpr int TABLE_SIZE = (1 << SHORT_BITS) + 0x10000 - TAIL_START;
constexpr size_t TABLES_BYTES = sizeof(Meaning) * N_TABLES * TABLE_SIZE;

constexpr size_t SHARED_BYTES = TABLES_BYTES + sizeof(uint32_t) * THREADS * COPY_WORDS;

/* A reader's state at a chunk's start: bits that are read already << 16 | place in the MCU << 8 |
 * coefficient. */
using State = uint32_t;

struct Args {
  GcJpegFrame frame;
  GcJpegCodes codes;
  int interval_mcus, n_chunks;
  GcHuffmanTable tables[N_TABLES]; /* each channel's for DC, and for AC */
  Meaning *meanings;
  State *entries, *exits;
  /* The exit of each block of threads, from the launch before and from this one. */
  State *old_edges, *new_edges;
  bool first_launch;
  GcPrefixSums n_blocks; /* that end in each chunk */
  GcJpegCoefficients coefficients;
  GcJpegDecoding *report;
};

/* Finds the code, of at most @longest bits, that starts the 16 bits of @window. */
__device__ Meaning search(const Args &a, int number, int window, int longest) {
  const GcHuffmanTable &table = a.tables[number];
  const bool dc = number % 2 == 0;

#pragma unroll 1
  for (int length = 1, first = 0, index = 0; length <= longest; length++) {
    const int count = table.counts[length - 1], code = window >> (16 - length);

    if (code < first + count) {
      const int symbol = table.symbols[(index + code - first) & 255];
      const int zeros = symbol >> 4, size = symbol & 15;

      if (dc ? symbol > 11 : size > 10 || (size == 0 && zeros != 0 && zeros != 15))
        return 0;
      return Meaning(length | size << 5 | (dc || symbol ? zeros + 1 : END_OF_BLOCK) << 9);
    }
    first = 2 * (first + count);
    index += count;
  }
  return 0;
}

__global__ void jpeg_tabulate(const Args a) {
  const int number = gc_item() / TABLE_SIZE, i = gc_item() % TABLE_SIZE;

  a.meanings[gc_item()] = i < 1 << SHORT_BITS
                              ? search(a, number, i << (16 - SHORT_BITS), SHORT_BITS)
                              : search(a, number, TAIL_START + i - (1 << SHORT_BITS), 16);
}

GC_DEVICE uint32_t *chunk_copies() {
  return reinterpret_cast<uint32_t *>(gc_shared<char>() + TABLES_BYTES);
}

/* Each code waits for the one before it, so all that a walk reads is brought near first. */
GC_DEVICE void load_shared(const Args &a) {
  const uint32_t first = blockIdx.x * THREADS * CHUNK_WORDS;
  const uint32_t end = (a.codes.ends[a.codes.n_intervals - 1] + 31) / 32;

#pragma unroll 4
  for (unsigned i = threadIdx.x; i < THREADS * COPY_WORDS; i += THREADS) {
    const uint32_t from = first + i / COPY_WORDS * CHUNK_WORDS + i % COPY_WORDS;

    chunk_copies()[i] = from < end ? a.codes.words[from] : 0;
  }
  for (unsigned i = threadIdx.x; i < TABLES_BYTES / sizeof(uint4); i += THREADS)
    gc_shared<uint4>()[i] = reinterpret_cast<const uint4 *>(a.meanings)[i];
  __syncthreads();
}

GC_DEVICE int look_up(const Args &a, int number, int window) {
  const int index =
      window >= TAIL_START ? window - TAIL_START + (1 << SHORT_BITS) : window >> (16 - SHORT_BITS);
  const Meaning meaning = gc_shared<Meaning>()[number * TABLE_SIZE + index];

  return meaning ? meaning : search(a, number, window, 16);
}

/* The 32 bits from @bit on, of the thread's chunk. */
GC_DEVICE uint32_t peek(uint32_t bit) {
  const uint32_t *words = chunk_copies() + threadIdx.x * COPY_WORDS + bit / 32;

  return __funnelshift_l(words[1], words[0], bit);
}

GC_DEVICE int find_interval(const GcJpegCodes &codes, uint32_t bit) {
  int low = 0;

  for (int high = codes.n_intervals - 1; low < high;) {
    const int middle = (low + high) / 2;

    if (codes.ends[middle] > bit)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* A value whose first bit is 0 is negative. @bits starts with it. */
GC_DEVICE int read_value(uint32_t bits, int size) {
  const int value = int(bits >> 1 >> (31 - size));

  return bits >> 31 ? value : value + 1 - (1 << size);
}

struct Walk {
  State exit;
  int n_blocks;
  bool flawed;
};

/* With STORES, the chunk starts in the MCU number @mcu. */
template <bool STORES> GC_DEVICE Walk walk_chunk(const Args &a, int chunk, State entry, int mcu) {
  const GcJpegFrame &frame = a.frame;
  const uint32_t start = uint32_t(chunk) * CHUNK_BITS, end = start + CHUNK_BITS;
  const uint32_t stop = min(end, a.codes.ends[a.codes.n_intervals - 1]);
  int place = int(entry >> 8 & 255), k = int(entry & 255);
  uint32_t at = start + (entry >> 16);
  Walk walk = {};

  if (at >= stop)
    return walk;

  int interval = find_interval(a.codes, at);
  uint32_t limit = a.codes.ends[interval];

  while (at < stop) {
    const uint32_t bits = peek(at - start);
    const int channel = max(place - frame.luma_blocks + 1, 0);
    const int meaning = look_up(a, 2 * channel + (k > 0), int(bits >> 16));
    const int length = meaning & 31, size = meaning >> 5 & 15, step = meaning >> 9;

    at += max(length + size, 1);
    k += step;
    walk.flawed |= !meaning || (k > GC_DCT_SIZE && step != END_OF_BLOCK);
    if (STORES && !walk.flawed && mcu < frame.n_mcus) {
      const int block = gc_jpeg_block_number(frame, mcu, place);
      const int value = read_value(bits << length, size);

      if (k == 1)
        a.coefficients.dc.within[block] = uint32_t(value);
      else if (size > 0)
        a.coefficients.ac[size_t(block) * GC_DCT_SIZE + k - 1] = int16_t(value);
    }
    if (k >= GC_DCT_SIZE) {
      k = 0;
      walk.n_blocks++;
      place = place + 1 < frame.mcu_blocks ? place + 1 : 0;
      mcu += place == 0;
    }
    /* An interval ends with an MCU, and ones pad its last byte. No code is all ones. */
    if (at + 8 > limit &&
        (at >= limit || (place + k == 0 && ~peek(at - start) >> (32 - (limit - at)) == 0))) {
      walk.flawed |= at > limit || place + k != 0 ||
                     mcu != min((interval + 1) * a.interval_mcus, frame.n_mcus);
      place = k = 0;
      at = limit;
      interval = min(interval + 1, a.codes.n_intervals - 1);
      limit = a.codes.ends[interval];
    }
  }
  walk.exit = at < end ? 0 : (at - end) << 16 | place << 8 | k;
  return walk;
}

__global__ void __launch_bounds__(THREADS) jpeg_settle(const Args a) {
  State *exits = reinterpret_cast<State *>(gc_shared<char>() + SHARED_BYTES);
  const int chunk = gc_item();
  State entry = 0, wanted = 0, exit = 0;

  if (a.report->bad_markers)
    return;
  if (!a.first_launch) {
    entry = a.entries[chunk];
    exit = a.exits[chunk];
    wanted = threadIdx.x > 0 ? a.exits[chunk - 1] : chunk > 0 ? a.old_edges[blockIdx.x - 1] : 0;
  }

  bool stale = a.first_launch || wanted != entry;

  for (int round = 0; round < ROUNDS && __syncthreads_or(stale); round++) {
    if (round == 0)
      load_shared(a);
    if (stale) {
      const Walk walk = walk_chunk<false>(a, chunk, wanted, 0);

      a.entries[chunk] = entry = wanted;
      a.exits[chunk] = exit = walk.exit;
      a.n_blocks.within[chunk] = walk.n_blocks;
    }
    exits[threadIdx.x] = exit;
    __syncthreads();
    if (threadIdx.x > 0)
      wanted = exits[threadIdx.x - 1];
    stale = wanted != entry;
  }
  if (threadIdx.x == THREADS - 1)
    a.new_edges[blockIdx.x] = exit;
}

__global__ void __launch_bounds__(THREADS) jpeg_store(const Args a) {
  const int chunk = gc_item();

  if (a.report->bad_markers)
    return;
  load_shared(a);

  const State entry = a.entries[chunk];
  const int mcu = int(a.n_blocks.before(chunk) / a.frame.mcu_blocks);

  if (entry != (chunk > 0 ? a.exits[chunk - 1] : 0))
    a.report->unsettled = true;
  else if (walk_chunk<true>(a, chunk, entry, mcu).flawed)
    a.report->bad_codes = true;
}

} // namespace

GcJpegCoefficients gc_jpeg_read_codes(GcRun *run, const GcJpegInput &input,
                                      const GcJpegFrame &frame, const uint8_t *scan, int effort,
                                      GcJpegDecoding *report) {
  static_assert(TABLE_SIZE % THREADS == 0, "jpeg_tabulate has no thread too many");
  const int size = input.scan_end - input.scan_start;
  const int n_groups = gc_div_up(size, CHUNK_BITS / 8 * THREADS);
  Args args = {};

  args.frame = frame;
  args.interval_mcus = input.restart_interval ? input.restart_interval : frame.n_mcus;
  args.codes =
      gc_jpeg_unstuff(run, scan, size, gc_div_up(frame.n_mcus, args.interval_mcus), report);
  args.n_chunks = n_groups * THREADS;
  for (int i = 0; i < N_TABLES; i++)
    args.tables[i] = i % 2 ? input.tables[i / 2].ac : input.tables[i / 2].dc;
  args.meanings = gc_scratch_array<Meaning>(run, TABLES_BYTES / sizeof(Meaning));
  args.entries = gc_scratch_array<State>(run, args.n_chunks);
  args.exits = gc_scratch_array<State>(run, args.n_chunks);
  args.old_edges = gc_scratch_array<State>(run, n_groups);
  args.new_edges = gc_scratch_array<State>(run, n_groups);
  args.n_blocks = gc_prefix_sums_new(run, args.n_chunks);
  args.coefficients = {gc_scratch_zeros<int16_t>(run, size_t(frame.n_blocks) * GC_DCT_SIZE),
                       gc_prefix_sums_new(run, frame.n_blocks)};
  args.report = report;

  gc_launch_items(run, jpeg_tabulate, N_TABLES * TABLE_SIZE, 0, args);
  for (int i = 0; i < effort; i++) {
    State *edges = args.old_edges;

    args.first_launch = i == 0;
    gc_launch_items(run, jpeg_settle, args.n_chunks, SHARED_BYTES + THREADS * sizeof(State), args);
    args.old_edges = args.new_edges;
    args.new_edges = edges;
  }
  gc_prefix_sums_add_up(run, args.n_blocks);
  gc_launch_items(run, jpeg_store, args.n_chunks, SHARED_BYTES, args);
  gc_prefix_sums_add_up(run, args.coefficients.dc);
  return args.coefficients;
}
