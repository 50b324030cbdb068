#include "batch/console/version.h"

#include <gio/gio.h>
#include <string.h>

typedef struct {
  gboolean done;
  GBytes *output;
} Capture;

static void on_output(GObject *process, GAsyncResult *result, gpointer data) {
  Capture *capture = data;

  g_subprocess_communicate_finish(G_SUBPROCESS(process), result, &capture->output, NULL, NULL);
  capture->done = TRUE;
}

static gboolean on_timeout(gpointer cancellable) {
  g_cancellable_cancel(cancellable);
  return G_SOURCE_CONTINUE;
}

char *gc_capture_output(const char *program, const char *argument) {
  enum { TIMEOUT_SECONDS = 30 };
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  Capture capture = {FALSE, NULL};

  g_subprocess_launcher_setenv(launcher, "LC_ALL", "C", TRUE);

  g_autoptr(GSubprocess) process =
      g_subprocess_launcher_spawn(launcher, NULL, program, argument, NULL);

  if (!process)
    return NULL;

  /* The default context may be a window's, in another thread. */
  g_autoptr(GMainContext) context = g_main_context_new();
  g_autoptr(GSource) timer = g_timeout_source_new_seconds(TIMEOUT_SECONDS);

  g_source_set_callback(timer, on_timeout, cancellable, NULL);
  g_source_attach(timer, context);
  g_main_context_push_thread_default(context);
  g_subprocess_communicate_async(process, NULL, cancellable, on_output, &capture);
  while (!capture.done)
    g_main_context_iteration(context, TRUE);
  g_main_context_pop_thread_default(context);
  g_source_destroy(timer);
  g_subprocess_force_exit(process);

  g_autoptr(GBytes) output = capture.output;

  if (!output || g_bytes_get_size(output) == 0)
    return NULL;
  return g_utf8_make_valid(g_bytes_get_data(output, NULL), (gssize)g_bytes_get_size(output));
}

char *gc_gimp_version_in(const char *output) {
  const char *const sign = "Program version ";
  const char *found = output ? strstr(output, sign) : NULL;

  return found ? g_strndup(found + strlen(sign), strcspn(found + strlen(sign), " \n")) : NULL;
}

char *gc_gimp_series(const char *version) {
  const char *dot = strchr(version, '.');

  return g_strndup(version,
                   dot ? (size_t)(dot + 1 - version) + strcspn(dot + 1, ".") : strlen(version));
}
