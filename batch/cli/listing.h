/* What --list prints. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Prints the filters that @names has, or all if it is NULL. An unknown one is an input error. */
gboolean gc_list_filters(char *const *names, GError **error);

G_END_DECLS
