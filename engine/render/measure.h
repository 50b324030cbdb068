/* The passes that measure a whole picture, for the steps that depend on all of it. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/render/dispatcher.h"

G_BEGIN_DECLS

/* The last few measurements, for other recipes on the same pixels. All zeros is empty. */
typedef GQueue GcMeasurements;

void gc_measurements_clear(GcMeasurements *kept);

typedef struct {
  GcDispatcher *dispatcher;
  GcMeasurements *kept;
  GcSource *source;
  GcChain *chain; /* measuring may replace it by one with further steps: see range.h */
} GcMeasurer;

/* Gives the stage @index its counters; earlier stages must have theirs. @pass has no job yet. With
 * a NULL @pass it only uses a stored measurement, and returns FALSE if there is none. */
gboolean gc_measure_stage(GcMeasurer *measurer, int index, const GcPass *pass, GError **error);

/* For a chain that ends in gc_histogram_filter. @may_scale is as for gc_engine_count(). */
GcHistogram *gc_measure_histogram(GcMeasurer *measurer, gboolean may_scale, GcPass pass,
                                  GError **error);

G_END_DECLS
