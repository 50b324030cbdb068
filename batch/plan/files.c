#include "batch/plan/files.h"

#include "engine/base/error.h"
#include "engine/base/profile.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRATCH_PREFIX "gimp-cuda-batch-"

char *gc_printable(const char *text) {
  GString *out = g_string_new(NULL);

  while (*text) {
    gunichar c = g_utf8_get_char_validated(text, -1);

    if (c > 0x10ffff || g_unichar_iscntrl(c)) {
      g_string_append_printf(out, "\\x%02x", (guchar)*text++);
    } else {
      g_string_append_unichar(out, c);
      text = g_utf8_next_char(text);
    }
  }
  return g_string_free(out, FALSE);
}

gboolean gc_fail_on_file(GError **error, const char *what, const char *path) {
  const char *cause = g_strerror(errno);
  g_autofree char *name = gc_printable(path);
  g_autofree char *start = g_strdup_printf(what, name);

  return gc_fail(error, GC_ERROR_FAILED, "%s: %s", start, cause);
}

gboolean gc_same_file(const char *a, const char *b) {
  struct stat first, second;

  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

char *gc_path_resolve(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
  g_autofree char *real = realpath(folder, NULL);

  if (!real && !g_str_equal(folder, path))
    real = gc_path_resolve(folder);
  return real ? g_canonicalize_filename(name, real) : g_strdup(path);
}

char *gc_scratch_new(GError **error) {
  g_autofree char *made = g_dir_make_tmp(SCRATCH_PREFIX "XXXXXX", error);

  return made ? g_canonicalize_filename(made, NULL) : NULL;
}

void gc_scratch_remove(const char *scratch) {
  g_autofree char *base = g_path_get_basename(scratch);
  g_autoptr(GDir) dir =
      g_str_has_prefix(base, SCRATCH_PREFIX) ? g_dir_open(scratch, 0, NULL) : NULL;

  if (!dir)
    return;
  for (const char *name; (name = g_dir_read_name(dir));) {
    g_autofree char *path = g_build_filename(scratch, name, NULL);

    unlink(path);
  }
  rmdir(scratch);
}

gboolean gc_exists_in(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);

  return g_file_test(path, G_FILE_TEST_EXISTS);
}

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

void gc_set_up_helper_language(void) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ? self : ".");
  g_autofree char *locale = g_build_filename(folder, "locale", NULL);

  setlocale(LC_ALL, "");
  /* Libraries read and write numbers in headers with the C library. */
  setlocale(LC_NUMERIC, "C");
  bindtextdomain(GETTEXT_PACKAGE, locale);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
}

char *gc_find_sidecar(const char *path) {
  const char *dot = strrchr(path, '.');
  const int lengths[] = {(int)strlen(path), dot ? (int)(dot - path) : (int)strlen(path)};

  for (int i = 0; i < 4; i++) {
    g_autofree char *sidecar =
        g_strdup_printf("%.*s.%s", lengths[i / 2], path, i % 2 ? "XMP" : "xmp");

    if (g_file_test(sidecar, G_FILE_TEST_IS_REGULAR))
      return g_steal_pointer(&sidecar);
  }
  return NULL;
}
