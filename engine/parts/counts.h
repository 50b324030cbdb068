/* Counting pixels: the raw tables behind the histogram, equalize and stretch.
 *
 * Each channel has a fine table, from which the statistics come whatever the number of bins. For
 * 8 and 16 bits it is indexed by the stored level, so any binning follows from it exactly. Other
 * values are continuous: their fine table has 65536 bins, and a coarse one is counted as well if
 * the user's bins do not divide that. Weights are integers, so sums are exact and the same in any
 * order. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

#define GC_FINE_BINS 65536

/* Each channel's own counters, which stand before the tables. */
enum {
  GC_COUNTS_BELOW,
  GC_COUNTS_ABOVE,
  GC_COUNTS_NAN,
  GC_COUNTS_MAX,     /* of a continuous channel, as a float's bits... */
  GC_COUNTS_NOT_MIN, /* ...and their complement, so that both only rise from 0 */
  GC_COUNTS_N_EXTRAS
};

typedef struct {
  GcFormat format;
  int levels; /* 256 or 65536 for samples that index their table; else 0 */
  int bins;
  bool finite_only; /* infinities are left out, as NaNs are */
  uint32_t unit;    /* the weight of an opaque, wholly selected pixel */
  /* Where each channel's tables start among the counters; 0 for one that is not counted. */
  uint32_t fine[GC_N_CHANNELS], coarse[GC_N_CHANNELS];
} GcCounts;

/* Makes @stage measure the channels of the mask @wanted. On a grey layer the value stands for every
 * colour channel. */
void gc_counts_init(GcCounts *counts, GcStage *stage, unsigned wanted, int bins);

/* The channel whose table holds @channel. */
GcChannel gc_counts_channel(const GcCounts *counts, GcChannel channel);

/* The perceptual value of an index of a fine table, for samples that are their own index. */
double gc_counts_level_value(const GcCounts *counts, GcChannel channel, int level);

/* The @n perceptual values that occur in a table, in rising order. */
GcLevel *gc_counts_list_levels(const GcCounts *counts, GcChannel channel, const guint64 *counters,
                               int *n);

GcHistogram *gc_histogram_new(const GcCounts *counts, const guint64 *counters);

/* The `saturates` of a filter whose state starts with a GcCounts. */
gboolean gc_counts_saturate(const GcStage *stage, const guint64 *counters);

/* The measuring entry point of a filter whose state starts with a GcCounts. */
void gc_counts_measure(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                       GcRect rect, uint64_t *counters);

GC_INLINE bool gc_counts_by_level(const GcCounts *counts, int channel) {
  return counts->levels && channel != GC_CHANNEL_LUMA;
}

GC_INLINE int gc_counts_size(const GcCounts *counts, int channel) {
  return gc_counts_by_level(counts, channel) ? counts->levels : GC_FINE_BINS;
}

typedef struct {
  uint32_t fine, coarse; /* indices */
  float value;           /* not clamped; set for continuous channels only */
} GcSample;

/* A key is a value of 0..1 in fixed point. Times 65536 bins, it still fits 64 bits. */
#define GC_KEY_BITS 47

GC_INLINE uint64_t gc_counts_key(float v) {
  return (uint64_t)(gc_saturate(v) * 0x1p47f);
}

GC_INLINE uint32_t gc_counts_bin(uint64_t key, uint32_t bins) {
  uint32_t bin = (uint32_t)(key * bins >> GC_KEY_BITS);

  return bin < bins ? bin : bins - 1;
}

/* Samples that are deeper than a float keep their depth, unless they need the tone curve. */
GC_INLINE uint64_t gc_counts_sample_key(GcType type, bool as_stored, const void *pixel, size_t i,
                                        float v) {
  if (as_stored && type == GC_U32) {
    uint64_t level = ((const uint32_t *)pixel)[i];
    return (level << 15) + (level >> 17) + 1;
  }
  if (as_stored && type == GC_DOUBLE && v > 0 && v <= 1)
    return (uint64_t)(((const double *)pixel)[i] * 0x1p47);
  return gc_counts_key(v);
}

/* Luma of perceptual integers is a ratio of integers, so its bin is exact. */
GC_INLINE GcSample gc_counts_exact_luma(const GcCounts *counts, uint32_t top, uint32_t r,
                                        uint32_t g, uint32_t b) {
  const uint32_t *w = counts->format.space.luma;
  uint64_t sum = (uint64_t)w[0] * r + (uint64_t)w[1] * g + (uint64_t)w[2] * b;
  uint64_t whole = (uint64_t)top * GC_LUMA_UNIT;
  uint32_t bins = (uint32_t)counts->bins;
  GcSample sample = {GC_FINE_BINS - 1, bins - 1, 1};

  if (sum < whole) {
    sample.fine = (uint32_t)(sum * GC_FINE_BINS / whole);
    sample.coarse = counts->coarse[GC_CHANNEL_LUMA] ? (uint32_t)(sum * bins / whole) : 0;
    sample.value = (float)(uint32_t)(sum >> 12) * (4096.f / (float)whole);
  }
  return sample;
}

GC_INLINE GcSample gc_counts_continuous(const GcCounts *counts, GcType type, int channel,
                                        const void *pixel) {
  const GcFormat *format = &counts->format;
  GcVec p = gc_to_space(&format->space, gc_load_as(type, format, pixel), format->linear, false);
  size_t step = !gc_is_grey(format);
  uint64_t r = gc_counts_sample_key(type, !format->linear, pixel, 0, p[0]);
  uint64_t g = gc_counts_sample_key(type, !format->linear, pixel, step, p[1]);
  uint64_t b = gc_counts_sample_key(type, !format->linear, pixel, 2 * step, p[2]);
  float most = fmaxf(p[0], fmaxf(p[1], p[2])), least = fminf(p[0], fminf(p[1], p[2]));
  bool has_nan = isnan(p[0]) || isnan(p[1]) || isnan(p[2]);
  const uint32_t *w = format->space.luma;
  uint64_t key = channel == GC_CHANNEL_RED ? r : channel == GC_CHANNEL_GREEN ? g : b;
  float v = channel == GC_CHANNEL_RED ? p[0] : channel == GC_CHANNEL_GREEN ? p[1] : p[2];

  if (channel == GC_CHANNEL_VALUE) {
    v = has_nan ? NAN : most;
    key = MAX(r, MAX(g, b));
  } else if (channel == GC_CHANNEL_ALPHA) {
    v = p[3];
    key = gc_counts_sample_key(type, format->alpha, pixel, (size_t)format->channels - 1, v);
  } else if (channel == GC_CHANNEL_LUMA && least >= 0 && most <= 1 && !has_nan) {
    key = (w[0] * (r >> 10) + w[1] * (g >> 10) + w[2] * (b >> 10)) / GC_LUMA_UNIT << 10;
    v = gc_saturate(gc_luma(&format->space, p));
  } else if (channel == GC_CHANNEL_LUMA) {
    v = ((float)w[0] * p[0] + (float)w[1] * p[1] + (float)w[2] * p[2]) * (1.f / GC_LUMA_UNIT);
    key = gc_counts_key(v);
  }
  if (counts->finite_only && !gc_is_finite(v))
    v = NAN;
  GcSample sample = {gc_counts_bin(key, GC_FINE_BINS), gc_counts_bin(key, (uint32_t)counts->bins),
                     v};
  return sample;
}

/* Callers pass @type as a constant, and in hot loops @channel too. */
GC_INLINE GcSample gc_counts_sample(const GcCounts *counts, GcType type, int channel,
                                    const void *pixel) {
  const GcFormat *format = &counts->format;

  if ((type != GC_U8 && type != GC_U16) || (channel == GC_CHANNEL_LUMA && format->linear))
    return gc_counts_continuous(counts, type, channel, pixel);

  size_t step = !gc_is_grey(format);
  uint32_t top = type == GC_U8 ? 255 : 65535;
  GcSample sample = {top, 0, 0};
  if (channel == GC_CHANNEL_ALPHA) {
    if (format->alpha)
      sample.fine = (uint32_t)gc_load_bits(type, pixel, (size_t)format->channels - 1);
  } else if (channel == GC_CHANNEL_VALUE || channel == GC_CHANNEL_LUMA) {
    uint32_t r = (uint32_t)gc_load_bits(type, pixel, 0),
             g = (uint32_t)gc_load_bits(type, pixel, step);
    uint32_t b = (uint32_t)gc_load_bits(type, pixel, 2 * step);

    if (channel == GC_CHANNEL_LUMA)
      return gc_counts_exact_luma(counts, top, r, g, b);
    sample.fine = MAX(r, MAX(g, b));
  } else {
    sample.fine = (uint32_t)gc_load_bits(type, pixel, (size_t)(channel - GC_CHANNEL_RED));
  }
  return sample;
}

/* A weight above 0 never rounds to 0. */
GC_INLINE uint32_t gc_counts_scale(uint32_t weight, float share) {
  return MAX((uint32_t)rintf((float)weight * gc_saturate(share)),
             (uint32_t)(weight > 0 && share > 0));
}

/* Selection times alpha; for the alpha channel, selection alone. */
GC_INLINE uint32_t gc_counts_weight(const GcCounts *counts, GcType type, int channel,
                                    const void *pixel, const float *selected) {
  size_t last = (size_t)counts->format.channels - 1;
  uint32_t weight = counts->unit;

  if (counts->format.alpha && channel != GC_CHANNEL_ALPHA)
    weight = type == GC_U8    ? (uint32_t)gc_load_bits(type, pixel, last) << 16
             : type == GC_U16 ? (uint32_t)gc_load_bits(type, pixel, last) << 8
                              : gc_counts_scale(weight, gc_load_sample(type, pixel, last));
  return selected ? gc_counts_scale(weight, *selected) : weight;
}

/* Notes a continuous @value in a channel's @extras. False if it belongs in no bin. */
GC_INLINE bool gc_counts_track_range(uint32_t *extras, float value, uint32_t weight) {
  uint32_t bits = gc_float_bits(gc_saturate(value));

  extras[GC_COUNTS_BELOW] += value < 0;
  extras[GC_COUNTS_ABOVE] += value > 1;
  extras[GC_COUNTS_NAN] += isnan(value) ? 1 : 0;
  if (isnan(value) || weight == 0)
    return false;
  extras[GC_COUNTS_MAX] = MAX(extras[GC_COUNTS_MAX], bits);
  extras[GC_COUNTS_NOT_MIN] = MAX(extras[GC_COUNTS_NOT_MIN], ~bits);
  return true;
}

G_END_DECLS
