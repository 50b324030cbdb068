#include "engine/base/histogram.h"

#include <math.h>

const char *const gc_channel_names[GC_N_CHANNELS] = {"value", "red",   "green",
                                                     "blue",  "alpha", "luma"};

GcStats gc_histogram_range_stats(const GcChannelHistogram *channel, double low, double high) {
  const GcLevel *first = channel->levels, *end = first + channel->n_levels;
  double weight = 0, sum = 0, squares = 0, seen = 0;

  while (first < end && first->value < low)
    first++;
  while (first < end && end[-1].value > high)
    end--;
  if (first == end)
    return (GcStats){0};
  for (const GcLevel *level = first; level < end; level++) {
    weight += level->weight;
    sum += level->weight * (level->value - first->value);
  }
  GcStats stats = {weight, first->value + sum / weight, 0, 0, first->value, end[-1].value};
  for (const GcLevel *level = first; level < end; level++) {
    squares += level->weight * (level->value - stats.mean) * (level->value - stats.mean);
    /* As in GIMP, the median is where the running sum first passes half. The slack is for ties
     * between sums that were rounded differently. */
    if (seen <= weight * (0.5 + 1e-13))
      stats.median = level->value;
    seen += level->weight;
  }
  stats.deviation = sqrt(squares / weight);
  return stats;
}

void gc_histogram_free(GcHistogram *histogram) {
  for (int c = 0; histogram && c < GC_N_CHANNELS; c++) {
    g_free(histogram->channels[c].counts);
    g_free(histogram->channels[c].levels);
  }
  g_free(histogram);
}

void gc_histogram_set_range(GcHistogram *histogram, double low, double high,
                            const GcHistogram *unscaled) {
  for (int c = 0; c < GC_N_CHANNELS; c++) {
    GcChannelHistogram *channel = &histogram->channels[c];
    GcStats *stats = &channel->stats;

    if (c == GC_CHANNEL_ALPHA)
      continue;
    channel->low = low;
    channel->high = high;
    channel->below = unscaled->channels[c].below;
    channel->above = unscaled->channels[c].above;
    for (int i = 0; i < channel->n_levels; i++)
      channel->levels[i].value = gc_histogram_value_at(channel, channel->levels[i].value);
    stats->mean = gc_histogram_value_at(channel, stats->mean);
    stats->deviation *= high - low;
    stats->median = gc_histogram_value_at(channel, stats->median);
    stats->min = gc_histogram_value_at(channel, stats->min);
    stats->max = gc_histogram_value_at(channel, stats->max);
  }
}

void gc_histogram_rebin(GcChannelHistogram *channel, int bins, double low, double high) {
  channel->low = low;
  channel->high = high;
  for (int bin = 0; bin < bins; bin++)
    channel->counts[bin] = 0;
  for (const GcLevel *level = channel->levels; level < channel->levels + channel->n_levels; level++)
    if (level->value >= low && level->value <= high)
      channel->counts[MIN((int)((level->value - low) * bins / (high - low)), bins - 1)] +=
          level->weight;
}
