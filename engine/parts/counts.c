#include "engine/parts/counts.h"

GcChannel gc_counts_channel(const GcCounts *counts, GcChannel channel) {
  return gc_is_grey(&counts->format) && channel != GC_CHANNEL_ALPHA ? GC_CHANNEL_VALUE : channel;
}

void gc_counts_init(GcCounts *counts, GcStage *stage, unsigned wanted, int bins) {
  GcType type = stage->input.type;
  uint32_t next = GC_N_CHANNELS * GC_COUNTS_N_EXTRAS;

  *counts = (GcCounts){.format = stage->input, .bins = bins, .unit = 1u << 24};
  if (type == GC_U8 || type == GC_U16) {
    counts->levels = type == GC_U8 ? 256 : 65536;
    counts->unit = type == GC_U8 ? 255u << 16 : 65535u << 8;
  }
  for (int asked = 0; asked < GC_N_CHANNELS; asked++) {
    int c = gc_counts_channel(counts, asked);

    if (!(wanted >> asked & 1) || counts->fine[c])
      continue;
    counts->fine[c] = next;
    next += (uint32_t)gc_counts_size(counts, c);
    if (!gc_counts_by_level(counts, c) && GC_FINE_BINS % bins != 0) {
      counts->coarse[c] = next;
      next += (uint32_t)bins;
    }
  }
  stage->n_counters = next;
  stage->measure_selection = true;
}

static gboolean needs_curve(const GcCounts *counts, GcChannel channel) {
  return counts->format.linear && channel != GC_CHANNEL_ALPHA;
}

/* A curve's constants are short decimals, which a float only comes near. */
static double as_written(float constant) {
  return round(constant * 1e5) / 1e5;
}

double gc_counts_level_value(const GcCounts *counts, GcChannel channel, int level) {
  const GcColorSpace *space = &counts->format.space;
  double v = (double)level / (gc_counts_size(counts, channel) - 1);

  if (!counts->levels || !needs_curve(counts, channel))
    return v;
  if (v <= as_written(space->knee) / as_written(space->slope))
    return v * as_written(space->slope);
  double power = pow(v, 1 / as_written(space->gamma));
  return (power - 1) * as_written(space->offset) + power;
}

static int bin_of_level(const GcCounts *counts, GcChannel c, int level) {
  gint64 scaled = (gint64)level * counts->bins;

  if (!gc_counts_by_level(counts, c))
    return (int)(scaled / GC_FINE_BINS);
  if (needs_curve(counts, c))
    return MIN((int)(gc_counts_level_value(counts, c, level) * counts->bins), counts->bins - 1);
  g_assert(counts->levels > 1);
  return (int)MIN(scaled / (counts->levels - 1), counts->bins - 1);
}

GcLevel *gc_counts_list_levels(const GcCounts *counts, GcChannel c, const guint64 *counters,
                               int *n) {
  const guint64 *fine = counters + counts->fine[c];
  GcLevel *levels = g_new(GcLevel, gc_counts_size(counts, c));

  *n = 0;
  for (int i = 0; i < gc_counts_size(counts, c); i++)
    if (fine[i])
      levels[(*n)++] = (GcLevel){gc_counts_by_level(counts, c) ? gc_counts_level_value(counts, c, i)
                                                               : (i + 0.5) / GC_FINE_BINS,
                                 (double)fine[i] / counts->unit};
  return levels;
}

static void fill_channel(GcChannelHistogram *result, const GcCounts *counts, GcChannel c,
                         const guint64 *counters) {
  const guint64 *fine = counters + counts->fine[c],
                *extras = counters + (size_t)c * GC_COUNTS_N_EXTRAS;
  gboolean by_level = gc_counts_by_level(counts, c);
  g_autofree guint64 *sums = g_new0(guint64, counts->bins);
  const guint64 *binned = counts->coarse[c] ? counters + counts->coarse[c] : sums;
  int n = 0;
  GcLevel *levels = gc_counts_list_levels(counts, c, counters, &n);

  for (int i = 0; i < gc_counts_size(counts, c); i++)
    if (fine[i])
      sums[bin_of_level(counts, c, i)] += fine[i];
  *result = (GcChannelHistogram){.counts = g_new(double, counts->bins),
                                 .below = extras[GC_COUNTS_BELOW],
                                 .above = extras[GC_COUNTS_ABOVE],
                                 .nan = extras[GC_COUNTS_NAN],
                                 .levels = levels,
                                 .n_levels = n,
                                 .high = 1};
  for (int bin = 0; bin < counts->bins; bin++)
    result->counts[bin] = (double)binned[bin] / counts->unit;
  if (by_level || n == 0) {
    result->stats = gc_histogram_range_stats(result, 0, 1);
    return;
  }
  /* The extremes are known exactly, which makes a flat image exact as well. */
  double min = gc_bits_float(~(uint32_t)extras[GC_COUNTS_NOT_MIN]);
  levels[0].value = min;
  levels[n - 1].value = gc_bits_float((uint32_t)extras[GC_COUNTS_MAX]);
  result->stats = gc_histogram_range_stats(result, 0, 1);
  result->stats.min = min;
}

GcHistogram *gc_histogram_new(const GcCounts *counts, const guint64 *counters) {
  GcHistogram *histogram = g_new(GcHistogram, 1);

  histogram->bins = counts->bins;
  histogram->grey = gc_is_grey(&counts->format);
  for (int c = 0; c < GC_N_CHANNELS; c++)
    fill_channel(&histogram->channels[c], counts, gc_counts_channel(counts, c), counters);
  return histogram;
}

void gc_counts_measure(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                       GcRect rect, uint64_t *counters) {
  run->ops->count(run, stage, in, mask, rect, counters);
}

gboolean gc_counts_saturate(const GcStage *stage, const guint64 *counters) {
  const GcCounts *counts = stage->state;
  guint64 n_outside = 0;
  double at_ends = 0, all = 0;

  for (int color = GC_CHANNEL_RED; color <= GC_CHANNEL_BLUE; color++) {
    GcChannel c = gc_counts_channel(counts, color);
    const guint64 *extras = counters + (size_t)c * GC_COUNTS_N_EXTRAS,
                  *fine = counters + counts->fine[c];
    int size = gc_counts_size(counts, c);

    n_outside += extras[GC_COUNTS_BELOW] + extras[GC_COUNTS_ABOVE];
    at_ends += (double)fine[0] + (double)fine[size - 1];
    for (int i = 0; i < size; i++)
      all += (double)fine[i];
  }
  return n_outside > 0 && at_ends > all / 2;
}
