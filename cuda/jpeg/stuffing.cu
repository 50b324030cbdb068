/* Each way takes two passes with a thread for each piece: one counts, and one moves the bytes. */
#include "cuda/jpeg/stuffing.cuh"

namespace {

constexpr int PIECE = GC_JPEG_PIECE_BYTES, RST0 = 0xd0, N_RESTART_CODES = 8;

struct Piece {
  uint32_t words[PIECE / 4];

  __device__ Piece(const void *all, int index) {
    const uint4 quad = static_cast<const uint4 *>(all)[index];

    words[0] = quad.x, words[1] = quad.y, words[2] = quad.z, words[3] = quad.w;
  }

  __device__ int byte(int i) const {
    return int(words[i / 4] >> i % 4 * 8 & 255);
  }
};

/* Where the byte @i of a stream lies among the bytes of its words. */
GC_DEVICE uint32_t in_words(uint32_t i) {
  return i ^ 3;
}

struct Unstuffing {
  const uint8_t *scan;
  int size, n_pieces, n_intervals;
  GcPrefixSums counts; /* each piece's bytes of codes, and then each piece's markers */
  uint8_t *codes;
  uint32_t *ends;
  GcJpegDecoding *report;
};

/* Marker number @index, at @at in the scan, follows @n_bytes of codes. */
GC_DEVICE void note_marker(const Unstuffing &a, int at, uint32_t index, uint32_t n_bytes) {
  const bool is_alone = at > 0 && at + 2 < a.size && (a.scan[at + 2] != 0xff || !a.scan[at + 3]);

  if (is_alone && index + 1 < uint32_t(a.n_intervals) &&
      a.scan[at + 1] == RST0 + index % N_RESTART_CODES)
    a.ends[index] = 8 * n_bytes;
  else
    a.report->bad_markers = true;
}

template <bool MOVES> __global__ void jpeg_unstuff(const Unstuffing a) {
  const int index = gc_item();

  if (index >= a.n_pieces)
    return;

  const int first = index * PIECE;
  const Piece piece(a.scan, index);
  uint32_t n_bytes = 0, n_markers = 0;
  int before = first > 0 ? a.scan[first - 1] : 0;

  if (MOVES) {
    n_bytes = uint32_t(a.counts.before(index));
    n_markers = uint32_t(a.counts.before(a.n_pieces + index) - a.counts.before(a.n_pieces));
  }
  GC_UNROLL
  for (int i = 0; i < PIECE; i++) {
    const int byte = piece.byte(i);

    if (first + i >= a.size)
      break;
    if (byte == 0xff && a.scan[first + i + 1] != 0) {
      if (MOVES)
        note_marker(a, first + i, n_markers, n_bytes);
      n_markers++;
    } else if (before != 0xff) {
      if (MOVES)
        a.codes[in_words(n_bytes)] = uint8_t(byte);
      n_bytes++;
    }
    before = byte;
  }
  if (!MOVES) {
    a.counts.within[index] = n_bytes;
    a.counts.within[a.n_pieces + index] = n_markers;
  } else if (index == a.n_pieces - 1) {
    a.ends[a.n_intervals - 1] = 8 * n_bytes;
    if (n_markers + 1 != uint32_t(a.n_intervals))
      a.report->bad_markers = true;
  }
}

struct Stuffing {
  const uint32_t *words;
  GcPrefixSums lengths;
  GcPrefixSums counts; /* the zeros that each piece gains */
  uint8_t *scan;
  size_t room;
  GcJpegEncoding *report;
};

template <bool MOVES> __global__ void jpeg_stuff(const Stuffing a) {
  const int index = gc_item();

  if (index >= a.counts.n)
    return;

  const uint64_t n_bits = a.lengths.before(a.lengths.n), size = (n_bits + 7) / 8;
  const uint64_t first = uint64_t(index) * PIECE;

  if (MOVES) {
    const uint64_t length = size + a.counts.before(a.counts.n);

    if (index == 0)
      a.report->length = length;
    if (length > a.room || first >= size)
      return;
  }

  const Piece piece(a.words, index);
  uint8_t *to = MOVES ? a.scan + first + a.counts.before(index) : nullptr;
  uint32_t n_zeros = 0;

  GC_UNROLL
  for (int i = 0; i < PIECE; i++) {
    /* Ones pad the last byte. */
    const int padding = first + i + 1 == size ? (1 << (8 * size - n_bits)) - 1 : 0;
    const int byte = piece.byte(int(in_words(i))) | padding;

    if (first + i >= size)
      break;
    if (MOVES)
      to[i + n_zeros] = uint8_t(byte);
    n_zeros += byte == 0xff;
    if (MOVES && byte == 0xff)
      to[i + n_zeros] = 0;
  }
  if (!MOVES)
    a.counts.within[index] = n_zeros;
}

} // namespace

GcJpegCodes gc_jpeg_unstuff(GcRun *run, const uint8_t *scan, int size, int n_intervals,
                            GcJpegDecoding *report) {
  const int n_pieces = gc_div_up(size, PIECE);
  const size_t bytes = size_t(n_pieces + 1) * PIECE;
  uint8_t *copy = gc_scratch_array<uint8_t>(run, bytes);
  const Unstuffing args = {copy,
                           size,
                           n_pieces,
                           n_intervals,
                           gc_prefix_sums_new(run, 2 * n_pieces),
                           gc_scratch_array<uint8_t>(run, bytes),
                           gc_scratch_array<uint32_t>(run, n_intervals),
                           report};

  GC_RUN_CUDA(run, cudaMemcpyAsync, copy, scan, size_t(size) + 2, cudaMemcpyHostToDevice,
              gc_cuda(run)->stream);
  gc_launch_items(run, jpeg_unstuff<false>, n_pieces, 0, args);
  gc_prefix_sums_add_up(run, args.counts);
  gc_launch_items(run, jpeg_unstuff<true>, n_pieces, 0, args);
  return {reinterpret_cast<const uint32_t *>(args.codes), args.ends, n_intervals};
}

const uint8_t *gc_jpeg_stuff(GcRun *run, const uint32_t *words, const GcPrefixSums &lengths,
                             size_t room, GcJpegEncoding *report) {
  const Stuffing args = {words,
                         lengths,
                         gc_prefix_sums_new(run, int(room / PIECE)),
                         gc_scratch_array<uint8_t>(run, room),
                         room,
                         report};

  gc_launch_items(run, jpeg_stuff<false>, args.counts.n, 0, args);
  gc_prefix_sums_add_up(run, args.counts);
  gc_launch_items(run, jpeg_stuff<true>, args.counts.n, 0, args);
  return args.scan;
}
