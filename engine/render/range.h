/* Pictures whose numbers are not on the scale of 0 to 1, such as a detector's counts or a star's
 * flux. A step that measures would take them for all white or all black, so it is given the picture
 * scaled to its own range. */
#pragma once

#include "engine/api/step.h"
#include "engine/base/source.h"

G_BEGIN_DECLS

typedef struct {
  double low, high;
} GcRange;

/* A sink that finds the extremes of the finite colours of visible pixels. */
typedef struct {
  GcSink sink;
  GcFormat format;
  bool linear; /* the space of the extremes */
  GcRange extremes;
  guint64 n_inside, n_outside;
} GcRangeFinder;

void gc_range_finder_init(GcRangeFinder *finder, const GcFormat *format, bool linear);

/* The extremes, if they differ and most of the colours lie outside 0..1. Otherwise 0 and 1, so a
 * photograph with highlights above white stays on the usual scale. Measured data also get their
 * extremes if those lie close together. */
GcRange gc_range_finder_result(const GcRangeFinder *finder);

/* A step that takes the colours from one range to another. NULL if floats cannot do that. */
GcStep *gc_range_step_new(GcRange from, GcRange to, bool linear);

#define GC_USUAL_RANGE ((GcRange){0, 1})

G_END_DECLS
