/* Finds files that are cut short, in the formats whose loaders make up the rest and say nothing. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* FALSE too for any other format, and for a file that cannot be read. */
gboolean gc_is_cut_short(const char *path);

G_END_DECLS
