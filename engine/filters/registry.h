/* Every filter that this build has. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

/* The filters in menu order; the last entry is NULL. */
extern const GcFilter *const gc_filters[];

/* The histogram only measures, so it is not in gc_filters. */
extern const GcFilter gc_histogram_filter;

/* NULL if there is no such filter. */
const GcFilter *gc_filter_find(const char *name);

G_END_DECLS
