/* Checks that a scan's Huffman codes make exactly its blocks, and that its restart markers are
 * right.
 *
 * Where a code starts depends on all before it. But a reader that starts anywhere soon falls into
 * step with the true codes. So a thread walks each chunk of the data from a guess, and again
 * whenever the chunk before it ends differently, until each starts where the last one ended. */
#include "cuda/jpeg/kernels.h"
#include "cuda/parts/launch.cuh"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>
#include <vector>

namespace {

constexpr int CHUNK_BYTES = 1024, THREADS = 32, RST0 = 0xd0;
/* A flat area repeats itself, and may put only one more chunk into step in each round. */
constexpr int ROUNDS_PER_CHECK = 8, MOST_ROUNDS = 1024;

constexpr int SHORT_CODE_BITS = 10, END_OF_BLOCK = 128;

/* How far a code and its value move a reader. `bits` is 0 for an invalid code. */
struct alignas(2) Jump {
  uint8_t bits, coefficients;
};

struct Codes {
  Jump short_jumps[1 << SHORT_CODE_BITS]; /* by the next bits; none for a longer code */
  int ends[16];    /* just past the last code of each length from 1, left-aligned to 16 bits */
  int offsets[16]; /* from such a code to its symbol */
  uint8_t symbols[256];
};

/* A reader's state: bits read of its chunk << 16 | block of the MCU << 8 | coefficient. */
using State = uint32_t;

struct Walk {
  State entry, exit;
  int n_blocks, n_restarts;
  int first_restart, lead_blocks; /* the first marker's number, and the blocks before it */
  bool flawed;
};

struct Scan {
  const uint8_t *data; /* with the two bytes of the marker that ends it */
  int size, n_chunks;
  const Codes *codes; /* each channel's for DC, and for AC */
  int luma_blocks, mcu_blocks, interval_blocks;
  Walk *walks;
  bool first_round;
};

struct Reader {
  const uint8_t *data;
  int size, next, end;    /* in bytes; `end` is the chunk's */
  uint64_t bits;          /* left-aligned */
  int n_bits, n_past_end; /* the bits buffered, and all bits loaded from past `end` */
};

/* A chunk never starts between a 0xff and its stuffed zero or marker code. */
GC_DEVICE int chunk_start(const Scan &scan, int chunk) {
  const int at = min(chunk * CHUNK_BYTES, scan.size);

  return at + (at > 0 && at < scan.size && scan.data[at - 1] == 0xff);
}

/* Loads four bytes at once, unless one of them is 0xff. */
GC_DEVICE void load_word(Reader &r) {
  const uint8_t *at = r.data + r.next;
  const uint32_t word = uint32_t(at[0]) << 24 | at[1] << 16 | at[2] << 8 | at[3];

  if ((~word - 0x01010101) & word & 0x80808080)
    return;
  r.bits |= uint64_t(word) << (32 - r.n_bits);
  r.n_bits += 32;
  r.next += 4;
}

/* Loads more bits than a coefficient can have. False if a marker comes first. */
GC_DEVICE bool refill(Reader &r) {
  if (r.n_bits < 32 && r.next + 4 <= r.end)
    load_word(r);
  while (r.n_bits < 32) {
    if (r.next >= r.size)
      return false;
    const uint64_t byte = r.data[r.next];
    if (byte == 0xff && r.data[r.next + 1] != 0)
      return false;
    r.bits |= byte << (56 - r.n_bits);
    r.n_bits += 8;
    r.n_past_end += r.next >= r.end ? 8 : 0;
    r.next += byte == 0xff ? 2 : 1;
  }
  return true;
}

GC_DEVICE void skip(Reader &r, int n) {
  n = min(n, r.n_bits);
  r.bits <<= n;
  r.n_bits -= n;
}

GC_DEVICE bool only_padding_is_left(const Reader &r) {
  return r.n_bits == 0 || (r.n_bits < 8 && ~r.bits >> (64 - r.n_bits) == 0);
}

/* Looks up the code, of at most @longest bits, that starts the 16 bits of @window. */
GC_INLINE Jump find_jump(const Codes &codes, bool dc, int window, int longest) {
  int shorter = 0;

  for (int end : codes.ends)
    shorter += window >= end;
  if (shorter >= longest)
    return {};
  const int symbol = codes.symbols[(codes.offsets[shorter] + (window >> (15 - shorter))) & 255];
  const int run = symbol >> 4, size = symbol & 15;

  if (dc ? symbol > 11 : size > 10 || (size == 0 && run != 0 && run != 15))
    return {};
  return {uint8_t(shorter + 1 + size), uint8_t(dc || symbol ? run + 1 : END_OF_BLOCK)};
}

/* Skips a code and its value, and advances @k, which is 64 or more at the end of the block. */
GC_DEVICE bool read_coefficient(Reader &r, const Codes &codes, int &k) {
  Jump jump = codes.short_jumps[r.bits >> (64 - SHORT_CODE_BITS)];

  if (jump.bits == 0)
    jump = find_jump(codes, k == 0, int(r.bits >> 48), 16);
  k += jump.coefficients;
  const bool valid = jump.bits > 0 && jump.bits <= r.n_bits && (k <= 64 || k >= END_OF_BLOCK);

  skip(r, max(int(jump.bits), 1));
  return valid;
}

GC_DEVICE void skip_marker(const Scan &scan, Reader &r, Walk &walk) {
  const int number = r.data[r.next + 1] - RST0;

  if (walk.n_restarts == 0) {
    walk.first_restart = number;
    walk.lead_blocks = walk.n_blocks;
  }
  walk.flawed |= number != ((walk.first_restart + walk.n_restarts) & 7) ||
                 walk.n_blocks != walk.lead_blocks + walk.n_restarts * scan.interval_blocks;
  walk.n_restarts++;
  r.next += 2;
}

GC_DEVICE Walk walk_chunk(const Scan &scan, int chunk, State entry) {
  Reader r = {scan.data, scan.size, chunk_start(scan, chunk), chunk_start(scan, chunk + 1), 0,
              0,         0};
  Walk walk = {entry, 0, 0, 0, 0, 0, false};
  int block = int(entry >> 8 & 255), k = int(entry & 255);

  refill(r);
  skip(r, int(entry >> 16));
  for (;;) {
    if (!refill(r) && (r.n_bits == 0 || (block + k == 0 && only_padding_is_left(r)))) {
      walk.flawed |= block + k != 0;
      block = k = 0;
      skip(r, r.n_bits);
      if (r.next >= r.end)
        break;
      skip_marker(scan, r, walk);
      continue;
    }
    if (r.next >= r.end && r.n_bits <= r.n_past_end)
      break;
    const int channel = max(block - scan.luma_blocks + 1, 0);
    walk.flawed |= !read_coefficient(r, scan.codes[2 * channel + (k > 0)], k);
    if (k >= 64) {
      k = 0;
      block = block + 1 < scan.mcu_blocks ? block + 1 : 0;
      walk.n_blocks++;
    }
  }
  walk.exit = State((r.n_past_end - r.n_bits) << 16 | block << 8 | k);
  return walk;
}

/* The read of the previous chunk's exit races with that chunk's thread. A stale value only costs
 * another round, since the host checks that all walks join up. */
__global__ void jpeg_walk(const Scan scan) {
  const int chunk = int(blockIdx.x * THREADS + threadIdx.x);

  if (chunk >= scan.n_chunks)
    return;
  const State entry = scan.first_round || chunk == 0 ? 0 : scan.walks[chunk - 1].exit;
  if (scan.first_round || entry != scan.walks[chunk].entry)
    scan.walks[chunk] = walk_chunk(scan, chunk, entry);
}

Codes make_codes(const GcHuffmanTable &table, bool dc) {
  Codes codes = {};

  for (int i = 0, code = 0, symbol = 0; i < 16; i++, code *= 2) {
    codes.offsets[i] = symbol - code;
    code += table.counts[i];
    symbol += table.counts[i];
    codes.ends[i] = int(MIN(int64_t(code) << (15 - i), 1 << 16));
  }
  memcpy(codes.symbols, table.symbols, sizeof codes.symbols);
  for (int bits = 0; bits < 1 << SHORT_CODE_BITS; bits++)
    codes.short_jumps[bits] = find_jump(codes, dc, bits << (16 - SHORT_CODE_BITS), SHORT_CODE_BITS);
  return codes;
}

bool are_in_step(const std::vector<Walk> &walks) {
  for (size_t i = 1; i < walks.size(); i++)
    if (walks[i].entry != walks[i - 1].exit)
      return false;
  return true;
}

bool totals_match(const std::vector<Walk> &walks, const GcJpegInput &input, const Scan &scan) {
  const GcJpegShape &shape = input.shape;
  const int n_mcus = gc_div_up(shape.width, 8 * shape.h_subsampling) *
                     gc_div_up(shape.height, 8 * shape.v_subsampling);
  int64_t n_blocks = 0, n_restarts = 0;

  for (const Walk &walk : walks) {
    if (walk.flawed || (walk.n_restarts > 0 &&
                        (walk.first_restart != n_restarts % 8 ||
                         n_blocks + walk.lead_blocks != (n_restarts + 1) * scan.interval_blocks)))
      return false;
    n_blocks += walk.n_blocks;
    n_restarts += walk.n_restarts;
  }
  return walks.back().exit == 0 && n_blocks == int64_t(n_mcus) * scan.mcu_blocks &&
         n_restarts == (input.restart_interval ? (n_mcus - 1) / input.restart_interval : 0);
}

template <typename T> const T *upload(GcRun *run, const T *host, size_t count) {
  void *card = gc_run_scratch(run, count * sizeof(T));

  GC_RUN_CUDA(run, cudaMemcpyAsync, card, host, count * sizeof(T), cudaMemcpyHostToDevice,
              gc_cuda(run)->stream);
  return static_cast<const T *>(card);
}

} // namespace

void gc_jpeg_check_scan(GcRun *run, const GcJpegInput *input, const uint8_t *file) {
  const GcJpegShape &shape = input->shape;
  std::vector<Codes> codes;
  Scan scan = {};

  codes.reserve(2 * shape.channels);
  for (int i = 0; i < 2 * shape.channels; i++)
    codes.push_back(make_codes(input->tables[i / 2][i % 2], i % 2 == 0));
  scan.size = input->scan_end - input->scan_start;
  scan.n_chunks = gc_div_up(scan.size, CHUNK_BYTES);
  scan.luma_blocks = shape.h_subsampling * shape.v_subsampling;
  scan.mcu_blocks = scan.luma_blocks + shape.channels - 1;
  scan.interval_blocks = input->restart_interval * scan.mcu_blocks;
  scan.data = upload(run, run->dry ? nullptr : file + input->scan_start, size_t(scan.size) + 2);
  scan.codes = upload(run, codes.data(), codes.size());
  scan.walks = static_cast<Walk *>(gc_run_scratch(run, scan.n_chunks * sizeof(Walk)));

  std::vector<Walk> walks(scan.n_chunks);
  for (int round = 0; round < MOST_ROUNDS && gc_run_is_live(run); round++) {
    scan.first_round = round == 0;
    gc_launch(run, jpeg_walk, dim3(gc_div_up(scan.n_chunks, THREADS)), dim3(THREADS), 0, scan);
    if ((round + 1) % ROUNDS_PER_CHECK != 0)
      continue;
    gc_jpeg_fetch(run, walks.data(), scan.walks, walks.size() * sizeof(Walk));
    if (are_in_step(walks))
      break;
  }
  if (gc_run_is_live(run) && !(are_in_step(walks) && totals_match(walks, *input, scan)))
    gc_fail(&run->error, GC_ERROR_DECLINED, _("its compressed data may be damaged"));
}
