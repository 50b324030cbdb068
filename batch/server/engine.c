#include "batch/server/engine.h"

#include "batch/plan/files.h"
#include "batch/server/protocol.h"
#include "engine/base/profile.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

static GcSettings settings;
static GcEngine *engine;
static GThread *start_thread;

static void recreate_engine(void) {
  const char *owner = g_getenv(GC_PROTOCOL_ENV_OWNER);
#ifdef HAVE_CUDA
  g_autofree char *found = gc_find_program(PACKAGE "-worker");
  const char *worker = found ? found : GC_PLUGINDIR "/" PACKAGE "-worker";
#else
  const char *worker = NULL;
#endif

  gc_engine_free(engine);
  /* The batch owns the worker, so all of its servers share one. */
  engine =
      gc_engine_new(&settings, worker, owner ? (GPid)g_ascii_strtoll(owner, NULL, 10) : getpid());
}

static gpointer ask_status(gpointer unused G_GNUC_UNUSED) {
  return gc_engine_status(engine);
}

void gc_server_send_hello(const char *program) {
  g_autofree char *path = gc_user_file(GC_SETTINGS_FILE);
  g_autoptr(GError) error = NULL;

  gc_settings_resolve(&settings, path, &error);

  g_autofree char *cause = gc_printable(error ? error->message : "");

  gc_protocol_send(
      gc_protocol_parent(),
      &(GcBatchMessage){GC_MESSAGE_HELLO, .hello = {GC_PROTOCOL_VERSION, program, cause}});
}

static gboolean keep_alive(double fraction G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
  static gint64 last;
  const gint64 now = g_get_monotonic_time();

  if (now - last >= 250 * G_TIME_SPAN_MILLISECOND) {
    gc_protocol_send(gc_protocol_parent(), &(GcBatchMessage){.kind = GC_MESSAGE_ALIVE});
    last = now;
  }
  return TRUE;
}

const GcProgress gc_server_progress = {.report = keep_alive};

void gc_server_engine_start(void) {
  if (engine)
    return;
  recreate_engine();
  start_thread = g_thread_new("back end", ask_status, NULL);
}

GcEngine *gc_server_engine(void) {
  if (!start_thread)
    return engine;

  g_autoptr(GcStatus) status = g_thread_join(g_steal_pointer(&start_thread));

  gc_protocol_send(
      gc_protocol_parent(),
      &(GcBatchMessage){
          GC_MESSAGE_BACKEND,
          .backend = {.cuda = status->cuda,
                      .cards = status->n_cards,
                      .refuses = !status->cuda && settings.backend == GC_BACKEND_CUDA,
                      .falls_back = !status->cuda && settings.backend == GC_BACKEND_AUTO,
                      .reason = status->reason}});
  /* Without a GPU from the start, the batch says so once. */
  if (!status->cuda && settings.backend == GC_BACKEND_AUTO) {
    settings.backend = GC_BACKEND_CPU;
    recreate_engine();
  }
  return engine;
}

void gc_server_engine_note_fallback(GcNotes *notes) {
  const char *reason = start_thread || !engine ? NULL : gc_engine_fallback_reason(engine);

  if (!reason)
    return;
  gc_note(notes, GC_NOTE_CHANGE, _("filtered on the CPU: %s"), reason);
  recreate_engine();
}
