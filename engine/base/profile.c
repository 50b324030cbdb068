#include "engine/base/profile.h"

#include <string.h>

#define GIMP2_VARIABLE "GIMP2_DIRECTORY"
#define GIMP3_VARIABLE "GIMP3_DIRECTORY"

char *gc_gimp_profile_file(const char *version, const char *name) {
  const char *chosen = g_getenv(version[0] == '2' ? GIMP2_VARIABLE : GIMP3_VARIABLE);

  if (!chosen)
    return g_build_filename(g_get_user_config_dir(), "GIMP", version, name, NULL);
  return g_build_filename(g_path_is_absolute(chosen) ? "" : g_get_home_dir(), chosen, name, NULL);
}

static int latest_first(gconstpointer a, gconstpointer b) {
  return strverscmp(*(const char *const *)b, *(const char *const *)a);
}

GStrv gc_gimp3_profiles(void) {
  g_autofree char *path = g_build_filename(g_get_user_config_dir(), "GIMP", NULL);
  g_autoptr(GDir) dir = g_getenv(GIMP3_VARIABLE) ? NULL : g_dir_open(path, 0, NULL);
  GPtrArray *versions = g_ptr_array_new();

  for (const char *name; dir && (name = g_dir_read_name(dir));)
    if (g_regex_match_simple("^3\\.[0-9]+$", name, 0, 0))
      g_ptr_array_add(versions, g_strdup(name));
  if (g_getenv(GIMP3_VARIABLE))
    g_ptr_array_add(versions, g_strdup("3.0"));
  g_ptr_array_sort(versions, latest_first);
  g_ptr_array_add(versions, NULL);
  return (GStrv)g_ptr_array_free(versions, FALSE);
}

/* Whichever folder was made first stays in use, whatever GIMP is installed later. */
char *gc_user_file(const char *name) {
  g_autofree char *profile = gc_gimp_profile_file("2.10", "");
  g_autofree char *inside = g_build_filename(profile, PACKAGE, NULL);
  g_autofree char *outside = g_build_filename(g_get_user_config_dir(), PACKAGE, NULL);
  gboolean is_inside =
      g_getenv(GIMP2_VARIABLE) || g_file_test(inside, G_FILE_TEST_EXISTS) ||
      (g_file_test(profile, G_FILE_TEST_EXISTS) && !g_file_test(outside, G_FILE_TEST_EXISTS));

  return g_build_filename(is_inside ? inside : outside, name, NULL);
}
