#include "engine/base/file.h"

#include <stdlib.h>

gboolean gc_file_replace(const char *path, const char *bytes, gssize length, GError **error) {
  g_autofree char *target = realpath(path, NULL);

  return g_file_set_contents_full(target ? target : path, bytes, length,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0666, error);
}

gboolean gc_file_replace_with_keys(const char *path, GKeyFile *keys, GError **error) {
  g_autofree char *text = g_key_file_to_data(keys, NULL, NULL);

  return gc_file_replace(path, text, -1, error);
}
