#include "plugin/ui/windows/status-selftest.h"

#include "engine/base/error.h"
#include "engine/engine.h"
#include "plugin/common/host.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

enum { LOG_HEIGHT = 110 };

typedef struct {
  GtkWidget *button, *bar, *log;
  char *worker_path;
  GPid owner;
  GCancellable *stop; /* of the latest run */
  gboolean running, destroyed;
} Panel;

/* A line on its way from the test's thread. Its reference to the task keeps the panel alive. */
typedef struct {
  GTask *task;
  char *text;
  double fraction;
} Line;

static gboolean show_line(gpointer data) {
  g_autofree Line *line = data;
  const Panel *panel = g_task_get_task_data(line->task);

  if (!panel->destroyed) {
    gc_log_append(panel->log, line->text);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(panel->bar), CLAMP(line->fraction, 0, 1));
  }
  g_object_unref(line->task);
  g_free(line->text);
  return G_SOURCE_REMOVE;
}

static gboolean report(const char *text, double fraction, gpointer task) {
  Line *line = g_new(Line, 1);

  *line = (Line){g_object_ref(task), g_strdup(text), fraction};
  /* At the task's own priority, every line arrives before the result. */
  g_idle_add_full(g_task_get_priority(task), show_line, line, NULL);
  return !g_cancellable_is_cancelled(g_task_get_cancellable(task));
}

static void run(GTask *task, G_GNUC_UNUSED gpointer box, gpointer data,
                G_GNUC_UNUSED GCancellable *cancellable) {
  const Panel *panel = data;
  GError *error = NULL;

  if (gc_selftest(panel->worker_path, panel->owner, report, task, &error))
    g_task_return_boolean(task, TRUE);
  else
    g_task_return_error(task, error);
}

static void show_state(Panel *panel, gboolean running, const char *text) {
  panel->running = running;
  gtk_button_set_label(GTK_BUTTON(panel->button), running ? _("_Stop") : _("Run Self-_Test"));
  gtk_progress_bar_set_text(GTK_PROGRESS_BAR(panel->bar), text);
}

static void show_result(G_GNUC_UNUSED GObject *box, GAsyncResult *result, gpointer data) {
  Panel *panel = data;
  g_autoptr(GError) error = NULL;

  if (panel->destroyed)
    return;
  if (g_task_propagate_boolean(G_TASK(result), &error)) {
    show_state(panel, FALSE, _("Passed"));
  } else if (g_cancellable_is_cancelled(panel->stop)) {
    show_state(panel, FALSE, _("Stopped"));
  } else {
    gc_log_append(panel->log, error->message);
    show_state(panel, FALSE,
               error->code == GC_ERROR_UNAVAILABLE ? _("No GPU to test") : _("Failed"));
  }
}

static void start_or_stop(GtkWidget *button, Panel *panel) {
  if (panel->running) {
    g_cancellable_cancel(panel->stop);
    return;
  }
  g_cancellable_reset(panel->stop);

  g_autoptr(GTask) task = g_task_new(button, panel->stop, show_result, panel);

  gc_log_clear(panel->log);
  gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(panel->bar), 0);
  show_state(panel, TRUE, _("Testing…"));
  g_task_set_task_data(task, panel, NULL);
  g_task_run_in_thread(task, run);
}

static void destroyed(Panel *panel) {
  panel->destroyed = TRUE;
  g_cancellable_cancel(panel->stop);
}

static void panel_free(gpointer data) {
  Panel *panel = data;

  g_object_unref(panel->stop);
  g_free(panel->worker_path);
  g_free(panel);
}

GtkWidget *gc_status_selftest_new(void) {
  GtkWidget *box = gc_vbox_new(6), *row = gc_hbox_new(6);
  Panel *panel = g_new(Panel, 1);

  *panel = (Panel){
      .button = gtk_button_new_with_mnemonic(""),
      .bar = gc_progress_bar_new(NULL),
      .log = gc_log_new(),
      .worker_path = gc_host_worker_path(),
      .owner = gc_host_owner(),
      .stop = g_cancellable_new(),
  };
  /* A running task holds the button, and so the panel. */
  g_object_set_data_full(G_OBJECT(panel->button), "gc-panel", panel, panel_free);
  g_signal_connect(panel->button, "clicked", G_CALLBACK(start_or_stop), panel);
  g_signal_connect_swapped(panel->button, "destroy", G_CALLBACK(destroyed), panel);
  gimp_help_set_help_data(panel->button, _("Check every filter on the GPU against the CPU"), NULL);
  show_state(panel, FALSE, _("Not run yet"));

  gc_box_add(row, panel->button);
  gc_box_fill(row, panel->bar);
  gc_box_add(box, row);
  gc_box_fill(box, gc_scroller_new(panel->log, LOG_HEIGHT));
  return box;
}
