/* What to tell someone who has written a name that a recipe does not know. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

/* A sentence that gives the name whose spelling, or whose label in the dialogs, is close to @word.
 * If there is none, it lists them all. */
char *gc_hint_at_filter(const char *word);
char *gc_hint_at_param(const GcFilter *filter, const char *word);

G_END_DECLS
