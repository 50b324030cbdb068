#include "engine/parts/levels.h"

void gc_levels_init(GcCounts *counts, GcStage *stage) {
  gc_counts_init(counts, stage, GC_ALL_COLORS << GC_CHANNEL_RED, GC_FINE_BINS);
  counts->finite_only = true;
}

double *gc_levels_accumulate(const GcCounts *counts, const guint64 *counters, int color) {
  GcChannel channel = gc_counts_channel(counts, GC_CHANNEL_RED + color);
  int n = gc_levels_count(counts);
  g_autofree guint64 *sums = g_new0(guint64, n);

  for (int i = 0; i < n; i++)
    sums[lround(gc_counts_level_value(counts, channel, i) * (n - 1))] +=
        counters[counts->fine[channel] + (size_t)i];
  for (int i = 1; i < n; i++)
    sums[i] += sums[i - 1];
  if (sums[n - 1] == 0)
    return NULL;

  double *shares = g_new(double, n);
  for (int i = 0; i < n; i++)
    shares[i] = (double)sums[i] / (double)sums[n - 1];
  return shares;
}
