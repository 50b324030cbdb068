#include "engine/render/binning.h"

#include "engine/base/error.h"
#include "engine/render/range.h"

#include <glib/gi18n-lib.h>

/* A few float epsilons of a range, so that a value on a bin's lower edge is not rounded out. */
#define NUDGE 3e-7

// NOLINTBEGIN(bugprone-macro-parentheses): c is declared
#define FOR_EACH_COLOR_CHANNEL(c)                                                                  \
  for (int c = 0; (c) < GC_N_CHANNELS; (c) += (c) + 1 == GC_CHANNEL_ALPHA ? 2 : 1)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
  GcEngine *engine;
  GcSource *source;
  GcBinning binning;
  const GcProgress *progress;
  GError **error;
} Binner;

static gboolean counts_by_level(const Binner *self) {
  return self->source->format.type == GC_U8 || self->source->format.type == GC_U16;
}

/* The bins span @range, which is on the engine's scale. */
static GcHistogram *count_in(const Binner *self, GcRange range) {
  GcStep *step = gc_range_step_new(range, GC_USUAL_RANGE, false);
  g_autoptr(GcRecipe) recipe = gc_recipe_new();

  if (!step) {
    gc_fail(self->error, GC_ERROR_INPUT, _("The histogram's range is too narrow"));
    return NULL;
  }
  g_ptr_array_add(recipe, step);
  return gc_engine_count(self->engine, recipe, self->source, self->binning.bins, FALSE,
                         self->progress, self->error);
}

static gboolean find_extremes(const Binner *self, GcRange *extremes) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse("crop", NULL); /* changes no bit */
  GcRangeFinder finder;

  gc_range_finder_init(&finder, &self->source->format, false);
  if (!gc_engine_apply(self->engine, recipe, self->source, self->source->selection, &finder.sink,
                       self->progress, self->error))
    return FALSE;
  *extremes = finder.extremes.low <= finder.extremes.high ? finder.extremes : GC_USUAL_RANGE;
  if (extremes->low == extremes->high)
    extremes->high += MAX(fabs(extremes->high), 1);
  return TRUE;
}

static double nudge_for(GcRange range) {
  return NUDGE * MAX(range.high - range.low, MAX(fabs(range.low), fabs(range.high)));
}

/* Scaling rounds a float, but the extremes are known exactly. */
static float unscale_float(double value, GcRange extremes) {
  return (float)(value - extremes.low <= nudge_for(extremes)    ? extremes.low
                 : extremes.high - value <= nudge_for(extremes) ? extremes.high
                                                                : value);
}

/* Gives the levels of a histogram of @range the file's units. */
static void convert_levels(const Binner *self, GcHistogram *histogram, GcRange range) {
  const double black = self->binning.black, span = self->binning.white - black;
  const GcRange own = {black + range.low * span, black + range.high * span};

  FOR_EACH_COLOR_CHANNEL (c) {
    GcChannelHistogram *channel = &histogram->channels[c];
    const gboolean whole = span > 1 && (c != GC_CHANNEL_LUMA || histogram->grey);

    for (GcLevel *level = channel->levels; level < channel->levels + channel->n_levels; level++) {
      level->value = own.low + level->value * (own.high - own.low);
      level->value = whole                   ? round(level->value)
                     : counts_by_level(self) ? level->value
                                             : unscale_float(level->value, own);
    }
    channel->stats = gc_histogram_range_stats(channel, -INFINITY, INFINITY);
  }
}

/* The histogram has the levels and the statistics of every pixel. */
static GcHistogram *count_all(const Binner *self) {
  GcRange range = GC_USUAL_RANGE;
  GcHistogram *histogram = NULL;

  if (counts_by_level(self))
    histogram = gc_engine_histogram(self->engine, self->source, self->binning.bins, self->progress,
                                    self->error);
  else if (find_extremes(self, &range))
    histogram = count_in(self, range);
  if (histogram)
    convert_levels(self, histogram, range);
  return histogram;
}

static GcRange choose_range(const Binner *self, const GcHistogram *all) {
  GcRange range = {INFINITY, -INFINITY};

  if (self->binning.span == GC_SPAN_GIVEN)
    return (GcRange){self->binning.low, self->binning.high};
  /* The + 1 gives every bin the same number of levels. */
  if (self->binning.span == GC_SPAN_TYPE && counts_by_level(self))
    return (GcRange){self->binning.black, self->binning.white + 1};
  for (int c = GC_CHANNEL_RED; c <= GC_CHANNEL_BLUE; c++) {
    range.low = MIN(range.low, all->channels[c].stats.min);
    range.high = MAX(range.high, all->channels[c].stats.max);
  }
  range.high += range.low == range.high ? MAX(1, fabs(range.high) * 1e-3) : 0;
  return range;
}

static void bin_levels(GcHistogram *histogram, GcRange range) {
  FOR_EACH_COLOR_CHANNEL (c) {
    GcChannelHistogram *channel = &histogram->channels[c];
    const GcStats *stats = &channel->stats;

    /* Luma is rounded, and a grey pixel's must lie in the range if its colours do. */
    for (int i = 0; c == GC_CHANNEL_LUMA && i < channel->n_levels; i++) {
      double *value = &channel->levels[i].value,
             slack = 2e-5 * MAX(fabs(stats->min), fabs(stats->max));

      if (*value >= range.low - slack && *value <= range.high + slack)
        *value = CLAMP(*value, range.low, range.high);
    }
    gc_histogram_rebin(channel, histogram->bins, range.low, range.high);
    channel->below = (guint64)llround(
        gc_histogram_range_stats(channel, -INFINITY, nextafter(range.low, -INFINITY)).weight);
    channel->above = (guint64)llround(
        gc_histogram_range_stats(channel, nextafter(range.high, INFINITY), INFINITY).weight);
  }
}

/* The levels of floats and 32-bit samples are too coarse to rebin, so pixels are counted again. */
static gboolean bin_pixels(const Binner *self, GcHistogram *histogram, GcRange range) {
  const double black = self->binning.black, span = self->binning.white - black;
  const double low = (range.low - black) / span, high = (range.high - black) / span;
  const double nudge = nudge_for((GcRange){low, high});
  g_autoptr(GcHistogram) inside = count_in(self, (GcRange){low - nudge, high - nudge});
  /* `inside` counts the range's highest value as above the range. */
  g_autoptr(GcHistogram) wider =
      inside ? count_in(self, (GcRange){low - nudge, high + nudge}) : NULL;

  if (!wider)
    return FALSE;
  FOR_EACH_COLOR_CHANNEL (c) {
    GcChannelHistogram *channel = &histogram->channels[c];
    double *counts = channel->counts, *last = counts + histogram->bins - 1;

    memcpy(counts, inside->channels[c].counts, (size_t)histogram->bins * sizeof *counts);
    channel->low = range.low;
    channel->high = range.high;
    channel->below = wider->channels[c].below;
    channel->above = wider->channels[c].above;
    *counts = MAX(*counts - (double)channel->below, 0);
    *last = MAX(*last - (double)channel->above, 0);
  }
  return TRUE;
}

static GcHistogram *bin_stored(const Binner *self) {
  g_autoptr(GcHistogram) histogram = count_all(self);

  if (!histogram)
    return NULL;
  if (counts_by_level(self))
    bin_levels(histogram, choose_range(self, histogram));
  else if (!bin_pixels(self, histogram, choose_range(self, histogram)))
    return NULL;
  return g_steal_pointer(&histogram);
}

GcHistogram *gc_engine_bin(GcEngine *engine, GcSource *source, const GcBinning *binning,
                           const GcProgress *progress, GError **error) {
  Binner self = {engine, source, *binning, progress, error};
  const bool linear = source->format.linear;

  if (binning->span == GC_SPAN_USUAL)
    return gc_engine_histogram(engine, source, binning->bins, progress, error);
  if (binning->black == binning->white)
    self.binning.white = gc_type_white(source->format.type);
  /* Calling the numbers perceptual keeps the engine from applying a tone curve. */
  source->format.linear = false;

  GcHistogram *histogram = bin_stored(&self);

  source->format.linear = linear;
  return histogram;
}
