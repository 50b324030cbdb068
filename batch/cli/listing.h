/* What --list prints. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Prints the named filters, or all if @names is NULL. An unknown name is an input error. */
gboolean gc_list_filters(char *const *names, GError **error);

G_END_DECLS
