#include "batch/pool/run.h"

#include "batch/plan/formats.h"
#include "batch/plan/naming.h"
#include "batch/plan/pattern.h"
#include "batch/pool/direct-route.h"
#include "batch/pool/machine.h"
#include "batch/pool/pool.h"
#include "engine/engine.h"

#include <glib/gi18n-lib.h>

/* A server takes time to start, so it should get at least so many tasks. */
enum { TASKS_A_SERVER = 4 };

/* A direct server leaves its core idle while the disk syncs a file, and while the card works. So a
 * few more servers than cores pay. */
static int count_servers(const GcRoute *route, int n_tasks) {
  enum { MOST_SPARE = 4 };
  const int cores = gc_machine_cores();
  const int wanted = route->via == GC_VIA_DIRECT
                         ? CLAMP(n_tasks / TASKS_A_SERVER, cores, cores + MIN(cores, MOST_SPARE))
                         : cores;

  return CLAMP(gc_machine_free_mb() / route->server_mb, 1, wanted);
}

/* Direct is a safe guess: that route declines a file whose content it does not know. */
static GcVia first_route(const GcTask *task, const GcBatchOptions *options) {
  if (options->via != GC_VIA_AUTO)
    return options->via;
  if (task->outputs[GC_OUTPUT_IMAGE].path && options->format &&
      gc_file_format_find(options->format)->traits & GC_EXPORTED)
    return GC_VIA_GIMP;
  return GC_VIA_DIRECT;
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
  const int n_servers = asked ? asked : count_servers(route, (int)tasks->len);
  const GcServerSetup setup = {.route = route,
                               .program = program,
                               .gimprc = batch->gimprc,
                               .log_line = batch->log_line,
                               .data = batch->data};

  /* With many files the card is likely to be wanted, and nobody waits for it if it is not. */
  if (route->via == GC_VIA_DIRECT && batch->recipe &&
      (int)tasks->len >= TASKS_A_SERVER * gc_machine_cores())
    gc_start_first_worker();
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

/* For a task without outputs a server only reads the size and the date. The batch itself reports
 * failures. */
static gboolean read_headers(GcBatch batch, GcTaskList *list, GError **error) {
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

static void tell_of_undated(const GcBatch *batch, const GcTaskList *list) {
  guint count = 0;

  for (guint i = 0; i < list->tasks->len; i++) {
    const GcTask *task = list->tasks->pdata[i];

    count += task->state == GC_TASK_PENDING && !task->taken.day;
  }

  g_autofree char *text = g_strdup_printf(
      _("Files that do not say when they were taken, and are numbered last: %u"), count);

  if (count > 0)
    batch->notice(text, batch->data);
}

GcTaskList *gc_batch_plan(const GcBatch *batch, const char *const *inputs, const char *folder,
                          GError **error) {
  const GcBatchOptions *options = batch->options;
  g_autoptr(GcTaskList) list = gc_task_list_new(inputs, folder, options, error);

  if (!list)
    return NULL;
  if ((gc_pattern_has(options->name, GC_NAME_SIDES) ||
       gc_pattern_has(options->name, GC_NAME_MOMENT) ||
       gc_pattern_has(options->name, GC_NAME_NUMBER)) &&
      !read_headers(*batch, list, error))
    return NULL;
  if (gc_pattern_has(options->name, GC_NAME_NUMBER) &&
      !gc_pattern_has(options->name, GC_NAME_MOMENT))
    tell_of_undated(batch, list);
  if (!gc_task_list_name(list, folder,
                         batch->recipe || options->output.n_sizes || !options->histogram, options,
                         error))
    return NULL;
  return g_steal_pointer(&list);
}
