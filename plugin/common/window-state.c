#include "plugin/common/window-state.h"

#include "engine/base/file.h"
#include "engine/base/profile.h"
#include "plugin/common/libgimp.h"

#define FILE_NAME "windows.ini"
/* The same window needs more room in GTK 3. */
#define SIZES (GC_GIMP3 ? "sizes in GIMP 3" : "sizes in GIMP 2")
#define OPTIONS "options"
#define LIVE "live"
#define LIVE_KEY PACKAGE "-" LIVE

enum { LARGEST_SIDE = 16384 };

static GKeyFile *load(void) {
  g_autofree char *path = gc_user_file(FILE_NAME);
  GKeyFile *file = g_key_file_new();

  g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
  return file;
}

static void save(GKeyFile *file) {
  g_autofree char *folder = gc_user_file(""), *path = gc_user_file(FILE_NAME);

  g_mkdir_with_parents(folder, 0777);
  gc_file_replace_with_keys(path, file, NULL);
}

gboolean gc_recall_size(const char *name, int *width, int *height) {
  g_autoptr(GKeyFile) file = load();
  gsize count = 0;
  g_autofree int *sides = g_key_file_get_integer_list(file, SIZES, name, &count, NULL);

  if (!sides || count != 2)
    return FALSE;
  *width = CLAMP(sides[0], 1, LARGEST_SIDE);
  *height = CLAMP(sides[1], 1, LARGEST_SIDE);
  return TRUE;
}

void gc_remember_size(const char *name, int width, int height) {
  g_autoptr(GKeyFile) file = load();

  g_key_file_set_integer_list(file, SIZES, name, (int[]){width, height}, 2);
  save(file);
}

GStrv gc_recall_words(const char *name) {
  g_autoptr(GKeyFile) file = load();
  GStrv words = g_key_file_get_string_list(file, OPTIONS, name, NULL, NULL);

  return words ? words : g_new0(char *, 1);
}

void gc_remember_words(const char *name, const char *const *words) {
  g_autoptr(GKeyFile) file = load();

  g_key_file_set_string_list(file, OPTIONS, name, words, g_strv_length((GStrv)words));
  save(file);
}

/* GIMP holds the choice too, for a profile that cannot be written. */
gboolean gc_recall_live(void) {
  g_autofree char *held = gc_get_gimp_text(LIVE_KEY);

  if (held)
    return *held != '\0';

  g_autoptr(GKeyFile) file = load();

  return g_key_file_get_boolean(file, OPTIONS, LIVE, NULL);
}

void gc_remember_live(gboolean live) {
  g_autoptr(GKeyFile) file = load();

  gc_set_gimp_text(LIVE_KEY, live ? LIVE : "");
  g_key_file_set_boolean(file, OPTIONS, LIVE, live);
  save(file);
}
