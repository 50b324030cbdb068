#include "batch/cli/doctor.h"

#include "batch/cli/findings.h"
#include "batch/cli/sandboxes.h"
#include "batch/console/console.h"
#include "batch/console/version.h"
#include "batch/plan/files.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"
#include "engine/base/profile.h"
#include "engine/base/socket.h"
#include "engine/engine.h"
#include "readers/picture.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MISSING _("%s is missing.\nRun \"make install-user\", or the bundle's install.sh, again.")

/* Returns the name of that GIMP's profile, or NULL for a version that is not supported. */
static char *check_version(const char *program) {
  g_autofree char *output = gc_capture_output(program, "--version");
  g_autofree char *version = gc_gimp_version_in(output);

  if (!version) {
    gc_finding(GC_PROBLEM, _("%s does not run as GIMP does.\nReinstall GIMP. %s"), program,
               output ? g_strstrip(output) : "");
    return NULL;
  }

  gboolean is_two = g_str_has_prefix(version, "2.10."), is_three = g_str_has_prefix(version, "3.");

  if (!is_two && !is_three)
    gc_finding(GC_PROBLEM,
               _("GIMP %s is at %s, but the plug-in is for GIMP 2.10 and 3.\n"
                 "Install one of those, or name its gimp-console with --gimp."),
               version, program);
  else if (is_two ? !GC_FOR_GIMP2 : !GC_FOR_GIMP3)
    gc_finding(GC_PROBLEM,
               _("GIMP %s is at %s, but this build has no plug-in for it.\n"
                 "Install %s, then configure, build and install again."),
               version, program, is_two ? "libgimp2.0-dev" : "libgimp-3.0-dev");
  else
    gc_finding(GC_GOOD, _("GIMP %s is at %s"), version, program);
  return is_two || is_three ? gc_gimp_series(version) : NULL;
}

static char *plug_in_below(const char *folder) {
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree char *path = g_build_filename(folder, name, PACKAGE, NULL);

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return g_steal_pointer(&path);
  }
  return NULL;
}

/* Looks for the plug-in where GIMP may not: under the prefix, where people put it by hand, and in
 * other versions' profiles. */
static char *find_misplaced(const char *series) {
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
  g_auto(GStrv) others = gc_gimp3_profiles();
  char *found = NULL;

  g_ptr_array_add(folders, gc_gimp_profile_file(series, "plug-ins"));
  g_ptr_array_add(folders, gc_gimp_profile_file(series, ""));
  g_ptr_array_add(folders, gc_gimp_profile_file(series, "scripts"));
  for (char **other = others; *other; other++)
    g_ptr_array_add(folders, gc_gimp_profile_file(*other, "plug-ins"));
  g_ptr_array_add(folders, g_build_filename(g_get_home_dir(), ".gimp-2.8/plug-ins", NULL));
  g_ptr_array_add(folders, g_path_get_dirname(GC_PLUGINDIR));
  for (guint i = 0; !found && i < folders->len; i++)
    found = plug_in_below(folders->pdata[i]);
  return found;
}

/* Finds the plug-in that GIMP would load, without asking GIMP. NULL after reporting a problem. */
static char *find_plug_in(const char *series) {
  g_autofree char *users = gc_gimp_profile_file(series, "plug-ins");
  const char *systems = series[0] == '2' ? GC_GIMP2_PLUGINDIR : GC_GIMP3_PLUGINDIR;
  const char *const folders[] = {users, systems};
  const char *const names[] = {PACKAGE "/" PACKAGE, PACKAGE};

  for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
    for (size_t j = 0; j < G_N_ELEMENTS(names); j++) {
      g_autofree char *path = g_build_filename(folders[i], names[j], NULL);

      if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    }

  g_autofree char *misplaced = find_misplaced(series);

  if (misplaced)
    gc_finding(GC_PROBLEM,
               _("The plug-in is at %s, where GIMP does not look.\nMove its folder to %s/%s"),
               misplaced, users, PACKAGE);
  else
    gc_finding(GC_PROBLEM,
               _("The plug-in is in neither %s nor %s.\nRun \"make install-user\" in its build "
                 "folder, or the bundle's install.sh, as yourself and not with sudo."),
               users, systems);
  return NULL;
}

/* `mode` is X_OK for a program. A module needs R_OK alone, and packages install it so. */
static gboolean check_access(const char *path, int mode) {
  g_autofree char *quoted = g_shell_quote(path);
  struct statvfs mount;

  if (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOEXEC)
    gc_finding(GC_PROBLEM,
               _("%s is on a file system that is mounted noexec.\nMount it with exec, or install "
                 "for all users with \"./configure --prefix=/usr\" and \"sudo make install\"."),
               path);
  else if (access(path, mode) != 0)
    gc_finding(GC_PROBLEM,
               mode == X_OK ? _("%s lacks the permission to run.\nRun: chmod a+rx %s")
                            : _("%s cannot be read.\nRun: chmod a+r %s"),
               path, quoted);
  else
    return TRUE;
  return FALSE;
}

static gboolean check_libraries(const char *path) {
  g_autofree char *output = gc_capture_output("ldd", path);
  g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
  g_autoptr(GString) missing = g_string_new(NULL);

  for (char **line = lines; *line; line++)
    if (strstr(*line, "not found") || strstr(*line, "not a dynamic executable"))
      g_string_append_printf(missing, "\n  %s", g_strstrip(*line));
  if (missing->len)
    gc_finding(GC_PROBLEM,
               _("%s cannot load its libraries:%s\nInstall the packages that hold them, or build "
                 "the plug-in again on this machine."),
               path, missing->str);
  return missing->len == 0;
}

static gboolean check_binary(const char *path, int mode) {
  if (!check_access(path, mode) || !check_libraries(path))
    return FALSE;
  gc_finding(GC_GOOD, _("%s can run, and has its libraries"), path);
  return TRUE;
}

/* Starts GIMP as a batch does. Returns the path of the plug-in that answered. */
static char *ask_gimp(const char *program, GError **error) {
  enum { TICK_MS = 200 };
  const GcServerSetup setup = {.route = &gc_gimp_route, .program = program, .threads = 1};
  g_autoptr(GcServer) server = gc_server_start(&setup, 0, error);
  gint64 deadline = g_get_monotonic_time() + (gint64)GC_SERVER_START_SECONDS * G_USEC_PER_SEC;

  while (server && gc_server_check_start(server, g_get_monotonic_time() < deadline, error)) {
    if (gc_socket_poll(server->link, G_IO_IN, TICK_MS * G_TIME_SPAN_MILLISECOND)) {
      g_autoptr(GcBatchMessage) hello = gc_protocol_receive(server->link);

      return gc_server_check_hello(server, hello, error) ? g_strdup(hello->hello.program) : NULL;
    }
    gc_server_read_log(server);
  }
  return NULL;
}

static void report_start_failure(const GError *error, const char *plug_in) {
  g_autofree char *quoted = g_shell_quote(plug_in ? plug_in : "");

  if (!g_error_matches(error, GC_ERROR, GC_ERROR_UNAVAILABLE))
    gc_finding(GC_PROBLEM, "%s", error->message);
  else if (plug_in)
    gc_finding(GC_PROBLEM,
               _("GIMP does not load the plug-in.\nSee that Edit > Preferences > Folders > "
                 "Plug-ins lists the folder above its own.\nThen make GIMP look at it again: "
                 "touch %s"),
               quoted);
}

static void check_gpu(const char *worker) {
  g_autofree char *path = gc_user_file(GC_SETTINGS_FILE);
  g_autoptr(GError) error = NULL;
  GcSettings settings = {0};

  if (!gc_settings_resolve(&settings, path, &error)) {
    gc_finding(GC_PROBLEM, "%s", error->message);
    return;
  }

  g_autoptr(GcEngine) engine = gc_engine_new(&settings, worker, getpid());
  g_autoptr(GcStatus) status = gc_engine_status(engine);

  if (*status->driver)
    gc_finding(GC_GOOD, _("The NVIDIA driver runs CUDA %s"), status->driver);
  if (status->cuda)
    gc_finding(GC_GOOD, _("Memory mode: %s (%s)"), status->memory, status->memory_reason);
  if (status->cuda)
    gc_finding(GC_GOOD, _("The filters run on %s, with %d of %d MB free"), status->device,
               (int)status->free_mb, (int)status->total_mb);
  else if (settings.backend == GC_BACKEND_CUDA)
    gc_finding(GC_PROBLEM, _("The GPU is required, but cannot be used: %s\n%s"), status->reason,
               status->advice);
  else
    gc_finding(GC_WARNING, _("The filters run on the CPU: %s\n%s"), status->reason, status->advice);
}

/* Returns the path of a file that must lie beside the plug-in. */
static char *check_companion(const char *plug_in, const char *name, int mode) {
  g_autofree char *folder = g_path_get_dirname(plug_in);
  char *path = g_build_filename(folder, name, NULL);

  if (g_file_test(path, G_FILE_TEST_EXISTS))
    check_binary(path, mode);
  else
    gc_finding(GC_PROBLEM, MISSING, path);
  return path;
}

static char *check_worker(const char *plug_in G_GNUC_UNUSED) {
#ifdef HAVE_CUDA
  return check_companion(plug_in, PACKAGE "-worker", X_OK);
#else
  return NULL;
#endif
}

/* Checks what a batch runs, wherever GIMP's plug-in is. Returns the worker's path. */
static char *check_batch_programs(void) {
  g_autofree char *direct = gc_find_program(GC_DIRECT_PROGRAM);

  if (!direct)
    gc_finding(GC_PROBLEM, MISSING, GC_DIRECT_PROGRAM);
  return direct && check_binary(direct, X_OK) ? check_worker(direct) : NULL;
}

static G_GNUC_UNUSED gboolean is_on_path(const char *path) {
  g_auto(GStrv) folders = g_strsplit(path, G_SEARCHPATH_SEPARATOR_S, -1);

  for (char **folder = folders; *folder; folder++)
    if (gc_exists_in(*folder, PACKAGE ".so"))
      return TRUE;
  return FALSE;
}

/* GEGL finds the module through a link in one of its two folders, or in those of GEGL_PATH. */
static void check_operations(const char *plug_in G_GNUC_UNUSED, const char *series G_GNUC_UNUSED) {
#ifdef GC_GEGL_PLUGINSDIR
  g_autofree char *module = check_companion(plug_in, PACKAGE "-gegl.so", R_OK);
  g_autofree char *users = g_build_filename(g_get_user_data_dir(), "gegl-0.4/plug-ins", NULL);

  if (g_getenv("GEGL_PATH") && !is_on_path(g_getenv("GEGL_PATH")))
    gc_finding(
        GC_WARNING,
        _("GEGL_PATH hides the operations, so there is no preview on the canvas.\nUnset it, or "
          "add %s to it."),
        users);
  else if (g_getenv("GEGL_PATH") || gc_exists_in(users, PACKAGE ".so") ||
           gc_exists_in(GC_GEGL_PLUGINSDIR, PACKAGE ".so"))
    gc_finding(GC_GOOD, series[0] == '2'
                            ? _("GEGL finds the operations. They are in Tools > GEGL Operation.")
                            : _("GEGL finds the operations. They are in Filters > CUDA."));
  else
    gc_finding(GC_WARNING,
               _("GEGL does not find the operations, so there is no preview on the canvas.\nMake "
                 "%s/%s a link to %s"),
               users, PACKAGE ".so", module);
#endif
}

gboolean gc_doctor(const char *program) {
  g_autoptr(GError) error = NULL;
  g_autofree char *gimp = program ? g_strdup(program) : gc_gimp_route.find(&error);
  g_autofree char *found = gimp ? check_version(gimp) : NULL;
  const char *series = found ? found : GC_BUILT_SERIES;
  gboolean have_gimp = found != NULL;

  if (gc_check_sandboxes(have_gimp) && !gimp) {
    gc_finding(GC_WARNING, _("There is no gimp-console, so this command reads no XCF, PSD or other "
                             "format that needs GIMP.\nThe Batch window in GIMP does."));
    g_autofree char *worker = check_batch_programs();

    check_gpu(worker);
    return !gc_found_problems();
  }
  if (error)
    gc_finding(GC_PROBLEM, "%s", error->message);
  g_clear_error(&error);

  g_autofree char *plug_in = have_gimp ? ask_gimp(gimp, &error) : NULL;

  gc_end_workers();
  if (plug_in)
    gc_finding(GC_GOOD, _("GIMP loads the plug-in %s. Its menu is Filters > CUDA."), plug_in);
  else
    plug_in = find_plug_in(series);

  gboolean can_run = plug_in && check_binary(plug_in, X_OK);

  if (error)
    report_start_failure(error, can_run ? plug_in : NULL);
  if (plug_in) {
    g_autofree char *worker = check_worker(plug_in);

    g_free(check_companion(plug_in, PACKAGE "-ui.so", R_OK));
    g_free(check_companion(plug_in, GC_DIRECT_PROGRAM, X_OK));
    check_operations(plug_in, series);
    check_gpu(worker);
  }
  return !gc_found_problems();
}

static gboolean print_check(const char *line, G_GNUC_UNUSED double fraction,
                            G_GNUC_UNUSED gpointer data) {
  printf("%-8s %s\n", "", line);
  fflush(stdout);
  return TRUE;
}

gboolean gc_doctor_self_test(void) {
  g_autofree char *worker = check_batch_programs();
  g_autoptr(GError) error = NULL;

  if (gc_found_problems())
    return FALSE;
  check_gpu(worker);
  if (gc_selftest(worker, getpid(), print_check, NULL, &error))
    gc_finding(GC_GOOD, _("Passed"));
  else if (g_error_matches(error, GC_ERROR, GC_ERROR_UNAVAILABLE))
    gc_finding(GC_PROBLEM, _("No GPU to test"));
  else
    gc_finding(GC_PROBLEM, "%s", error->message);
  return !gc_found_problems();
}
