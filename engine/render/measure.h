/* The passes that measure a whole picture, for the steps that depend on all of it. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/render/dispatcher.h"

G_BEGIN_DECLS

/* The last few measurements, which other recipes on the same pixels can use too. It starts as all
 * zeros. */
typedef GQueue GcMeasurements;

void gc_measurements_clear(GcMeasurements *kept);

typedef struct {
  GcDispatcher *dispatcher;
  GcMeasurements *kept;
  GcSource *source;
  GcChain *chain; /* measuring may replace it by one with further steps: see range.h */
} GcMeasurer;

/* Gives the stage @index its counters; those before it must have theirs. @pass has no job yet. */
gboolean gc_measure_stage(GcMeasurer *measurer, int index, GcPass pass, GError **error);

/* The same without a pass. FALSE if that would take one. */
gboolean gc_measure_recall(GcMeasurer *measurer, int index);

/* For a chain that ends in gc_histogram_filter. @may_scale is as for gc_engine_count(). */
GcHistogram *gc_measure_histogram(GcMeasurer *measurer, gboolean may_scale, GcPass pass,
                                  GError **error);

G_END_DECLS
