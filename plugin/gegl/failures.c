#include "plugin/gegl/failures.h"

#include <glib/gstdio.h>
#include <unistd.h>

static char *path_for(GPid gimp) {
  return g_strdup_printf("%s/" PACKAGE "-%d.failure", g_get_user_runtime_dir(), gimp);
}

static gboolean write_text(const char *path, const char *text) {
  return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

void gc_failures_listen(GPid gimp) {
  g_autofree char *path = path_for(gimp);

  write_text(path, "");
}

char *gc_failures_collect(GPid gimp) {
  g_autofree char *path = path_for(gimp), *cause = NULL;

  g_file_get_contents(path, &cause, NULL, NULL);
  g_unlink(path);
  return cause && *cause ? g_steal_pointer(&cause) : NULL;
}

void gc_failures_report(const char *cause) {
  g_autofree char *path = path_for(getpid());

  if (g_file_test(path, G_FILE_TEST_EXISTS))
    write_text(path, cause);
}
