/* Writing the user's small files: settings, presets, kernels and exports. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Replaces the file, or a symbolic link's target, atomically. @length is -1 for a string. */
gboolean gc_file_replace(const char *path, const char *bytes, gssize length, GError **error);

gboolean gc_file_replace_with_keys(const char *path, GKeyFile *keys, GError **error);

G_END_DECLS
