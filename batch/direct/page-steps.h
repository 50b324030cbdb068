/* Takes one page from its file through the recipe: on the card, in bands, or whole. */
#pragma once

#include "batch/direct/result.h"

gboolean gc_page_steps_run(GcResults *results, int index, GError **error);
