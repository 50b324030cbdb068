/* Median: the maths, for any radius and depth.
 *
 * A window slides down each column, with a histogram of 256 buckets. At 8 bits a bucket is a level.
 * Deeper samples are first sorted, tile by tile, and dealt into buckets of equal size; the
 * histogram finds the bucket, and a walk through the bucket finds the sample. So the result is
 * always a sample of the window, with all its bits. */
#pragma once

#include "engine/api/run.h"

#define GC_MEDIAN_BUCKETS 256
#define GC_MEDIAN_SHARE_UNIT 100000000u

typedef struct {
  int radius;
  bool square;
  uint32_t share;  /* the percentile, in units of 1 / GC_MEDIAN_SHARE_UNIT */
  uint32_t opaque; /* the weight of an opaque pixel: 255 or 65535, or 1 without alpha */
  bool wide;       /* the window's weight needs 64 bits */
  int n_channels;  /* that are filtered */
  GcBorder border;
  /* How far up and down the window reaches, in each of its 2 radius + 1 columns. */
  const int *extent;
} GcMedian;

/* The channel, 0 to 3, that is number @index among the filtered ones. A grey layer has 0 and 3. */
GC_INLINE int gc_median_channel(const GcMedian *m, const GcFormat *format, int index) {
  return format->alpha && index == m->n_channels - 1 ? 3 : index;
}

GC_INLINE size_t gc_median_sample_index(const GcFormat *format, int channel) {
  return (size_t)(channel == 3 ? format->channels - 1 : channel);
}

/* Floats sort as integers once negative ones have all their bits flipped, and others their sign. */
GC_INLINE uint64_t gc_median_flip(GcType type, uint64_t bits, bool to_key) {
  uint64_t sign = (uint64_t)1 << (8 * gc_type_bytes(type) - 1);

  if (type < GC_HALF)
    return bits;
  return bits ^ (((bits & sign) != 0) == to_key ? sign | (sign - 1) : sign);
}

/* What a channel of @pixel sorts by. NULL stands for a transparent pixel. */
GC_INLINE uint64_t gc_median_key(GcType type, const GcFormat *format, const char *pixel,
                                 int channel) {
  uint64_t bits = pixel ? gc_load_bits(type, pixel, gc_median_sample_index(format, channel)) : 0;

  return gc_median_flip(type, bits, true);
}

/* Colours count by their alpha. */
GC_INLINE uint32_t gc_median_weight(const GcMedian *m, GcType type, const GcFormat *format,
                                    const char *pixel, int channel) {
  if (!format->alpha || channel == 3)
    return 1;
  float alpha = pixel ? gc_load_sample(type, pixel, (size_t)format->channels - 1) : 0;
  uint32_t weight = (uint32_t)(gc_saturate(alpha) * (float)m->opaque + 0.5f);

  return MAX(weight, (uint32_t)(alpha > 0));
}

GC_INLINE uint32_t gc_median_share(const GcMedian *m, int channel) {
  return channel == 3 ? GC_MEDIAN_SHARE_UNIT / 2 : m->share;
}

/* The result is the smallest sample whose running weight reaches this. */
GC_INLINE uint64_t gc_median_rank(uint32_t share, uint64_t total) {
  uint64_t rank = (total * share + GC_MEDIAN_SHARE_UNIT - 1) / GC_MEDIAN_SHARE_UNIT;

  return MAX(rank, 1);
}

GC_INLINE int gc_median_bucket_size(int n_samples) {
  return (n_samples + GC_MEDIAN_BUCKETS - 1) / GC_MEDIAN_BUCKETS;
}

/* The window's corner is (@x, @y), and @position is y << 16 | x. */
GC_INLINE bool gc_median_in_window(const GcMedian *m, int x, int y, uint32_t position) {
  int column = (int)(position & 0xffff) - x, row = (int)(position >> 16) - y - m->radius;

  return (unsigned)column <= 2u * (unsigned)m->radius && MAX(row, -row) <= m->extent[column];
}

GC_INLINE int gc_median_index(uint32_t position, int pitch) {
  return (int)(position >> 16) * pitch + (int)(position & 0xffff);
}

/* The value of a sample's @bits, as gc_load_sample() gives it. */
GC_INLINE float gc_bits_value(GcType type, uint64_t bits) {
  double wide;

  memcpy(&wide, &bits, sizeof wide);
  return type == GC_U8      ? (float)(uint32_t)bits * (1.f / 255)
         : type == GC_U16   ? (float)(uint32_t)bits * (1.f / 65535)
         : type == GC_U32   ? (float)(uint32_t)bits * 0x1p-32f
         : type == GC_HALF  ? gc_half_to_float((uint32_t)bits)
         : type == GC_FLOAT ? gc_bits_float((uint32_t)bits)
                            : (float)wide;
}

GC_INLINE void gc_median_store(const GcFormat *from, const GcView *out, int x, int y, int channel,
                               uint64_t bits) {
  const GcFormat *to = &out->format;
  size_t index = gc_median_sample_index(to, channel);

  if (from->type == to->type && from->linear == to->linear) {
    gc_store_bits(to->type, gc_view_at(out, x, y), index, bits);
    return;
  }
  float v = gc_bits_value(from->type, bits);
  if (channel != 3 && from->linear != to->linear)
    v = to->linear ? gc_decode(&to->space, v) : gc_encode(&to->space, v);
  gc_store_sample(to->type, gc_view_at(out, x, y), index, v);
}

/* Larger tiles spend less on their margins, and more on each search. */
GC_INLINE int gc_median_tile_side(const GcMedian *m) {
  return m->radius <= 32 ? 64 : m->radius <= 128 ? 128 : 256;
}
