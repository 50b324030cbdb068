/* What happens to a page once it is filtered: it is fitted to the output, counted and encoded. */
#pragma once

#include "batch/direct/stacks.h"

/* What the pages of one file share. */
typedef struct {
  const GcFilePlan *plan;
  GcWriter *writer; /* NULL if no pixels are encoded */
  GcStacks *stacks;
  GHashTable *spreads; /* the GcSpread of each stack's results, by its members */
  GcHistogram *histogram;
} GcResults;

void gc_results_init(GcResults *results, const GcFilePlan *plan, GcWriter *writer);
void gc_results_clear(GcResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcResults, gc_results_clear)

/* @page lacks its pixels if the card has encoded them. */
gboolean gc_results_add_page(GcResults *results, GcPage *page, GError **error);

/* For a codec with encode_rows(). @rows lie from @top on in a page of @height. */
gboolean gc_results_add_rows(GcResults *results, GcPage *rows, int top, int height, GError **error);
