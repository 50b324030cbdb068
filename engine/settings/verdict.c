#include "engine/settings/verdict.h"

#include <glib/gstdio.h>

#define GROUP "unified memory"

static const char *const names[GC_N_VERDICTS] = {
    [GC_VERDICT_NONE] = "none",     [GC_VERDICT_UNFINISHED] = "unfinished",
    [GC_VERDICT_PASSED] = "passed", [GC_VERDICT_DIFFERS] = "differs",
    [GC_VERDICT_SLOWER] = "slower", [GC_VERDICT_TIMED_OUT] = "timed-out",
    [GC_VERDICT_FAILED] = "failed",
};

static char *path_for(const char *card) {
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, card, -1);
  g_autofree char *name = g_strdup_printf("memory-%.16s.ini", hash);

  return g_build_filename(g_get_user_cache_dir(), PACKAGE, name, NULL);
}

GcVerdict gc_verdict_load(const char *card, char **detail) {
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autofree char *path = path_for(card);

  g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
  g_autofree char *name = g_key_file_get_string(file, GROUP, "verdict", NULL);
  g_autofree char *text = g_key_file_get_string(file, GROUP, "detail", NULL);
  if (detail)
    *detail = g_strdup(text ? text : "");
  for (GcVerdict verdict = 0; verdict < GC_N_VERDICTS; verdict++)
    if (g_strcmp0(name, names[verdict]) == 0)
      return verdict;
  return GC_VERDICT_NONE;
}

gboolean gc_verdict_store(const char *card, GcVerdict verdict, const char *detail) {
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autofree char *path = path_for(card);
  g_autofree char *folder = g_path_get_dirname(path);

  if (verdict == GC_VERDICT_NONE)
    return g_unlink(path) == 0;
  g_key_file_set_string(file, GROUP, "card", card);
  g_key_file_set_string(file, GROUP, "verdict", names[verdict]);
  g_key_file_set_string(file, GROUP, "detail", detail);
  if (g_mkdir_with_parents(folder, 0700) != 0)
    return FALSE;

  gsize length = 0;
  g_autofree char *text = g_key_file_to_data(file, &length, NULL);
  /* Synced before the check starts, so a check that stops the computer is not repeated. */
  return g_file_set_contents_full(path, text, (gssize)length,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, NULL);
}
