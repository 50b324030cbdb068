/* A list of file names on a stream. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Adds the names to @names. Each ends in a line break, or with @null in NUL. */
gboolean gc_names_read(FILE *stream, gboolean null, GPtrArray *names, GError **error);
