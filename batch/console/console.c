#include "batch/console/console.h"

#include "batch/console/version.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"
#include "engine/base/profile.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

enum { MIN_CACHE_MB = 256 }; /* beyond its cache, GIMP keeps pixels in its swap file */

/* GIMP's loaders return what they could read of a damaged file, call that a success, and say what
 * happened only in a message. GEGL does the same when its swap file or an operation is missing. */
static const char *const damage_signs[] = {
    "Premature end of",
    "Corrupt JPEG data",
    "may be corrupt at line",
    "Image might be corrupt",
    "no RGBA loader available",
    "ends unexpectedly",
    "truncated or corrupt",
    "XCF file is corrupt",
    "EOF / read error",
    "EOF encountered",
    "Error while reading",
    "unable to write tile data",
    "unable to read tile data",
    "Failed to set operation type",
    "XCF Warning", /* GIMP 3 lost a filter, a value or a link */
    NULL};

/* Some cameras pad their JPEGs, so this message is only a warning. */
#define WARNING_SIGN "extraneous bytes before marker"

static char *find(GError **error) {
  static const char *const names[] = {"gimp-console-" GC_BUILT_SERIES, "gimp-console",
                                      "gimp-console-3"};
  const char *path = g_getenv("PATH");
  g_auto(GStrv) folders = g_strsplit(path ? path : "/usr/local/bin:/usr/bin", ":", -1);

  for (char **folder = folders; *folder; folder++)
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
      g_autofree char *program = g_build_filename(**folder ? *folder : ".", names[i], NULL);

      if (g_file_test(program, G_FILE_TEST_IS_REGULAR) && access(program, X_OK) == 0)
        return g_steal_pointer(&program);
    }
  gc_fail(error, GC_ERROR_FAILED,
          _("gimp-console is not on the PATH. Install GIMP from your distribution (on Debian "
            "and Ubuntu: sudo apt install gimp), or name the program with --gimp."));
  return NULL;
}

/* The name of the GIMP's profile. It is cached, as a process starts only one GIMP program. */
static const char *series_of(const GcServer *console) {
  static char *series;

  if (!series) {
    g_autofree char *output = gc_capture_output(console->setup->program, "--version");
    g_autofree char *version = gc_gimp_version_in(output);

    series = version ? gc_gimp_series(version) : g_strdup(GC_BUILT_SERIES);
  }
  return series;
}

static gboolean is_gimp3(const GcServer *console) {
  return series_of(console)[0] != '2';
}

static gboolean write_scratch(const GcServer *console, const char *name, const char *text,
                              GError **error) {
  g_autofree char *path = g_build_filename(console->scratch, name, NULL);

  return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* GIMP 3 caches its plug-ins for one language, and a batch runs it in English. Sharing the user's
 * cache would cost seconds at each start, and leave the user's menus in English. */
static char *gimp3_preferences(const GcServer *console) {
  g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), PACKAGE, NULL);
  gboolean can_keep = g_mkdir_with_parents(cache, 0700) == 0 && access(cache, W_OK) == 0;
  g_autofree char *folder = g_strescape(can_keep ? cache : console->scratch, NULL);

  return g_strdup_printf("(prev-language \"C\") (pluginrc-path \"%s/pluginrc-%s\")\n"
                         "(metadata-rotation-policy rotate) (color-profile-policy keep)\n"
                         "(import-promote-float no) (import-add-alpha no)\n",
                         folder, series_of(console));
}

/* The user's preferences, with those overridden that would lose metadata or crowd the machine.
 * GIMP 2.10 gets no scripts to load; GIMP 3's Script-Fu would crash without its own. Ours come
 * first as well as last because GIMP stops reading at the first line that it cannot parse. */
static gboolean write_gimprc(const GcServer *console, GError **error) {
  const GcServerSetup *setup = console->setup;
  g_autofree char *users_path = gc_gimp_profile_file(series_of(console), "gimprc"), *users = NULL;
  g_autofree char *scratch = g_strescape(console->scratch, NULL);
  g_autofree char *own = is_gimp3(console) ? gimp3_preferences(console)
                                           : g_strdup_printf("(script-fu-path \"%s\")\n", scratch);
  g_autofree char *ours = g_strdup_printf(
      "\n(export-color-profile yes) (export-metadata-exif yes) (export-metadata-xmp yes)\n"
      "(export-metadata-iptc yes) (layer-previews yes) (language \"C\") (check-updates no)\n"
      "(use-opencl no) (debug-policy never) (save-document-history no)\n"
      "(num-processors %d) (tile-cache-size %dM) (temp-path \"%s\")\n"
      "(environ-path \"%s:${gimp_dir}/environ:${gimp_plug_in_dir}/environ\")\n%s%s\n",
      setup->threads, MAX(setup->memory_mb / 2, MIN_CACHE_MB), scratch, scratch, own,
      setup->gimprc ? setup->gimprc : "");

  g_file_get_contents(users_path, &users, NULL, NULL);

  g_autofree char *text = g_strconcat(ours, users ? users : "", ours, NULL);

  return write_scratch(console, "gimprc", text, error);
}

static GStrv prepare(GcServer *console, GStrv *env, GError **error) {
  g_autofree char *gimprc = g_build_filename(console->scratch, "gimprc", NULL);
  const char *language = g_getenv("LANGUAGE");
  /* GIMP goes on to the second command only if the plug-in was killed during the first. */
  const char *const argv[] = {console->setup->program, "--no-interface", "--no-data", "--no-fonts",
                              "--stack-trace-mode=never", "--gimprc", gimprc, "--batch-interpreter",
                              GC_PROTOCOL_PROCEDURE, "--batch=serve", "--batch=end",
                              /* GIMP 3 stops at the first command that fails, and would idle. */
                              is_gimp3(console) ? "--quit" : NULL, NULL};

  /* The signs of damage are recognised in English. */
  *env = g_environ_setenv(*env, GC_PROTOCOL_ENV_LANGUAGE, language ? language : "", TRUE);
  *env = g_environ_setenv(*env, "LANGUAGE", "C", TRUE);
  /* Each load and each save is a new process, which would rebuild babl's cached conversions. */
  if (!write_gimprc(console, error) ||
      !write_scratch(console, "batch.env", "BABL_INHIBIT_CACHE=1\n", error))
    return NULL;
  return g_strdupv((char **)argv);
}

static void scan_log_line(GcServer *console, const char *line) {
  const char *prefix = strstr(line, "-Warning: ");
  const char *message = prefix ? prefix + strlen("-Warning: ") : line;

  console->no_plug_in |= strstr(line, "'" GC_PROTOCOL_PROCEDURE "' is not ") ||
                         strstr(line, "No batch interpreters are available");
  if (strstr(line, WARNING_SIGN)) {
    if (!console->warning)
      console->warning = g_strdup(message);
  } else {
    for (const char *const *sign = damage_signs; *sign && !console->damage; sign++)
      if (strstr(line, *sign))
        console->damage = g_strdup(message);
  }
}

const GcRoute gc_gimp_route = {
    .via = GC_VIA_GIMP,
    .find = find,
    .prepare = prepare,
    .scan_log_line = scan_log_line,
    .server_mb = 1024,
    .max_files = 250, /* GIMP leaks a little with every plug-in that it runs */
    .crashed = N_("GIMP crashed while %s it"),
    .stalled = N_("GIMP stalled while %s it. If it was only slow, raise --timeout."),
    .ended_at_start = N_("GIMP ended while it was starting"),
    .stalled_at_start = N_("GIMP stalled while it was starting"),
};
