#include "batch/cli/bundles.h"

#include "batch/cli/findings.h"
#include "batch/plan/files.h"

#include <glib/gi18n-lib.h>

static char *app_image_in(const char *folder) {
  g_autoptr(GDir) dir = folder ? g_dir_open(folder, 0, NULL) : NULL;

  for (const char *name; dir && (name = g_dir_read_name(dir));)
    if (g_regex_match_simple("^gimp.*\\.appimage$", name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
      return g_build_filename(folder, name, NULL);
  return NULL;
}

/* An AppImage is not installed, so this looks where people keep one. */
static char *find_app_image(void) {
  static const char *const names[] = {"Applications", ".local/bin", "bin", "Downloads", ""};
  char *found = app_image_in(g_get_user_special_dir(G_USER_DIRECTORY_DOWNLOAD));

  for (size_t i = 0; !found && i < G_N_ELEMENTS(names); i++) {
    g_autofree char *folder = g_build_filename(g_get_home_dir(), names[i], NULL);

    found = app_image_in(folder);
  }
  return found ? found : app_image_in("/opt");
}

void gc_check_bundles(gboolean has_native) {
  const char *app = "flatpak/app/org.gimp.GIMP", *home = g_get_home_dir();
  const char *remedy = _("Use your distribution's GIMP, and check which one your desktop's menu "
                         "starts. Batches need no GIMP for the common formats.");
  gboolean flatpak = gc_exists_in(g_get_user_data_dir(), app) || gc_exists_in("/var/lib", app);
  gboolean snap = gc_exists_in("/snap", "gimp/current") || gc_exists_in(home, "snap/gimp");
  g_autofree char *app_image = find_app_image();
  GcSeverity severity = has_native ? GC_WARNING : GC_PROBLEM;

  if (flatpak)
    gc_finding(
        severity,
        _("There is a Flatpak GIMP. It has libraries of its own, so it can load only a plug-in "
          "that was built in its SDK. It looks for operations in %s/%s, and its sandbox may hide "
          "the GPU.\n%s"),
        home, ".var/app/org.gimp.GIMP/data/gegl-0.4/plug-ins", remedy);
  if (snap)
    gc_finding(
        severity,
        _("There is a Snap GIMP. It has libraries and folders of its own, so it does not load "
          "this plug-in.\n%s"),
        remedy);
  if (app_image)
    gc_finding(
        severity,
        _("There is an AppImage GIMP, %s. It does not load the operations, so it has no live "
          "filters. It does look for the plug-in, which can filter without them if it finds "
          "its libraries there.\n%s"),
        app_image, remedy);
  if (!flatpak && !snap && !app_image)
    gc_finding(GC_GOOD, _("There is no Flatpak, Snap or AppImage GIMP"));
}
