/* The pages of a file that the engine measures together: those of one series and one format, each
 * extra band apart. It reads them again only if a step measures. */
#pragma once

#include "batch/direct/plan.h"
#include "engine/base/source.h"

G_BEGIN_DECLS

typedef struct GcStacks GcStacks;

GcStacks *gc_stacks_new(const GcFilePlan *plan);
void gc_stacks_free(GcStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcStacks, gc_stacks_free)

/* The indices of the pages that belong with the page @index, which is among them. */
const GArray *gc_stacks_members(GcStacks *stacks, int index);

/* For its colours, or for an @extra band from 0. NULL if the page stands alone. */
GcStack *gc_stacks_find(GcStacks *stacks, int index, int extra);

G_END_DECLS
