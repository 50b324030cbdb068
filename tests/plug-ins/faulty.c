/* A GIMP loader for the tests. A file that ends in ".faulty" holds one word, which says how the
 * loader misbehaves. It first makes FILE.reached, so that a test can wait for that moment. */
#include "plugin/common/libgimp.h"

#include <signal.h>
#include <unistd.h>

#define NAME "file-faulty-load"

/* The plug-in that called us is another child of our GIMP. */
static void signal_caller(int number) {
  g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
  g_autofree char *sign = g_strdup_printf("(" PACKAGE ") S %d ", getppid());

  for (const char *pid; (pid = g_dir_read_name(processes));) {
    g_autofree char *path = g_build_filename("/proc", pid, "stat", NULL), *status = NULL;

    if (g_file_get_contents(path, &status, NULL, NULL) && strstr(status, sign))
      kill((pid_t)g_ascii_strtoll(pid, NULL, 10), number);
  }
}

G_GNUC_NORETURN static void misbehave(const char *path) {
  g_autofree char *word = NULL, *reached = g_strconcat(path, ".reached", NULL);

  g_file_get_contents(path, &word, NULL, NULL);
  g_file_set_contents(reached, "", 0, NULL);
  if (g_strcmp0(word, "crash") == 0)
    raise(SIGSEGV);
  if (g_strcmp0(word, "kill-gimp") == 0)
    kill(getppid(), SIGKILL);
  if (g_strcmp0(word, "kill-caller") == 0) {
    signal_caller(SIGKILL);
    raise(SIGKILL);
  }
  while (g_strcmp0(word, "babble") == 0)
    g_printerr("and so on\n");
  for (;;)
    pause();
}

#if GC_GIMP3
#include "tests/plug-ins/one-procedure.h"

static GimpValueArray *run(G_GNUC_UNUSED GimpProcedure *procedure, G_GNUC_UNUSED GimpRunMode mode,
                           GFile *file, G_GNUC_UNUSED GimpMetadata *metadata,
                           G_GNUC_UNUSED GimpMetadataLoadFlags *flags,
                           G_GNUC_UNUSED GimpProcedureConfig *config, G_GNUC_UNUSED gpointer data) {
  misbehave(g_file_peek_path(file));
}

static GimpProcedure *create(GimpPlugIn *plug_in, const char *name) {
  GimpProcedure *procedure =
      gimp_load_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, run, NULL, NULL);

  gimp_procedure_set_menu_label(procedure, "Faulty");
  gimp_file_procedure_set_extensions(GIMP_FILE_PROCEDURE(procedure), "faulty");
  return procedure;
}

ONE_PROCEDURE_MAIN(NAME, create)
#else
static void query(void) {
  static const GimpParamDef args[] = {{GIMP_PDB_INT32, "run-mode", "The run mode"},
                                      {GIMP_PDB_STRING, "filename", "The file"},
                                      {GIMP_PDB_STRING, "raw-filename", "The file"}};
  static const GimpParamDef results[] = {{GIMP_PDB_IMAGE, "image", "Never returned"}};

  gimp_install_procedure(NAME, "Misbehaves", "For tests", "gimp-cuda", "gimp-cuda", "2026",
                         "Faulty", NULL, GIMP_PLUGIN, G_N_ELEMENTS(args), G_N_ELEMENTS(results),
                         args, results);
  gimp_register_load_handler(NAME, "faulty", "");
}

static void run(const char *name G_GNUC_UNUSED, int n_args G_GNUC_UNUSED, const GimpParam *args,
                int *n_results G_GNUC_UNUSED, GimpParam **results G_GNUC_UNUSED) {
  misbehave(args[1].data.d_string);
}

const GimpPlugInInfo PLUG_IN_INFO = {NULL, NULL, query, run};

MAIN()
#endif
