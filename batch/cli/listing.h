/* What --list prints. */
#pragma once

#include <glib.h>

/* Prints the named filters, or all if @names is NULL. An unknown name is an input error. */
gboolean gc_list_filters(char *const *names, GError **error);
