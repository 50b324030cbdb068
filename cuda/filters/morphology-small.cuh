/* Erosion by a small window, of 8- or 16-bit samples without alpha. A row is then only a row of
 * samples, and one instruction compares a word of them. A thread makes 16 bytes of a few rows. */
#pragma once

#include "cuda/parts/access.cuh"
#include "engine/filters/rank/morphology.h"

namespace small {

constexpr int MAX_RADIUS = 2, THREADS = 128, WORDS = 4, PIECE = 4 * WORDS, RUN = 4;

/* Offsets in a row are bytes from the left of the rectangle. */
struct Args {
  GcErosion erosion;
  int first, n_pieces; /* the span that is made in whole pieces, far from any edge */
  int in_offset;       /* from the start of the input's row to the left of the rectangle */
};

/* The words that a piece needs to each side. */
GC_INLINE constexpr int count_halo(int pixel_bytes, int radius) {
  return (pixel_bytes * radius + 3) / 4;
}

template <typename Sample> GC_DEVICE uint32_t least(uint32_t a, uint32_t b) {
  if (sizeof(Sample) == 2)
    return __vminu2(a, b);
  /* The card has no minimum of four bytes, but a 16-bit minimum has that of the high bytes. */
  return __byte_perm(__vminu2(a << 8, b << 8), __vminu2(a, b), 0x7351);
}

/* The word at any byte of @words. */
template <int N> GC_DEVICE uint32_t word_at(const uint32_t (&words)[N], int byte) {
  return byte % 4 == 0 ? words[byte / 4]
                       : __byte_perm(words[byte / 4], words[(byte / 4 + 1) % N],
                                     0x3210 + 0x1111 * (byte % 4));
}

template <typename Sample, int CHANNELS, int RADIUS>
GC_DEVICE void make_piece(const Args &a, int at, int top, int rows) {
  constexpr int PIXEL = CHANNELS * sizeof(Sample), HALO = count_halo(PIXEL, RADIUS);
  constexpr int WIDE = WORDS + 2 * HALO;
  const GcErosion &e = a.erosion;
  const uint32_t flip = e.dilate ? ~0u : 0;
  const int start = a.in_offset + at - 4 * HALO;
  uint32_t lines[RUN + 2 * RADIUS][WIDE + 1] = {};

  GC_UNROLL
  for (int i = 0; i < RUN + 2 * RADIUS; i++) {
    const int y = gc_border_index(e.border, top - RADIUS + i, e.in.height);

    if (y >= 0 && i < rows + 2 * RADIUS) {
      const auto *from = reinterpret_cast<const uint32_t *>(gc_view_row(&e.in, y)) + start / 4;

      GC_UNROLL
      for (int k = 0; k <= WIDE; k++)
        lines[i][k] = from[k];
    }
  }
  GC_UNROLL
  for (auto &line : lines) {
    GC_UNROLL
    for (int k = 0; k < WIDE; k++)
      line[k] = __byte_perm(line[k], line[k + 1], 0x3210 + 0x1111 * (start % 4)) ^ flip;
  }

  char *to = gc_view_at(&e.out, e.rect.x, top) + at;
  GC_UNROLL
  for (int i = 0; i < RUN; i++, to += e.out.pitch) {
    uint32_t columns[WIDE], outermost[WIDE], result[WORDS];

    GC_UNROLL
    for (int k = 0; k < WIDE; k++) {
      const uint32_t near = least<Sample>(
          lines[i + RADIUS][k], least<Sample>(lines[i + RADIUS - 1][k], lines[i + RADIUS + 1][k]));

      columns[k] = RADIUS == 1
                       ? near
                       : least<Sample>(near, least<Sample>(lines[i][k], lines[i + 2 * RADIUS][k]));
      /* A circle of radius 2 is a square without its corners. */
      outermost[k] = e.square ? columns[k] : near;
    }
    GC_UNROLL
    for (int k = 0; k < WORDS; k++) {
      result[k] = columns[HALO + k];
      GC_UNROLL
      for (int dx = 1; dx <= RADIUS; dx++) {
        const auto &from = dx == RADIUS ? outermost : columns;

        result[k] =
            least<Sample>(result[k], least<Sample>(word_at(from, 4 * (HALO + k) - dx * PIXEL),
                                                   word_at(from, 4 * (HALO + k) + dx * PIXEL)));
      }
    }
    if (i < rows)
      *reinterpret_cast<uint4 *>(to) = {result[0] ^ flip, result[1] ^ flip, result[2] ^ flip,
                                        result[3] ^ flip};
  }
}

template <typename Sample, int CHANNELS, int RADIUS>
GC_DEVICE void make_sample(const GcErosion &e, int sample, int y) {
  const int x = e.rect.x + sample / CHANNELS, c = sample % CHANNELS;
  const Sample flip = e.dilate ? Sample(~0u) : 0;
  Sample key = Sample(~0u);

#pragma unroll 1
  for (int dx = -RADIUS; dx <= RADIUS; dx++) {
    GC_UNROLL
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
      const auto *pixel =
          reinterpret_cast<const Sample *>(gc_view_find(&e.in, e.border, x + dx, y + dy));

      if (e.square || dx * dx + dy * dy < 2 * RADIUS * RADIUS)
        key = MIN(key, Sample((pixel ? pixel[c] : 0) ^ flip));
    }
  }
  reinterpret_cast<Sample *>(gc_view_at(&e.out, x, y))[c] = key ^ flip;
}

/* Blocks with x = 0 do the two ends of each row, which no whole piece covers. */
template <typename Sample, int CHANNELS, int RADIUS>
__global__ void __launch_bounds__(THREADS) erode(const Args a) {
  const GcErosion &e = a.erosion;
  const int top = gc_block_row() * RUN, rows = MIN(e.rect.h - top, RUN);

  if (blockIdx.x > 0) {
    const int piece = int((blockIdx.x - 1) * THREADS + threadIdx.x);

    if (piece < a.n_pieces && rows > 0)
      make_piece<Sample, CHANNELS, RADIUS>(a, a.first + piece * PIECE, e.rect.y + top, rows);
    return;
  }
  const int before = a.first / int(sizeof(Sample)), made = a.n_pieces * PIECE / int(sizeof(Sample));
  const int left = e.rect.w * CHANNELS - made;

  for (int i = int(threadIdx.x); i < left * rows; i += THREADS)
    make_sample<Sample, CHANNELS, RADIUS>(e, i % left + (i % left < before ? 0 : made),
                                          e.rect.y + top + i / left);
}

template <typename Sample> static auto kernel_for(int channels, int radius) {
  static void (*const kernels[][MAX_RADIUS])(Args) = {{erode<Sample, 1, 1>, erode<Sample, 1, 2>},
                                                      {erode<Sample, 3, 1>, erode<Sample, 3, 2>}};

  return kernels[channels == 3][radius - 1];
}

static inline bool supports(const GcErosion &e) {
  return e.radius >= 1 && e.radius <= MAX_RADIUS && !e.difference && e.in.format.type <= GC_U16 &&
         e.in.format.channels % 2 == 1 && gc_format_equal(&e.in.format, &e.out.format);
}

static inline void launch(GcRun *run, const GcErosion &e) {
  const GcFormat &format = e.in.format;
  const int pixel = int(gc_pixel_bytes(&format)), reach = 4 * count_halo(pixel, e.radius) + 4;
  const int out_offset = gc_view_column(&e.out, e.rect.x) * pixel, bytes = e.rect.w * pixel;
  const int first = gc_div_up(out_offset + reach, PIECE) * PIECE - out_offset;
  const Args a = {e, MIN(first, bytes), MAX(bytes - reach - first, 0) / PIECE,
                  gc_view_column(&e.in, e.rect.x) * pixel};

  gc_launch(run,
            format.type == GC_U8 ? kernel_for<uint8_t>(format.channels, e.radius)
                                 : kernel_for<uint16_t>(format.channels, e.radius),
            gc_grid(1 + gc_div_up(a.n_pieces, THREADS), gc_div_up(e.rect.h, RUN)), THREADS, 0, a);
}

} // namespace small
