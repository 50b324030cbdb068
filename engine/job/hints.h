/* Suggestions for a name that a recipe does not know. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

/* A sentence with the name whose spelling or label is close to @word, or else with all names. */
char *gc_suggest_filter(const char *word);
char *gc_suggest_param(const GcFilter *filter, const char *word);

G_END_DECLS
