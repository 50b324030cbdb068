#include "engine/settings/settings.h"

#include "engine/base/error.h"
#include "engine/base/file.h"

#include <errno.h>
#include <glib/gi18n-lib.h>

#define GROUP "settings"
#define FORMAT_VERSION 1

const char *const gc_backend_names[] = {"auto", "cuda", "cpu", NULL};
const char *const gc_memory_names[] = {"auto", "unified", "explicit", NULL};

/* These leave @value alone if @text is NULL or empty. */
static gboolean read_choice(const char *name, const char *text, const char *const *choices,
                            int *value, GError **error) {
  if (!text || !*text)
    return TRUE;
  for (int i = 0; choices[i]; i++) {
    if (g_ascii_strcasecmp(text, choices[i]) == 0) {
      *value = i;
      return TRUE;
    }
  }
  g_autofree char *allowed = g_strjoinv(", ", (char **)choices);
  g_autofree char *shown = g_utf8_make_valid(text, -1);
  return gc_fail(error, GC_ERROR_INPUT, _("%s is \"%s\"; allowed: %s"), name, shown, allowed);
}

static gboolean read_budget(const char *name, const char *text, int *value, GError **error) {
  guint64 number = 0;

  if (!text || !*text)
    return TRUE;
  if (!g_ascii_string_to_unsigned(text, 10, 0, GC_MAX_BUDGET_MB, &number, NULL)) {
    g_autofree char *shown = g_utf8_make_valid(text, -1);
    return gc_fail(error, GC_ERROR_INPUT, _("%s is \"%s\"; allowed: %s"), name, shown,
                   _("a whole number of megabytes, or 0 for automatic"));
  }
  *value = (int)number;
  return TRUE;
}

static gboolean read_all(GcSettings *settings, const char *const names[3],
                         const char *const texts[3], GError **error) {
  int backend = settings->backend, memory = settings->memory, budget = settings->budget_mb;

  if (!read_choice(names[0], texts[0], gc_backend_names, &backend, error) ||
      !read_choice(names[1], texts[1], gc_memory_names, &memory, error) ||
      !read_budget(names[2], texts[2], &budget, error))
    return FALSE;
  *settings = (GcSettings){backend, memory, budget};
  return TRUE;
}

gboolean gc_settings_read_environment(GcSettings *settings, GError **error) {
  const char *const names[] = {GC_ENV_BACKEND, GC_ENV_MEMORY, GC_ENV_BUDGET};
  const char *const texts[] = {g_getenv(names[0]), g_getenv(names[1]), g_getenv(names[2])};

  return read_all(settings, names, texts, error);
}

static const char *const keys[] = {"backend", "memory", "memory-mb"};

static GKeyFile *open_file(const char *path, GError **error) {
  g_autoptr(GKeyFile) file = g_key_file_new();

  if (g_file_test(path, G_FILE_TEST_EXISTS) &&
      !g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, error)) {
    g_prefix_error(error, "%s: ", path);
    return NULL;
  }
  return g_steal_pointer(&file);
}

gboolean gc_settings_load(GcSettings *settings, const char *path, GError **error) {
  g_autoptr(GKeyFile) file = open_file(path, error);

  *settings = (GcSettings){0};
  if (!file)
    return FALSE;
  g_autofree char *backend = g_key_file_get_string(file, GROUP, keys[0], NULL);
  g_autofree char *memory = g_key_file_get_string(file, GROUP, keys[1], NULL);
  g_autofree char *budget = g_key_file_get_string(file, GROUP, keys[2], NULL);
  if (read_all(settings, keys, (const char *const[]){backend, memory, budget}, error))
    return TRUE;
  g_prefix_error(error, "%s: ", path);
  return FALSE;
}

gboolean gc_settings_resolve(GcSettings *settings, const char *path, GError **error) {
  return gc_settings_load(settings, path, error) && gc_settings_read_environment(settings, error);
}

gboolean gc_settings_save(const GcSettings *settings, const char *path, GError **error) {
  g_autoptr(GKeyFile) file = open_file(path, error);
  g_autofree char *folder = g_path_get_dirname(path);

  if (!file)
    return FALSE;
  if (!g_key_file_has_key(file, GROUP, "version", NULL))
    g_key_file_set_integer(file, GROUP, "version", FORMAT_VERSION);
  g_key_file_set_string(file, GROUP, keys[0], gc_backend_names[settings->backend]);
  g_key_file_set_string(file, GROUP, keys[1], gc_memory_names[settings->memory]);
  g_key_file_set_integer(file, GROUP, keys[2], settings->budget_mb);
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return gc_fail(error, GC_ERROR_FAILED, "%s: %s", folder, g_strerror(errno));
  return gc_file_replace_with_keys(path, file, error);
}
