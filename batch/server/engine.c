#include "batch/server/engine.h"

#include "batch/plan/files.h"
#include "batch/server/protocol.h"
#include "engine/base/profile.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* A CUDA context takes about so long to make, on the machines of docs/performance.md. */
#define CARD_START_MS 350

static GcSettings settings;
static GcEngine *engine;
static GThread *start_thread;
static char *no_card;          /* why `engine` started without one */
static GcEngine *short_engine; /* on the CPU, for the files of a short job */
static gboolean is_short;

/* NULL in a build without CUDA. */
static char *find_worker(void) {
#ifdef HAVE_CUDA
  char *found = gc_find_program(PACKAGE "-worker");

  return found ? found : g_strdup(GC_PLUGINDIR "/" PACKAGE "-worker");
#else
  return NULL;
#endif
}

void gc_server_engine_start_worker(void) {
  g_autofree char *path = gc_user_file(GC_SETTINGS_FILE), *worker = find_worker();
  GcSettings own = {0};

  if (worker && gc_settings_resolve(&own, path, NULL) && own.backend != GC_BACKEND_CPU)
    gc_worker_start(worker, getpid());
}

static void recreate_engine(void) {
  const char *owner = g_getenv(GC_PROTOCOL_ENV_OWNER);
  g_autofree char *worker = find_worker();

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

void gc_server_engine_choose(double seconds) {
  const char *text = g_getenv("GIMP_CUDA_SHORT_MS");
  guint64 ms = CARD_START_MS;

  if (text)
    g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &ms, NULL);
  is_short = settings.backend == GC_BACKEND_AUTO && 1000 * seconds < (double)ms;
  if (is_short && !short_engine) {
    GcSettings on_cpu = settings;

    on_cpu.backend = GC_BACKEND_CPU;
    short_engine = gc_engine_new(&on_cpu, NULL, 0);
  }
}

void gc_server_engine_start(void) {
  if (engine || is_short)
    return;
  recreate_engine();
  start_thread = g_thread_new("back end", ask_status, NULL);
}

GcEngine *gc_server_engine(void) {
  if (is_short)
    return short_engine;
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
  no_card = status->cuda ? NULL : g_strdup(status->reason);
  /* Without a GPU from the start, the batch says so once. */
  if (!status->cuda && settings.backend == GC_BACKEND_AUTO) {
    settings.backend = GC_BACKEND_CPU;
    recreate_engine();
  }
  return engine;
}

const char *gc_server_engine_why_no_card(void) {
  gc_server_engine_start();
  gc_server_engine();
  return is_short ? _("the job is done before a card would have started") : no_card;
}

void gc_server_engine_note_fallback(GcNotes *notes) {
  const char *reason = start_thread || !engine ? NULL : gc_engine_fallback_reason(engine);

  if (!reason)
    return;
  gc_note(notes, GC_NOTE_CHANGE, _("filtered on the CPU: %s"), reason);
  recreate_engine();
}
