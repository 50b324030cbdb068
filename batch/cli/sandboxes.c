#include "batch/cli/sandboxes.h"

#include "batch/cli/findings.h"
#include "batch/plan/files.h"

#include <glib/gi18n-lib.h>

#define FLATPAK_ID "org.gimp.GIMP"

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

static gboolean flatpak_has(const char *kind, const char *name) {
  g_autofree char *path = g_build_filename("flatpak", kind, name, NULL);

  return gc_exists_in(g_get_user_data_dir(), path) || gc_exists_in("/var/lib", path);
}

/* The sandbox gets the driver's libraries from an extension, and can load no kernel module. */
static void check_flatpak_driver(void) {
  g_autofree char *version = NULL;

  if (!g_file_get_contents("/sys/module/nvidia/version", &version, NULL, NULL))
    return;

  g_autofree char *extension = g_strconcat("org.freedesktop.Platform.GL.nvidia-",
                                           g_strdelimit(g_strstrip(version), ".", '-'), NULL);

  if (flatpak_has("runtime", extension))
    gc_finding(GC_GOOD, _("Flatpak has %s, the libraries of this driver"), extension);
  else
    gc_finding(GC_WARNING,
               _("Flatpak lacks the libraries of this driver, so its GIMP cannot use the card.\n"
                 "Run: flatpak install flathub %s"),
               extension);
  if (!gc_exists_in("/dev", "nvidia-uvm"))
    gc_finding(GC_WARNING,
               _("The driver's module nvidia_uvm is not ready, and a Flatpak cannot load it.\n"
                 "After each restart, before GIMP, run: nvidia-modprobe -u -c 0"));
}

static void check_flatpak(GcSeverity severity) {
  g_autofree char *link = g_build_filename(g_get_home_dir(), ".var/app", FLATPAK_ID,
                                           "data/gegl-0.4/plug-ins", PACKAGE ".so", NULL);

  /* A link into an extension leads nowhere outside the sandbox. */
  if (g_file_test(link, G_FILE_TEST_IS_SYMLINK))
    gc_finding(GC_GOOD, _("There is a Flatpak GIMP, and the bundle is installed for it"));
  else
    gc_finding(severity, _("There is a Flatpak GIMP, which loads only the bundle.\nRun the "
                           "bundle's install.sh. \"make bundle\" builds it."));
  check_flatpak_driver();
}

gboolean gc_check_sandboxes(gboolean has_native) {
  gboolean flatpak = flatpak_has("app", FLATPAK_ID);
  gboolean snap =
      gc_exists_in("/snap", "gimp/current") || gc_exists_in(g_get_home_dir(), "snap/gimp");
  g_autofree char *app_image = find_app_image();
  GcSeverity severity = has_native ? GC_WARNING : GC_PROBLEM;

  if (flatpak)
    check_flatpak(severity);
  if (snap)
    gc_finding(flatpak || app_image ? GC_WARNING : severity,
               _("There is a Snap GIMP. It has libraries and folders of its own, so it does not "
                 "load this plug-in.\nUse your distribution's GIMP or the Flatpak, and check which "
                 "one your desktop's menu starts."));
  if (app_image) {
    g_autofree char *quoted = g_shell_quote(app_image);

    gc_finding(GC_WARNING,
               _("There is an AppImage GIMP. It finds the operations only through the bundle's "
                 "launcher.\nRun: gimp-cuda-appimage %s"),
               quoted);
  }
  if (!flatpak && !snap && !app_image)
    gc_finding(GC_GOOD, _("There is no Flatpak, Snap or AppImage GIMP"));
  return flatpak || app_image;
}
