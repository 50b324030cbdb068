#include "batch/pool/direct-route.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "readers/picture.h"

#include <glib/gi18n-lib.h>

static char *find(GError **error) {
  char *program = gc_find_program(GC_DIRECT_PROGRAM);

  if (!program)
    gc_fail(error, GC_ERROR_FAILED,
            _("%s is missing.\nRun \"make install-user\", or the bundle's install.sh, again."),
            GC_DIRECT_PROGRAM);
  return program;
}

static GStrv prepare(GcServer *server, GStrv *env, GError **error G_GNUC_UNUSED) {
  /* Huge pages for the heap: a picture's first touch takes a fraction of the faults. */
  *env = g_environ_setenv(*env, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", FALSE);
  return g_strdupv((char *[]){(char *)server->setup->program, "serve", NULL});
}

const GcRoute gc_direct_route = {
    .via = GC_VIA_DIRECT,
    .find = find,
    .prepare = prepare,
    .server_mb = 300,
    .crashed = N_("A library crashed while %s it"),
    .stalled = N_("A library stalled while %s it. If it was only slow, raise --timeout."),
    .ended_at_start = N_("It ended while it was starting"),
    .stalled_at_start = N_("It stalled while it was starting"),
};
