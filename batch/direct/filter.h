/* Runs a recipe on a page, or makes a page's histogram. */
#pragma once

#include "batch/direct/source.h"
#include "batch/direct/stacks.h"

/* Every band of measured data is filtered. A photograph's extra bands only follow its geometry. */
gboolean gc_page_filter(GcPage *page, GcStacks *stacks, const GcRecipe *recipe, GError **error);

/* For a page without extra bands, whose pixels @source has. */
gboolean gc_page_filter_source(GcPage *page, const GcPageSource *source, const GcRecipe *recipe,
                               GError **error);

/* A copy of the colours and alpha, on the scale from 0 to 1 that histograms have. */
GcPage *gc_page_to_count(const GcPage *page, GError **error);

GcHistogram *gc_page_histogram(const GcPage *page, GcBinning binning, GError **error);
