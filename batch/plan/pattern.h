/* The pattern of --name: text with {stem}, {width} and {height}, and {{ or }} for a brace. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* An input error unless the fields are known, and the name stays in the output folder. */
gboolean gc_pattern_check(const char *pattern, GError **error);

gboolean gc_pattern_needs_size(const char *pattern);

/* @pattern must have been checked. NULL if @stem makes a name that leaves the folder. */
char *gc_pattern_expand(const char *pattern, const char *stem, int width, int height);

G_END_DECLS
