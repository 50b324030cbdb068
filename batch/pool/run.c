#include "batch/pool/run.h"

#include "batch/plan/formats.h"
#include "batch/plan/naming.h"
#include "batch/plan/pattern.h"
#include "batch/pool/direct-route.h"
#include "batch/pool/machine.h"
#include "batch/pool/pool.h"
#include "engine/engine.h"

#include <glib/gi18n-lib.h>

/* A job whose JPEG the card takes leaves its core idle meanwhile, so it pays to have more jobs. */
static int jobs_to_fill_a_card(int cores) {
  enum { SPARE = 4, LEAST = 12, MOST = 20 };

  return MIN(3 * cores, CLAMP(cores + SPARE, LEAST, MOST));
}

/* The direct route looks at the content, and hands back what it does not know. */
static GcVia first_route(const GcTask *task, const GcBatchOptions *options) {
  const GcFileFormat *named = gc_file_format_find(gc_file_extension(task->input));

  if (options->via != GC_VIA_AUTO)
    return options->via;
  if (task->outputs[GC_OUTPUT_IMAGE].path && options->format &&
      gc_file_format_find(options->format)->traits & GC_EXPORTED)
    return GC_VIA_GIMP;
  return named == &gc_file_raw ? GC_VIA_GIMP : GC_VIA_DIRECT;
}

static GPtrArray *waiting_for(const GcTaskList *list, GcVia via, gboolean alone) {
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
                          gboolean alone, gboolean *told_of_cpu, GError **error) {
  g_autoptr(GPtrArray) tasks = waiting_for(list, route->via, alone);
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

  int cores = gc_machine_cores(), room = gc_machine_free_mb() / route->job_mb;
  int fit = MAX(MIN(cores, room), 1), waiting = MIN(jobs_to_fill_a_card(cores), room);
  guint jobs = alone ? 1 : (guint)(batch->options->jobs ? batch->options->jobs : fit);
  const GcServerSetup setup = {.route = route,
                               .program = program,
                               .gimprc = batch->gimprc,
                               .most_jobs = alone || batch->options->jobs ? 0 : waiting,
                               .chatter = batch->chatter,
                               .data = batch->data};

  return gc_pool_run(batch, setup, tasks, (int)MIN(jobs, tasks->len), told_of_cpu, error);
}

gboolean gc_batch_run(const GcBatch *batch, GcTaskList *list, GError **error) {
  gboolean told_of_cpu = FALSE;

  for (guint i = 0; i < list->tasks->len; i++) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_PENDING)
      task->via = first_route(task, batch->options);
    else
      batch->finished(task, batch->data);
  }
  if (!run_route(batch, list, &gc_direct_route, FALSE, &told_of_cpu, error))
    return FALSE;
  if (!run_route(batch, list, &gc_direct_route, TRUE, &told_of_cpu, error))
    return FALSE;
  return run_route(batch, list, batch->gimp, FALSE, &told_of_cpu, error);
}

static void ignore_task(const GcTask *task G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
}

static void ignore_notice(const char *text G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
}

/* A task without outputs is only measured. One that fails is reported by the run itself. */
static gboolean measure(GcBatch survey, GcTaskList *list, GError **error) {
  const GcRecipe *recipe = survey.recipe;

  survey.recipe = NULL;
  survey.finished = ignore_task;
  survey.notice = ignore_notice;
  if (!gc_batch_run(&survey, list, error))
    return FALSE;
  for (guint i = 0; i < list->tasks->len; i++) {
    GcTask *task = list->tasks->pdata[i];

    if (task->state == GC_TASK_DONE) {
      /* A size that the recipe refuses is refused again in the run. */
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
  if (options->name && gc_pattern_needs_size(options->name) && !measure(*batch, list, error))
    return NULL;
  if (!gc_task_list_name(list, folder, batch->recipe || !options->histogram, options, error))
    return NULL;
  return g_steal_pointer(&list);
}
