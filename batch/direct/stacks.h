/* The pages of a file that the engine measures together: those of one series and one format, each
 * extra band apart. They are read again only if a step measures. */
#pragma once

#include "batch/direct/plan.h"
#include "engine/base/source.h"

typedef struct GcStacks GcStacks;

GcStacks *gc_stacks_new(const GcFilePlan *plan);
void gc_stacks_free(GcStacks *stacks);

/* The indices of the pages that belong with the page @index, which is among them. */
const GArray *gc_stacks_members(GcStacks *stacks, int index);

/* The stack of band @extra, or of the colours for -1. NULL if the page stands alone. */
GcStack *gc_stacks_find(GcStacks *stacks, int index, int extra);
