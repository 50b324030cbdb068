/* Runs a recipe on a page, or makes a page's histogram. */
#pragma once

#include "batch/direct/source.h"
#include "batch/direct/stacks.h"

/* Every band of measured data is filtered. A photograph's extra bands, and labels, only follow its
 * geometry. @recipe may be NULL. */
gboolean gc_page_filter(const GcFilePlan *plan, GcPage *page, GcStacks *stacks,
                        const GcRecipe *recipe, GError **error);

/* For a page without extra bands, whose pixels @source has. */
gboolean gc_page_filter_source(GcPage *page, const GcPageSource *source, const GcRecipe *recipe,
                               GError **error);

/* A copy of @recipe, or for NULL one that takes pixels to the card or from it, and changes none. */
GcRecipe *gc_recipe_or_copying(const GcRecipe *recipe);

/* A copy of the colours and alpha, on the scale from 0 to 1 that histograms have. */
GcPage *gc_page_to_count(const GcPage *page, GError **error);

GcHistogram *gc_page_histogram(const GcPage *page, GcBinning binning, GError **error);
