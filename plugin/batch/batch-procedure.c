/* plug-in-cuda-batch and its window. Like the command, they work in processes of their own: a
 * loader that stalls can then be killed, and the caller's images and preferences play no part. */
#include "batch/console/console.h"
#include "batch/plan/files.h"
#include "batch/pool/run.h"
#include "engine/base/error.h"
#include "plugin/batch/procedures.h"
#include "plugin/common/host.h"
#include "plugin/common/windows.h"

#include <glib/gi18n-lib.h>
#include <glob.h>

enum { ARG_RECIPE, ARG_PATTERN, ARG_FOLDER, ARG_OPTIONS };

typedef struct {
  guint finished, total;
} Progress;

static void on_finished(const GcTask *task, gpointer data) {
  Progress *progress = data;
  g_autofree char *name = gc_printable(task->input);

  if (task->error)
    g_message("%s: %s", name, task->error);
  for (char **note = task->notes; note && *note; note++)
    g_message("%s: %s", name, *note);
  gimp_progress_update((double)++progress->finished / progress->total);
}

static void on_notice(const char *text, gpointer data G_GNUC_UNUSED) {
  g_message("%s", text);
}

/* Cancel kills this process, and the servers end with it. So does the end of the calling GIMP. */
static gboolean on_tick(gpointer data G_GNUC_UNUSED) {
  static GPid owner;

  if (!owner)
    owner = gc_host_owner();
  return gc_host_owner() == owner;
}

static gboolean parse_options(GcBatchOptions *options, const char *text, GError **error) {
  g_autoptr(GOptionContext) context = gc_batch_options_context(options, NULL);
  g_autofree char *line = g_strconcat("batch ", text, NULL);
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) cause = NULL;

  g_option_context_set_help_enabled(context, FALSE);
  if (g_shell_parse_argv(line, NULL, &words, &cause) &&
      gc_batch_options_parse(options, context, words, &cause))
    return TRUE;
  return gc_fail(error, GC_ERROR_INPUT, "options: %s", cause->message);
}

/* A name that exists means itself, whatever characters it has. */
static GStrv expand(const char *pattern, GError **error) {
  glob_t found = {0};
  GStrv paths = NULL;

  if (g_file_test(pattern, G_FILE_TEST_EXISTS))
    return g_strdupv((char *[]){(char *)pattern, NULL});
  if (glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &found) == 0) {
    paths = g_strdupv(found.gl_pathv);
  } else {
    g_autofree char *name = gc_printable(pattern);

    gc_fail(error, GC_ERROR_INPUT, _("pattern: no file matches \"%s\""), name);
  }
  globfree(&found);
  return paths;
}

/* The calling GIMP's own program, which may be the only one: a Flatpak has no gimp-console. */
static char *own_gimp(void) {
  g_autofree char *link = g_strdup_printf("/proc/%d/exe", gc_host_owner());
  g_autofree char *program = g_file_read_link(link, NULL);

  return program && g_file_test(program, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&program)
                                                                    : NULL;
}

/* The calling GIMP may have found us through a gimprc of its own. */
static char *own_plug_in_path(void) {
  g_autofree char *path = gimp_gimprc_query("plug-in-path");

  return path ? g_strdup_printf("(plug-in-path \"%s\")", path) : NULL;
}

static gboolean run(const GcCall *call, GError **error) {
  g_auto(GcBatchOptions) options = {0};
  g_autoptr(GcRecipe) recipe = NULL;
  g_auto(GStrv) inputs = NULL;
  const char *recipe_text = call->args[ARG_RECIPE].text;
  const char *folder = call->args[ARG_FOLDER].text;

  if (!parse_options(&options, call->args[ARG_OPTIONS].text, error))
    return FALSE;
  if ((*recipe_text || !gc_batch_options_suffice(&options)) &&
      !(recipe = gc_recipe_parse(recipe_text, error)))
    return FALSE;
  if (!*folder)
    return gc_fail(error, GC_ERROR_INPUT, _("output-folder is empty"));
  if (!(inputs = expand(call->args[ARG_PATTERN].text, error)))
    return FALSE;

  g_autofree char *program = own_gimp(), *gimprc = own_plug_in_path();
  Progress progress = {0};
  const GcBatch batch = {.gimp = &gc_gimp_route,
                         .program = program,
                         .gimprc = gimprc,
                         .recipe = recipe,
                         .options = &options,
                         .finished = on_finished,
                         .notice = on_notice,
                         .tick = on_tick,
                         .data = &progress};
  g_autoptr(GcTaskList) list = gc_batch_plan(&batch, (const char *const *)inputs, folder, error);

  if (!list)
    return FALSE;
  progress.total = list->tasks->len;
  gimp_progress_init(_("Filtering files"));
  if (!gc_batch_run(&batch, list, error))
    return FALSE;

  guint failed = gc_task_list_count(list, GC_TASK_FAILED);

  call->results[0].number = list->tasks->len - failed;
  call->results[1].number = failed;
  return TRUE;
}

static const GcField args[] = {
    {.type = GC_FIELD_STRING,
     .name = "recipe",
     .help = "The steps to apply; may be empty if the options say what to do"},
    {.type = GC_FIELD_STRING,
     .name = "pattern",
     .help = "A file, a folder, or a pattern such as photos/*.{jpg,png}"},
    {.type = GC_FIELD_STRING,
     .name = "output-folder",
     .help = "Where the results go; it is made if need be"},
    {.type = GC_FIELD_STRING,
     .name = "options",
     .help = "As for gimp-cuda-batch, such as \"--format png --overwrite\""},
};

static const GcField results[] = {
    {.type = GC_FIELD_INT,
     .name = "done",
     .help = "How many files were written, or skipped by --skip-existing"},
    {.type = GC_FIELD_INT, .name = "failed", .help = "How many failed; each is named in a message"},
};

const GcProcedure gc_batch_procedure = {
    .name = "batch",
    .blurb = N_("Apply a recipe to many files"),
    .help =
        "An output keeps its input's name, format, depth, alpha, profile and metadata, and "
        "appears only when it is whole. A file that fails does not stop the others. The options "
        "are --recursive, --format, --name, --depth, --srgb, --use-profile, --quality, --strip, "
        "--strip-gps, --keep-attachments, --keep-dates, --overwrite, --skip-existing, --histogram, "
        "--histogram-format, --bins, --range, --stack, --jobs, --via, --codec and --timeout.",
    .args = args,
    .n_args = G_N_ELEMENTS(args),
    .results = results,
    .n_results = G_N_ELEMENTS(results),
    .run = run,
};

static gboolean open_window(const GcCall *call, GError **error) {
  if (call->mode != GIMP_RUN_INTERACTIVE)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("It only opens a window. Scripts call plug-in-cuda-batch."));

  g_autofree char *program = own_gimp(), *gimprc = own_plug_in_path();

  call->windows->batch_window(
      call->procedure, &(GcBatch){.gimp = &gc_gimp_route, .program = program, .gimprc = gimprc});
  return TRUE;
}

/* plug-in-cuda-batch cannot have the window: scripts may call it with any run-mode. */
const GcProcedure gc_batch_window_procedure = {
    .name = "batch-window",
    .label = N_("_Batch..."),
    .category = GC_CATEGORY_RECIPES,
    .blurb = N_("Apply a recipe to a folder of images"),
    .help = "Opens a window for what plug-in-cuda-batch does. It can only be run interactively.",
    .has_dialog = TRUE,
    .run = open_window,
};
