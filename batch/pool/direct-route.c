#include "batch/pool/direct-route.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "engine/base/profile.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

char *gc_find_program(const char *name) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *beside = g_path_get_dirname(self ? self : "/");
  g_autofree char *users = gc_gimp_profile_file(GC_BUILT_SERIES, "plug-ins/" PACKAGE);
  const char *const folders[] = {users, beside, GC_PLUGINDIR, GC_GIMP2_PLUGINDIR "/" PACKAGE,
                                 GC_GIMP3_PLUGINDIR "/" PACKAGE};

  for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
    g_autofree char *path = g_build_filename(folders[i], name, NULL);

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return g_steal_pointer(&path);
  }
  return NULL;
}

static char *find(GError **error) {
  char *program = gc_find_program(GC_DIRECT_PROGRAM);

  if (!program)
    gc_fail(error, GC_ERROR_FAILED, _("%s is missing.\nRun \"make install-user\" again."),
            GC_DIRECT_PROGRAM);
  return program;
}

static GStrv prepare(GcServer *server, GStrv *env G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  return g_strdupv((char *[]){(char *)server->setup->program, "serve", NULL});
}

const GcRoute gc_direct_route = {
    .via = GC_VIA_DIRECT,
    .find = find,
    .prepare = prepare,
    .job_mb = 300,
    .shares_worker = TRUE,
    .crashed = N_("A library crashed while %s it"),
    .stalled = N_("A library stalled while %s it. If it was only slow, raise --timeout."),
    .ended_at_start = N_("It ended while it was starting"),
    .stalled_at_start = N_("It stalled while it was starting"),
};
