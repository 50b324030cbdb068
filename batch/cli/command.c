/* gimp-cuda-batch: its command line, its signals and its exit status. */
#include "batch/cli/doctor.h"
#include "batch/cli/listing.h"
#include "batch/cli/names.h"
#include "batch/cli/report.h"
#include "batch/console/console.h"
#include "batch/plan/files.h"
#include "batch/plan/formats.h"
#include "batch/pool/run.h"
#include "engine/base/error.h"
#include "engine/base/profile.h"
#include "engine/base/readers.h"
#include "engine/engine.h"
#include "readers/picture.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

/* Texts are read as file names are: as bytes, so that they mean the same in every locale. */
static struct {
  GStrv recipes, recipe_files, presets, inputs;
  char *folder, *gimp;
  gboolean null, json, verbose, dry_run, list, doctor, self_test, get_models, version;
} given;

static gboolean set_path(const char *option, const char *text, gpointer options, GError **error) {
  const gboolean is_gimp = g_str_equal(option, "--gimp");
  char **path = is_gimp ? &given.gimp : &given.folder;

  g_free(*path);
  *path = g_strdup(text);
  return gc_batch_options_note(options, is_gimp ? option : "-o", text, error);
}

static const GOptionEntry entries[] = {
    {"recipe", 'r', 0, G_OPTION_ARG_FILENAME_ARRAY, &given.recipes, N_("The steps to apply"),
     N_("TEXT")},
    {"recipe-file", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &given.recipe_files,
     N_("Read the recipe from a file"), N_("FILE")},
    {"preset", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &given.presets,
     N_("Use a supplied preset, or one that was saved in GIMP"), N_("NAME")},
    {"output", 'o', G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_path,
     N_("Where the results go"), N_("FOLDER")},
    {"null", '0', 0, G_OPTION_ARG_NONE, &given.null,
     N_("Names on standard input end in NUL, not a line break"), NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, N_("Print a line of JSON for each file"), NULL},
    {"verbose", 'v', 0, G_OPTION_ARG_NONE, &given.verbose,
     N_("Show what GIMP and the libraries print"), NULL},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &given.dry_run,
     N_("Print what would be written, and write nothing"), NULL},
    {"gimp", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_path,
     N_("Run this in place of gimp-console"), N_("PROGRAM")},
    {"list", 0, 0, G_OPTION_ARG_NONE, &given.list,
     N_("List the filters, or those named, with their parameters"), NULL},
    {"doctor", 0, 0, G_OPTION_ARG_NONE, &given.doctor,
     N_("Check the installation, and say how to mend it"), NULL},
    {"self-test", 0, 0, G_OPTION_ARG_NONE, &given.self_test,
     N_("Check every filter on the GPU against the CPU"), NULL},
    {"get-models", 0, 0, G_OPTION_ARG_NONE, &given.get_models,
     N_("Fetch and check the models that are not shipped"), NULL},
    {"version", 0, 0, G_OPTION_ARG_NONE, &given.version, N_("Print the version"), NULL},
    {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.inputs, NULL, NULL},
    {NULL, 0, 0, 0, NULL, NULL, NULL},
};

static volatile sig_atomic_t caught_signal;

static void on_signal(int number) {
  caught_signal = number;
}

/* A signal that is ignored, as under nohup, stays ignored. */
static void catch_signals(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    struct sigaction action;

    if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
  }
}

static guint count(GStrv words) {
  return words ? g_strv_length(words) : 0;
}

static GcRecipe *read_recipe(GError **error) {
  if (given.presets) {
    g_autofree char *folder = gc_user_file("");

    return gc_preset_load(folder, given.presets[0], error);
  }

  g_autofree char *text =
      given.recipes ? g_strdup(given.recipes[0]) : gc_text_load(given.recipe_files[0], error);

  if (!text)
    return NULL;

  GcRecipe *recipe = gc_recipe_parse(text, error);
  g_autofree char *source = gc_printable(given.recipes ? _("recipe") : given.recipe_files[0]);

  g_prefix_error(error, "%s: ", source);
  return recipe;
}

static GcTaskList *list_tasks(const GcBatch *batch, GError **error) {
  g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);

  if (!given.inputs && isatty(STDIN_FILENO)) {
    gc_fail(error, GC_ERROR_INPUT, _("Name the files or folders to filter"));
    return NULL;
  }
  for (char **input = given.inputs ? given.inputs : (char *[]){"-", NULL}; *input; input++)
    if (!g_str_equal(*input, "-"))
      g_ptr_array_add(inputs, g_strdup(*input));
    else if (!gc_names_read(stdin, given.null, inputs, error))
      return NULL;
  g_ptr_array_add(inputs, NULL);
  catch_signals();
  return gc_batch_plan(batch, (const char *const *)inputs->pdata, given.folder, error);
}

/* Other programs take a file's name after -o, so that mistake gets its own message. */
static gboolean check_folder(const char *folder, GError **error) {
  if (!folder || !*folder)
    return gc_fail(error, GC_ERROR_INPUT, _("Name the output folder with -o. See --help."));
  if (g_file_test(folder, G_FILE_TEST_IS_DIR) ||
      !(g_str_equal(folder, "-") || gc_file_format_find(gc_file_extension(folder))))
    return TRUE;

  g_autofree char *name = gc_printable(folder);

  return gc_fail(error, GC_ERROR_INPUT,
                 _("-o takes a folder, not a file or standard output. For a folder of that name, "
                   "write \"%s/\"."),
                 name);
}

static gboolean check_usage(const GcBatchOptions *options, GError **error) {
  guint recipes = count(given.recipes) + count(given.recipe_files) + count(given.presets);
  GcSettings settings = {0};

  if (recipes > 1 || (recipes == 0 && !gc_batch_options_suffice(options)))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("Give one recipe, with -r, -f or --preset. See --help and --list."));
  return check_folder(given.folder, error) && gc_settings_read_environment(&settings, error);
}

static void on_finished(const GcTask *task, gpointer report) {
  gc_report_task(report, task);
}

static void on_notice(const char *text, gpointer report) {
  gc_report_line(report, "%s: %s", g_get_prgname(), text);
}

static void on_log_line(GcVia via, const char *line, gpointer report) {
  gc_report_line(report, "%s: %s", gc_via_names[via], line);
}

static gboolean on_tick(gpointer report) {
  gc_report_progress(report);
  return !caught_signal;
}

static int run_batch(const GcBatch *batch, GcTaskList *list, GcReport *report) {
  g_autoptr(GError) error = NULL;
  g_autofree char *passed_over = gc_task_list_describe_passed_over(list);

  if (passed_over)
    on_notice(passed_over, report);
  if (!gc_batch_run(batch, list, &error)) {
    on_notice(error->message, report);
    if (!caught_signal)
      on_notice(_("--doctor checks the installation."), report);
  }
  gc_report_end(report, list);
  return error || gc_task_list_count(list, GC_TASK_FAILED) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_dry_run(const GcTaskList *list, GcReport *report) {
  for (guint i = 0; i < list->tasks->len && !caught_signal; i++)
    gc_report_task(report, list->tasks->pdata[i]);
  return gc_task_list_count(list, GC_TASK_FAILED) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int plan_and_run(const GcRecipe *recipe, const GcBatchOptions *options, GError **error) {
  GcReport report = {0};
  const GcBatch batch = {.gimp = &gc_gimp_route,
                         .program = given.gimp,
                         .recipe = recipe,
                         .options = options,
                         .finished = on_finished,
                         .notice = on_notice,
                         .log_line = given.verbose ? on_log_line : NULL,
                         .tick = on_tick,
                         .data = &report};
  g_autoptr(GcTaskList) list = list_tasks(&batch, error);

  if (!list)
    return g_error_matches(*error, GC_ERROR, GC_ERROR_INPUT) ? EXIT_USAGE : EXIT_FAILURE;
  report = gc_report_start(list, given.json);
  return given.dry_run ? print_dry_run(list, &report) : run_batch(&batch, list, &report);
}

static gboolean get_models(GError **error) {
  g_autofree char *program = gc_find_program(GC_FETCH_PROGRAM);
  int status = 0;

  return g_spawn_sync(NULL, (char *[]){program, NULL}, NULL, 0, NULL, NULL, NULL, NULL, &status,
                      error) &&
         status == 0;
}

/* A usage error is left in @error. */
static int run(char **argv, GError **error) {
  g_auto(GcBatchOptions) options = {0};
  g_autoptr(GOptionContext) context =
      gc_batch_options_context(&options, _("-r RECIPE -o FOLDER [FILE|FOLDER|-]..."));
  g_autoptr(GcRecipe) recipe = NULL;

  g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
  g_option_context_set_summary(context, _("Filters many images on the GPU:"
                                          "\n  gimp-cuda-batch -r 'desaturate convolve "
                                          "kernel=sharpen' -o out/ photos/*.jpg"));
  g_option_context_set_description(
      context,
      _("Without inputs, or for \"-\", it reads their names from standard input.\n"
        "The exit status is 0 if all were done, 1 if any failed and 2 for a usage error."));
  if (!gc_batch_options_parse(&options, context, argv, error))
    return EXIT_USAGE;
  if (given.version)
    printf("%s %s\n", g_get_prgname(), PACKAGE_VERSION);
  if (given.list && !gc_list_filters(given.inputs, error))
    return EXIT_USAGE;
  if ((given.doctor && !gc_doctor(given.gimp)) || (given.self_test && !gc_doctor_self_test()))
    return EXIT_FAILURE;
  if (given.get_models && !get_models(error))
    return EXIT_FAILURE;
  if (given.version || given.list || given.doctor || given.self_test ||
      (given.get_models && !given.folder))
    return EXIT_SUCCESS;

  if (!check_usage(&options, error))
    return EXIT_USAGE;
  if ((given.recipes || given.recipe_files || given.presets) && !(recipe = read_recipe(error)))
    return EXIT_USAGE;
  return plan_and_run(recipe, &options, error);
}

/* The translations lie beside the helper programs. */
static void set_up_language(void) {
  g_autofree char *direct = gc_find_program(GC_DIRECT_PROGRAM);
  g_autofree char *folder = direct ? g_path_get_dirname(direct) : g_strdup(GC_PLUGINDIR);
  g_autofree char *locale = g_build_filename(folder, "locale", NULL);

  setlocale(LC_ALL, "");
  bindtextdomain(GETTEXT_PACKAGE, locale);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
}

int main(int argc G_GNUC_UNUSED, char **argv) {
  g_autoptr(GError) error = NULL;

  g_set_prgname("gimp-cuda-batch");
  set_up_language();
  gc_picture_file_set_reader(gc_find_program(GC_DIRECT_PROGRAM));

  int status = run(argv, &error);

  if (error)
    fprintf(stderr, "%s: %s\n", g_get_prgname(), error->message);
  /* A shell stops its own loop only if we die of the signal. */
  if (caught_signal) {
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
  }
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fprintf(stderr, "%s: %s\n", g_get_prgname(), _("Cannot write to standard output"));
    return MAX(status, EXIT_FAILURE);
  }
  return status;
}
