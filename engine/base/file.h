/* Writing the user's small files: settings, presets, kernels and exports. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Replaces the file whole or not at all. If @path is a symbolic link, its target is replaced. A
 * @length of -1 stands for a string's. */
gboolean gc_file_replace(const char *path, const char *bytes, gssize length, GError **error);

gboolean gc_file_replace_with_keys(const char *path, GKeyFile *keys, GError **error);

G_END_DECLS
