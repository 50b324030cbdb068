/* The passes for a stage that has an overview: see api/stage.h. */
#pragma once

#include "engine/render/dispatcher.h"

G_BEGIN_DECLS

/* Renders the overview of the stage @index, and returns what the filter finds in it. Earlier stages
 * must have their counters. @pass has no job yet. */
GBytes *gc_overview_study(GcDispatcher *dispatcher, GcChain *chain, int index, GcPass pass,
                          GError **error);

G_END_DECLS
