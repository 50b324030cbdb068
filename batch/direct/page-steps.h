/* Loads, filters, counts and encodes one page at a time. */
#pragma once

#include "batch/direct/stacks.h"

/* What the pages of one file share. */
typedef struct {
  const GcFilePlan *plan;
  GcWriter *writer; /* NULL if no pixels are encoded */
  GcStacks *stacks;
  GHashTable *spreads; /* the GcSpread of each stack's results, by its members */
  GcHistogram *histogram;
} GcPageSteps;

void gc_page_steps_init(GcPageSteps *steps, const GcFilePlan *plan, GcWriter *writer);
void gc_page_steps_clear(GcPageSteps *steps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcPageSteps, gc_page_steps_clear)

gboolean gc_page_steps_run(GcPageSteps *steps, int index, GError **error);
