/* The pattern of --name: text with the fields {stem}, {width} and {height}, in which {{ and }}
 * stand for a brace. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* An input error unless the fields are known, and the name stays in the output folder. */
gboolean gc_pattern_check(const char *pattern, GError **error);

gboolean gc_pattern_needs_size(const char *pattern);

/* For a pattern that has passed. NULL if this @stem makes a name that leaves the folder. */
char *gc_pattern_expand(const char *pattern, const char *stem, int width, int height);

G_END_DECLS
