#include "batch/pool/run.h"

#include "batch/plan/formats.h"
#include "batch/plan/naming.h"
#include "batch/plan/pattern.h"
#include "batch/pool/direct-route.h"
#include "batch/pool/machine.h"
#include "batch/pool/pool.h"
#include "engine/engine.h"

#include <glib/gi18n-lib.h>

/* A server leaves its core idle while the card decodes and encodes, so more servers than cores pay.
 * The numbers trade a busy card against memory and the time to start servers. */
static int servers_to_fill_card(int cores) {
  enum { SPARE = 4, MIN_SERVERS = 12, MAX_SERVERS = 20 };

  return MIN(3 * cores, CLAMP(cores + SPARE, MIN_SERVERS, MAX_SERVERS));
}

/* Direct is a safe guess: that route declines a file whose content it does not know. */
static GcVia first_route(const GcTask *task, const GcBatchOptions *options) {
  const GcFileFormat *named = gc_file_format_find(gc_file_extension(task->input));

  if (options->via != GC_VIA_AUTO)
    return options->via;
  if (task->outputs[GC_OUTPUT_IMAGE].path && options->format &&
      gc_file_format_find(options->format)->traits & GC_EXPORTED)
    return GC_VIA_GIMP;
  return named == &gc_file_raw ? GC_VIA_GIMP : GC_VIA_DIRECT;
}

static GPtrArray *pending_tasks(const GcTaskList *list, GcVia via, gboolean alone) {
  GPtrArray *tasks = g_ptr_array_new();

  for (guint i = 0; i < list->tasks->len; i++) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_PENDING && task->via == via && task->alone == alone)
      g_ptr_array_add(tasks, task);
  }
  return tasks;
}

/* A machine need not have GIMP, so its absence is a fault of the files that need it. */
static void fail_without_gimp(const GcBatch *batch, GPtrArray *tasks, const GError *error) {
  for (guint i = 0; i < tasks->len; i++) {
    gc_task_fail(tasks->pdata[i], _("It needs GIMP: %s"), error->message);
    batch->finished(tasks->pdata[i], batch->data);
  }
}

static gboolean run_route(const GcBatch *batch, GcTaskList *list, const GcRoute *route,
                          gboolean alone, gboolean *cpu_notice_given, GError **error) {
  g_autoptr(GPtrArray) tasks = pending_tasks(list, route->via, alone);
  g_autoptr(GError) cause = NULL;

  if (tasks->len == 0)
    return TRUE;

  g_autofree char *program =
      route == batch->gimp && batch->program ? g_strdup(batch->program) : route->find(&cause);

  if (cause && route == batch->gimp) {
    fail_without_gimp(batch, tasks, cause);
    return TRUE;
  }
  if (cause) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }

  const int asked = alone ? 1 : batch->options->jobs;
  const int cores = gc_machine_cores(), fit_in_memory = gc_machine_free_mb() / route->server_mb;
  const int n_servers = asked ? asked : MAX(MIN(cores, fit_in_memory), 1);
  const GcServerSetup setup = {.route = route,
                               .program = program,
                               .gimprc = batch->gimprc,
                               .max_servers =
                                   asked ? 0 : MIN(servers_to_fill_card(cores), fit_in_memory),
                               .log_line = batch->log_line,
                               .data = batch->data};

  return gc_pool_run(batch, setup, tasks, MIN(n_servers, (int)tasks->len), cpu_notice_given, error);
}

gboolean gc_batch_run(const GcBatch *batch, GcTaskList *list, GError **error) {
  gboolean cpu_notice_given = FALSE;

  for (guint i = 0; i < list->tasks->len; i++) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_PENDING)
      task->via = first_route(task, batch->options);
    else
      batch->finished(task, batch->data);
  }
  if (!run_route(batch, list, &gc_direct_route, FALSE, &cpu_notice_given, error))
    return FALSE;
  if (!run_route(batch, list, &gc_direct_route, TRUE, &cpu_notice_given, error))
    return FALSE;
  return run_route(batch, list, batch->gimp, FALSE, &cpu_notice_given, error);
}

static void ignore_task(const GcTask *task G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
}

static void ignore_notice(const char *text G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
}

/* For a task without outputs a server only reads the size. The batch itself reports failures. */
static gboolean read_sizes(GcBatch batch, GcTaskList *list, GError **error) {
  const GcRecipe *recipe = batch.recipe;

  batch.recipe = NULL;
  batch.finished = ignore_task;
  batch.notice = ignore_notice;
  if (!gc_batch_run(&batch, list, error))
    return FALSE;
  for (guint i = 0; i < list->tasks->len; i++) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_DONE) {
      /* A size that the recipe refuses is refused again in the batch. */
      gc_recipe_result_size(recipe, &task->width, &task->height, NULL);
      task->state = GC_TASK_PENDING;
      task->via = GC_VIA_AUTO;
    }
  }
  return TRUE;
}

GcTaskList *gc_batch_plan(const GcBatch *batch, const char *const *inputs, const char *folder,
                          GError **error) {
  const GcBatchOptions *options = batch->options;
  g_autoptr(GcTaskList) list = gc_task_list_new(inputs, folder, options->recursive, error);

  if (!list)
    return NULL;
  if (options->name && gc_pattern_needs_size(options->name) && !read_sizes(*batch, list, error))
    return NULL;
  if (!gc_task_list_name(list, folder, batch->recipe || !options->histogram, options, error))
    return NULL;
  return g_steal_pointer(&list);
}
