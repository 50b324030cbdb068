#include "engine/settings/presets.h"

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/readers.h"
#include "engine/base/text.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <string.h>

#define GROUP "gimp-cuda"
#define SUFFIX ".preset"
#define PRESETS "presets"
#define LAST_USED "last-used"

/* Leaves room in a file name's 255 bytes for our suffixes and GLib's temporary one. */
enum { LONGEST_STEM = 200, HASH_LENGTH = 32 };

/* A user's own preset of the same name takes such a one's place. */
static const struct {
  const char *name, *recipe;
} supplied[] = {
    {"Black and white", "develop highlights=-0.3 shadows=0.2 clarity=0.5 vignette=0.2 desaturate "
                        "curves points='0 0; 0.25 0.2; 0.75 0.8; 1 1'"},
    {"For a print", "develop exposure=0.15 highlights=-0.3 shadows=0.3 vibrance=0.2 unsharp-mask "
                    "sigma=1.5 amount=0.6"},
    {"For the web",
     "resize width=2048 height=2048 develop vibrance=0.15 unsharp-mask sigma=0.6 amount=0.5"},
    {"Night photograph",
     "denoise-photo develop exposure=0.3 highlights=-0.6 shadows=0.3 clarity=0.2 vibrance=0.2"},
    {"Open shadows", "develop highlights=-0.5 shadows=0.6 clarity=0.2"},
    {"Scanned page",
     "desaturate stretch clip=1 levels in-low=0.1 in-high=0.75 unsharp-mask sigma=1 amount=0.5"},
};

/* The name itself where the file system allows, so that people can find and share the file. */
static char *file_name(const char *name) {
  GString *stem = g_string_new(NULL);
  gsize cut = 0;

  for (const char *p = name; *p; p++) {
    if ((*p & 0xc0) != 0x80 && stem->len < LONGEST_STEM - HASH_LENGTH)
      cut = stem->len;
    if (*p == '/' || *p == '%' || g_ascii_iscntrl(*p) || (*p == '.' && p == name))
      g_string_append_printf(stem, "%%%02X", (unsigned)*p);
    else
      g_string_append_c(stem, *p);
  }
  if (stem->len > LONGEST_STEM) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

    g_string_append_printf(g_string_truncate(stem, cut), "~%.*s", HASH_LENGTH, hash);
  }
  return g_string_free(g_string_append(stem, SUFFIX), FALSE);
}

static char *file_path(const char *folder, const char *kind, const char *name, GError **error) {
  if (!name || !*name || !g_utf8_validate(name, -1, NULL)) {
    gc_fail(error, GC_ERROR_INPUT, _("A preset's name must be UTF-8 text, and not empty."));
    return NULL;
  }
  g_autofree char *file = file_name(name);
  return g_build_filename(folder, kind, file, NULL);
}

/* A dangling link counts, since it is the user's too. */
static gboolean exists(const char *path) {
  return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

/* Never NULL: text that is not a key file gives an empty one. */
static GKeyFile *parse_keys(const char *text) {
  g_autoptr(GKeyFile) keys = g_key_file_new();

  if (text && g_key_file_load_from_data(keys, text, strlen(text), G_KEY_FILE_NONE, NULL))
    return g_steal_pointer(&keys);
  return g_key_file_new();
}

static GKeyFile *load_keys(const char *path) {
  g_autofree char *text = gc_text_load(path, NULL);

  return parse_keys(text);
}

static int version_of(GKeyFile *keys) {
  return g_key_file_get_integer(keys, GROUP, "version", NULL);
}

static GcRecipe *parse_text(const char *text, GError **error) {
  g_autoptr(GKeyFile) keys = parse_keys(text);
  g_autoptr(GError) damage = NULL;
  g_autofree char *recipe = g_key_file_get_string(keys, GROUP, "recipe", &damage);
  int version = version_of(keys);

  if (version > GC_PRESET_VERSION)
    gc_fail(error, GC_ERROR_INPUT, _("it has format version %d and needs a later gimp-cuda"),
            version);
  else if (version < 1 || damage)
    gc_fail(error, GC_ERROR_INPUT, _("it is damaged, or is not a gimp-cuda preset"));
  else
    return gc_recipe_parse(recipe, error);
  return NULL;
}

GcRecipe *gc_preset_parse(const char *bytes, gsize length, GError **error) {
  g_autofree char *text = gc_text_decode(bytes, length, error);

  return text ? parse_text(text, error) : NULL;
}

static GcRecipe *load(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autofree char *text = gc_text_load(path, &cause);
  g_autofree char *shown = g_filename_display_name(path);
  GcRecipe *recipe = text ? parse_text(text, &cause) : NULL;

  if (!recipe)
    gc_fail(error, GC_ERROR_INPUT, _("Cannot use \"%s\": %s\nThe file has been kept."), shown,
            cause->message);
  return recipe;
}

/* A file that cannot be read is never replaced. */
static gboolean is_replaceable(const char *path, GError **error) {
  if (!exists(path))
    return TRUE;
  g_autoptr(GcRecipe) recipe = load(path, error);
  return recipe != NULL;
}

static gboolean fail_to_change(const char *path, GError **error) {
  const char *cause = g_strerror(errno);
  g_autofree char *shown = g_filename_display_name(path);

  return gc_fail(error, GC_ERROR_FAILED, _("Cannot change \"%s\": %s"), shown, cause);
}

static gboolean set_aside(const char *path, GError **error) {
  g_autofree char *aside = g_strconcat(path, ".damaged", NULL);

  for (int n = 2; exists(aside); n++) {
    g_free(aside);
    aside = g_strdup_printf("%s.damaged-%d", path, n);
  }
  return g_rename(path, aside) == 0 || fail_to_change(path, error);
}

static gboolean store(const char *path, const char *name, const GcRecipe *recipe, GError **error) {
  g_autoptr(GKeyFile) keys = g_key_file_new();
  g_autofree char *steps = gc_recipe_to_text(recipe, GC_RECIPE_COMPLETE);
  g_autofree char *folder = g_path_get_dirname(path);
  gsize length;

  g_key_file_set_string(keys, GROUP, "name", name);
  g_key_file_set_string(keys, GROUP, "recipe", steps);
  /* The version is last, so that a file that was cut short is not taken for a shorter recipe. */
  g_key_file_set_integer(keys, GROUP, "version", GC_PRESET_VERSION);

  g_autofree char *text = g_key_file_to_data(keys, &length, NULL);
  if (length > GC_TEXT_MAX_BYTES)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("The recipe is too long to store. Keep its kernels in files."));
  g_autoptr(GcRecipe) read_back = gc_preset_parse(text, length, error);
  if (!read_back)
    return FALSE;
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return fail_to_change(folder, error);
  return gc_file_replace(path, text, (gssize)length, error);
}

static char *find_preset(const char *folder, const char *name, GError **error) {
  g_autofree char *path = file_path(folder, PRESETS, name, error);

  if (!path || exists(path))
    return g_steal_pointer(&path);

  g_auto(GStrv) names = gc_preset_list(folder);
  const char *nearest = gc_text_nearest(name, (const char *const *)names);

  if (nearest)
    gc_fail(error, GC_ERROR_INPUT, _("There is no preset \"%s\". The nearest is \"%s\"."), name,
            nearest);
  else
    gc_fail(error, GC_ERROR_INPUT, _("There is no preset \"%s\"."), name);
  return NULL;
}

const char *gc_preset_supplied(const char *folder, const char *name) {
  g_autofree char *path = file_path(folder, PRESETS, name, NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(supplied) && path && !exists(path); i++)
    if (g_str_equal(name, supplied[i].name))
      return supplied[i].recipe;
  return NULL;
}

GcRecipe *gc_preset_load(const char *folder, const char *name, GError **error) {
  const char *text = gc_preset_supplied(folder, name);

  if (text)
    return gc_recipe_parse(text, error);

  g_autofree char *path = find_preset(folder, name, error);

  return path ? load(path, error) : NULL;
}

gboolean gc_preset_save(const char *folder, const char *name, const GcRecipe *recipe,
                        GError **error) {
  g_autofree char *path = file_path(folder, PRESETS, name, error);

  return path && is_replaceable(path, error) && store(path, name, recipe, error);
}

gboolean gc_preset_delete(const char *folder, const char *name, GError **error) {
  g_autofree char *path = find_preset(folder, name, error);

  if (!path)
    return FALSE;
  if (!is_replaceable(path, NULL))
    return set_aside(path, error);
  return g_unlink(path) == 0 || fail_to_change(path, error);
}

static gboolean is_name_of(const char *name, const char *file) {
  if (!name || !*name || !g_utf8_validate(name, -1, NULL))
    return FALSE;
  g_autofree char *expected = file_name(name);
  return strcmp(expected, file) == 0;
}

/* The name of the preset in @file, or NULL. Only a very long name must be read from the file. */
static char *name_of(const char *presets, const char *file) {
  if (!g_str_has_suffix(file, SUFFIX))
    return NULL;
  if (strchr(file, '~')) {
    g_autofree char *path = g_build_filename(presets, file, NULL);
    g_autoptr(GKeyFile) keys = load_keys(path);
    g_autofree char *stored = g_key_file_get_string(keys, GROUP, "name", NULL);

    if (is_name_of(stored, file))
      return g_steal_pointer(&stored);
  }
  g_autofree char *name = g_uri_unescape_segment(file, file + strlen(file) - strlen(SUFFIX), NULL);
  return is_name_of(name, file) ? g_steal_pointer(&name) : NULL;
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return g_utf8_collate(*(const char *const *)a, *(const char *const *)b);
}

GStrv gc_preset_list(const char *folder) {
  g_autofree char *presets = g_build_filename(folder, PRESETS, NULL);
  g_autoptr(GDir) dir = g_dir_open(presets, 0, NULL);
  GPtrArray *names = g_ptr_array_new();

  for (const char *file; dir && (file = g_dir_read_name(dir));) {
    char *name = name_of(presets, file);

    if (name)
      g_ptr_array_add(names, name);
  }
  g_ptr_array_sort(names, compare_names);
  for (size_t i = 0; i < G_N_ELEMENTS(supplied); i++)
    if (gc_preset_supplied(folder, supplied[i].name))
      g_ptr_array_add(names, g_strdup(supplied[i].name));
  g_ptr_array_add(names, NULL);
  return (GStrv)g_ptr_array_free(names, FALSE);
}

GcRecipe *gc_last_values_load(const char *folder, const char *procedure, GError **error) {
  g_autofree char *path = file_path(folder, LAST_USED, procedure, error);

  return path && exists(path) ? load(path, error) : NULL;
}

gboolean gc_last_values_save(const char *folder, const char *procedure, const GcRecipe *recipe,
                             GError **error) {
  g_autofree char *path = file_path(folder, LAST_USED, procedure, error);
  g_autoptr(GError) unreadable = NULL;

  if (!path)
    return FALSE;
  if (!is_replaceable(path, &unreadable)) {
    g_autoptr(GKeyFile) keys = load_keys(path);

    /* A later gimp-cuda will look for its file here. */
    if (version_of(keys) > GC_PRESET_VERSION) {
      g_propagate_error(error, g_steal_pointer(&unreadable));
      return FALSE;
    }
    if (!set_aside(path, error))
      return FALSE;
  }
  return store(path, procedure, recipe, error);
}
