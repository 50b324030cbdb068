#include "plugin/ui/windows/batch-process.h"

#include "batch/plan/files.h"
#include "batch/pool/run.h"
#include "plugin/ui/widgets/widgets.h"
#include "plugin/ui/windows/batch-form.h"

#include <glib/gi18n-lib.h>

enum { REFRESH_MS = 100 };

typedef struct {
  GcBatch batch;
  const char *input, *output;
  GCancellable *stop;
  GtkProgressBar *bar;
  GtkWidget *log;
  guint total; /* 0 while the files are being listed */

  /* From the thread. */
  GAsyncQueue *lines;
  int finished, ended; /* atomic */
  GcTaskList *list;    /* these two are the thread's own until it has ended */
  GError *error;
} Job;

static void on_finished(const GcTask *task, gpointer data) {
  Job *job = data;
  g_autofree char *name = gc_printable(task->relative ? task->relative : task->input);

  if (task->error) {
    g_autofree char *cause = gc_batch_form_reword(task->error);

    g_async_queue_push(job->lines, g_strdup_printf(_("%s failed: %s"), name, cause));
  }
  for (char **note = task->notes; note && *note; note++)
    g_async_queue_push(job->lines, g_strdup_printf("%s: %s", name, *note));
  g_atomic_int_inc(&job->finished);
}

static void on_notice(const char *text, gpointer data) {
  const Job *job = data;

  g_async_queue_push(job->lines, gc_batch_form_reword(text));
}

static gboolean on_tick(gpointer data) {
  const Job *job = data;

  return !g_cancellable_is_cancelled(job->stop);
}

/* Plans the job, or does it once it is planned. */
static gpointer take_step(gpointer data) {
  Job *job = data;

  if (job->list)
    gc_batch_run(&job->batch, job->list, &job->error);
  else
    job->list = gc_batch_plan(&job->batch, (const char *const[]){job->input, NULL}, job->output,
                              &job->error);
  g_atomic_int_set(&job->ended, TRUE);
  g_main_context_wakeup(NULL);
  return NULL;
}

static gboolean refresh(gpointer data) {
  Job *job = data;
  guint finished = (guint)g_atomic_int_get(&job->finished);
  g_autofree char *count = g_strdup_printf(_("%u of %u"), finished, job->total);

  for (char *line; (line = g_async_queue_try_pop(job->lines)); g_free(line))
    gc_log_append(job->log, line);
  gtk_progress_bar_set_text(job->bar, job->total ? count : _("Listing the files…"));
  gtk_progress_bar_set_fraction(job->bar, job->total ? (double)finished / job->total : 0);
  return G_SOURCE_CONTINUE;
}

static void wait_for_step(Job *job) {
  guint timer = g_timeout_add(REFRESH_MS, refresh, job);

  job->ended = FALSE;
  refresh(job);

  GThread *thread = g_thread_new("batch", take_step, job);

  while (!g_atomic_int_get(&job->ended))
    g_main_context_iteration(NULL, TRUE);
  g_thread_join(thread);
  g_source_remove(timer);
  refresh(job);
}

static gboolean may_replace(const Job *job) {
  guint results = 0, originals = 0;

  for (guint i = 0; i < job->list->tasks->len; i++) {
    const GcTask *task = job->list->tasks->pdata[i];
    const GcOutput *image = &task->outputs[GC_OUTPUT_IMAGE];

    if (task->state == GC_TASK_PENDING && image->exists) {
      results++;
      originals += gc_same_file(task->input, image->target) ? 1 : 0;
    }
  }

  g_autofree char *question =
      originals ? g_strdup_printf(_("Replace the original images (%u)? This cannot be undone."),
                                  originals)
                : g_strdup_printf(_("Replace the results that exist (%u)? This cannot be undone."),
                                  results);

  return results == 0 || gc_confirm(job->log, question, _("_Replace"));
}

static char *sum_up(const GcTaskList *list) {
  guint pending = gc_task_list_count(list, GC_TASK_PENDING);

  return g_strdup_printf(pending ? _("%u done, %u skipped, %u failed, %u not reached")
                                 : _("%u done, %u skipped, %u failed"),
                         gc_task_list_count(list, GC_TASK_DONE),
                         gc_task_list_count(list, GC_TASK_SKIPPED),
                         gc_task_list_count(list, GC_TASK_FAILED), pending);
}

static const char *explain_skips(const GcTaskList *list) {
  for (guint i = 0; i < list->tasks->len; i++) {
    const GcTask *task = list->tasks->pdata[i];
    const char *target = task->outputs[GC_OUTPUT_IMAGE].target;

    if (task->state == GC_TASK_SKIPPED && target && gc_same_file(task->input, target))
      return _("The results would replace your originals, so those were skipped. Choose another "
               "folder or name for the results.");
  }
  return _("The skipped files already have a result of that name.");
}

static void show_outcome(const Job *job) {
  g_autofree char *sum = job->total ? sum_up(job->list) : g_strdup(_("Nothing was done"));
  g_autofree char *passed_over = job->list ? gc_task_list_describe_passed_over(job->list) : NULL;

  if (passed_over)
    gc_log_append(job->log, passed_over);
  if (job->list && job->total && gc_task_list_count(job->list, GC_TASK_SKIPPED))
    gc_log_append(job->log, explain_skips(job->list));
  if (job->error && !g_cancellable_is_cancelled(job->stop)) {
    g_autofree char *cause = gc_batch_form_reword(job->error->message);

    gc_log_append(job->log, cause);
  }
  gtk_progress_bar_set_text(job->bar, sum);
}

void gc_batch_job_run(GcBatch batch, const char *input, const char *output, GCancellable *stop,
                      GtkWidget *bar, GtkWidget *log) {
  g_autoptr(GAsyncQueue) lines = g_async_queue_new();
  Job job = {.batch = batch,
             .input = input,
             .output = output,
             .stop = stop,
             .bar = GTK_PROGRESS_BAR(bar),
             .log = log,
             .lines = lines};

  job.batch.finished = on_finished;
  job.batch.notice = on_notice;
  job.batch.tick = on_tick;
  job.batch.data = &job;
  gc_log_clear(log);
  wait_for_step(&job);
  if (job.list && !g_cancellable_is_cancelled(stop) && may_replace(&job)) {
    job.total = job.list->tasks->len;
    wait_for_step(&job);
  }
  show_outcome(&job);
  g_clear_pointer(&job.list, gc_task_list_free);
  g_clear_error(&job.error);
}
