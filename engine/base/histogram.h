/* The histogram of a drawable, as users see it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GC_HISTOGRAM_MIN_BINS 2
#define GC_HISTOGRAM_MAX_BINS 65536
#define GC_HISTOGRAM_DEFAULT_BINS 256

typedef enum {
  GC_CHANNEL_VALUE,
  GC_CHANNEL_RED,
  GC_CHANNEL_GREEN,
  GC_CHANNEL_BLUE,
  GC_CHANNEL_ALPHA,
  GC_CHANNEL_LUMA,
  GC_N_CHANNELS
} GcChannel;

/* "value", "red" and so on, as the exports name them. */
extern const char *const gc_channel_names[GC_N_CHANNELS];

/* On the channel's scale. All are 0 if the weight is. */
typedef struct {
  double weight, mean, deviation, median, min, max;
} GcStats;

/* A value that occurs in a channel, to 1/65535, and the weight of the pixels that have it. */
typedef struct {
  double value, weight;
} GcLevel;

typedef struct {
  double *counts;
  GcStats stats;
  guint64 below, above, nan; /* selected pixels outside 0..1 or a chosen range, and NaNs */
  GcLevel *levels;           /* in rising order, whatever the number of bins */
  int n_levels;
  double low, high; /* what the bins span: see GcBinSpan and render/range.h */
} GcChannelHistogram;

typedef struct {
  int bins;
  gboolean grey; /* all its channels but alpha are the same */
  GcChannelHistogram channels[GC_N_CHANNELS];
} GcHistogram;

/* All spans but the first count the numbers as they are stored, in their own units. */
typedef enum {
  GC_SPAN_USUAL, /* perceptual values from 0 to 1 */
  GC_SPAN_TYPE,  /* the range of the sample type; for floats, as GC_SPAN_DATA */
  GC_SPAN_DATA,  /* from the lowest value to the highest */
  GC_SPAN_GIVEN,
} GcBinSpan;

typedef struct {
  int bins;
  GcBinSpan span;
  double low, high; /* of GC_SPAN_GIVEN */
  /* The file's numbers for the engine's 0 and 1. If equal, the sample type's are used. */
  double black, white;
} GcBinning;

void gc_histogram_free(GcHistogram *histogram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcHistogram, gc_histogram_free)

/* The value that lies @fraction of the way through the channel's bins. */
static inline double gc_histogram_value_at(const GcChannelHistogram *channel, double fraction) {
  return fraction == 1 ? channel->high : channel->low + fraction * (channel->high - channel->low);
}

/* Gives the units @low..@high back to a histogram of colours that were scaled from that range. The
 * numbers of pixels outside 0..1 come from @unscaled. */
void gc_histogram_set_range(GcHistogram *histogram, double low, double high,
                            const GcHistogram *unscaled);

/* Refills a channel's bins from its levels, leaving out levels beyond the range. */
void gc_histogram_rebin(GcChannelHistogram *channel, int bins, double low, double high);

/* The statistics of the levels from @low to @high, both included. */
GcStats gc_histogram_range_stats(const GcChannelHistogram *channel, double low, double high);

G_END_DECLS
