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
  GcTaskList *list;    /* list and error are the thread's until it has ended */
  GError *error;
} Process;

static void on_finished(const GcTask *task, gpointer data) {
  Process *self = data;
  g_autofree char *name = gc_printable(task->relative ? task->relative : task->input);

  if (task->error) {
    g_autofree char *cause = gc_batch_form_reword(task->error);

    g_async_queue_push(self->lines, g_strdup_printf(_("%s failed: %s"), name, cause));
  }
  for (char **note = task->notes; note && *note; note++)
    g_async_queue_push(self->lines, g_strdup_printf("%s: %s", name, *note));
  g_atomic_int_inc(&self->finished);
}

static void on_notice(const char *text, gpointer data) {
  const Process *self = data;

  g_async_queue_push(self->lines, gc_batch_form_reword(text));
}

static gboolean on_tick(gpointer data) {
  const Process *self = data;

  return !g_cancellable_is_cancelled(self->stop);
}

/* Plans the batch on the first call, and runs the batch on the second. */
static gpointer plan_or_run(gpointer data) {
  Process *self = data;

  if (self->list)
    gc_batch_run(&self->batch, self->list, &self->error);
  else
    self->list = gc_batch_plan(&self->batch, (const char *const[]){self->input, NULL}, self->output,
                               &self->error);
  g_atomic_int_set(&self->ended, TRUE);
  g_main_context_wakeup(NULL);
  return NULL;
}

static gboolean refresh(gpointer data) {
  Process *self = data;
  guint finished = (guint)g_atomic_int_get(&self->finished);
  g_autofree char *count = g_strdup_printf(_("%u of %u"), finished, self->total);

  for (char *line; (line = g_async_queue_try_pop(self->lines)); g_free(line))
    gc_log_append(self->log, line);
  gtk_progress_bar_set_text(self->bar, self->total ? count : _("Listing the files…"));
  gtk_progress_bar_set_fraction(self->bar, self->total ? (double)finished / self->total : 0);
  return G_SOURCE_CONTINUE;
}

static void run_thread(Process *self) {
  guint timer = g_timeout_add(REFRESH_MS, refresh, self);

  self->ended = FALSE;
  refresh(self);

  GThread *thread = g_thread_new("batch", plan_or_run, self);

  while (!g_atomic_int_get(&self->ended))
    g_main_context_iteration(NULL, TRUE);
  g_thread_join(thread);
  g_source_remove(timer);
  refresh(self);
}

static gboolean confirm_replace(const Process *self) {
  guint results = 0, originals = 0;

  for (guint i = 0; i < self->list->tasks->len; i++) {
    const GcTask *task = self->list->tasks->pdata[i];

    for (const GcOutput *image = task->outputs; image < task->outputs + GC_OUTPUT_HISTOGRAM;
         image++)
      if (task->state == GC_TASK_PENDING && image->exists && self->batch.options->overwrite) {
        results++;
        originals += gc_same_file(task->input, image->target) ? 1 : 0;
      }
  }

  g_autofree char *question =
      originals ? g_strdup_printf(_("Replace the original images (%u)? This cannot be undone."),
                                  originals)
                : g_strdup_printf(_("Replace the results that exist (%u)? This cannot be undone."),
                                  results);

  return results == 0 || gc_confirm(self->log, question, _("_Replace"));
}

static char *summarize(const GcTaskList *list) {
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

static void show_outcome(const Process *self) {
  g_autofree char *summary = self->total ? summarize(self->list) : g_strdup(_("Nothing was done"));
  g_autofree char *passed_over = self->list ? gc_task_list_describe_passed_over(self->list) : NULL;

  if (passed_over)
    gc_log_append(self->log, passed_over);
  if (self->list && self->total && gc_task_list_count(self->list, GC_TASK_SKIPPED))
    gc_log_append(self->log, explain_skips(self->list));
  if (self->error && !g_cancellable_is_cancelled(self->stop)) {
    g_autofree char *cause = gc_batch_form_reword(self->error->message);

    gc_log_append(self->log, cause);
  }
  gtk_progress_bar_set_text(self->bar, summary);
}

void gc_batch_process_run(GcBatch batch, const char *input, const char *output, GCancellable *stop,
                          GtkWidget *bar, GtkWidget *log) {
  g_autoptr(GAsyncQueue) lines = g_async_queue_new();
  Process self = {.batch = batch,
                  .input = input,
                  .output = output,
                  .stop = stop,
                  .bar = GTK_PROGRESS_BAR(bar),
                  .log = log,
                  .lines = lines};

  self.batch.finished = on_finished;
  self.batch.notice = on_notice;
  self.batch.tick = on_tick;
  self.batch.data = &self;
  gc_log_clear(log);
  run_thread(&self);
  if (self.list && !g_cancellable_is_cancelled(stop) && confirm_replace(&self)) {
    self.total = self.list->tasks->len;
    run_thread(&self);
  }
  show_outcome(&self);
  g_clear_pointer(&self.list, gc_task_list_free);
  g_clear_error(&self.error);
}
