#include "engine/networks/safetensors.h"

GcTensors *gc_safetensors_index(const uint64_t *file) {
  const char *index = (const char *)(file + 1);
  GcTensors *tensors =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
  g_autoptr(GRegex) entry =
      g_regex_new("\"([^\"]+)\":{\"dtype\"[^}]*\\[(\\d+),(\\d+)]}", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;

  for (g_regex_match_full(entry, index, (gssize)file[0], 0, 0, &match, NULL);
       g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const guint64 start = g_ascii_strtoull(parts[2], NULL, 10);

    g_hash_table_insert(
        tensors, g_strdup(parts[1]),
        g_bytes_new_static(index + file[0] + start, g_ascii_strtoull(parts[3], NULL, 10) - start));
  }
  return tensors;
}

const void *gc_safetensors_find(GcTensors *tensors, const char *name, size_t bytes) {
  GBytes *tensor = g_hash_table_lookup(tensors, name);

  g_assert(!tensor || g_bytes_get_size(tensor) == bytes);
  return tensor ? g_bytes_get_data(tensor, NULL) : NULL;
}
