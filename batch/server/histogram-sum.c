#include "batch/server/histogram-sum.h"

#include <math.h>

static void merge_levels(GcChannelHistogram *sum, const GcChannelHistogram *page) {
  GcLevel *merged = g_new(GcLevel, (gsize)sum->n_levels + (gsize)page->n_levels);
  int n = 0;

  for (int i = 0, j = 0; i < sum->n_levels || j < page->n_levels;) {
    gboolean from_sum =
        j == page->n_levels || (i < sum->n_levels && sum->levels[i].value < page->levels[j].value);
    GcLevel level = from_sum ? sum->levels[i++] : page->levels[j++];

    if (n > 0 && merged[n - 1].value == level.value)
      merged[n - 1].weight += level.weight;
    else
      merged[n++] = level;
  }
  g_free(sum->levels);
  sum->levels = merged;
  sum->n_levels = n;
}

void gc_histogram_accumulate(GcHistogram **sum, GcHistogram *page) {
  if (!*sum) {
    *sum = page;
    return;
  }
  for (int c = 0; c < GC_N_CHANNELS; c++) {
    GcChannelHistogram *total = &(*sum)->channels[c];
    const GcChannelHistogram *more = &page->channels[c];

    for (int bin = 0; bin < page->bins; bin++)
      total->counts[bin] += more->counts[bin];
    total->below += more->below;
    total->above += more->above;
    total->nan += more->nan;
    merge_levels(total, more);
    /* Pages can each be on a scale of their own, and then their bins cannot be added. */
    if (total->low != more->low || total->high != more->high)
      gc_histogram_rebin(total, page->bins, MIN(total->low, more->low),
                         MAX(total->high, more->high));
    total->stats = gc_histogram_range_stats(total, -INFINITY, INFINITY);
  }
  (*sum)->grey &= page->grey;
  gc_histogram_free(page);
}
