/* The histogram of all the pages of a file. */
#pragma once

#include "engine/base/histogram.h"

G_BEGIN_DECLS

/* Adds a page's histogram, which it takes over, to *@sum, which is NULL at first. */
void gc_histogram_accumulate(GcHistogram **sum, GcHistogram *page);

G_END_DECLS
