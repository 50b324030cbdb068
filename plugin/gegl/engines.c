#include "plugin/gegl/engines.h"

#include "engine/base/profile.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <unistd.h>

/* An operation runs on the thread that draws the windows, so the CPU takes over when the GPU makes
 * no progress for this long. */
#define STALL_US (2 * G_TIME_SPAN_SECOND)
/* While the CPU stands in, a thread looks for the GPU no more often than this. */
#define RETRY_US G_TIME_SPAN_MINUTE
/* A recipe that is being typed could bring any number of messages. */
#define MAX_MESSAGES 50

static GMutex lock;
static GcSettings settings;
static GSList *idle;
static char *fallback_reason;
static gint64 next_retry;
static GHashTable *shown_messages;

char *gc_module_file(const char *name) {
  Dl_info module = {0};

  /* GEGL's folder has only a link to the module. */
  g_autofree char *path = dladdr(&lock, &module) ? realpath(module.dli_fname, NULL) : NULL;
  g_autofree char *folder = g_path_get_dirname(path ? path : "/");
  return g_build_filename(folder, name, NULL);
}

static gboolean show_message(gpointer message) {
  g_message("%s", (const char *)message);
  return G_SOURCE_REMOVE;
}

void gc_show_message_once(const char *message) {
  g_mutex_lock(&lock);
  if (!shown_messages)
    shown_messages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  gboolean is_new = g_hash_table_size(shown_messages) < MAX_MESSAGES &&
                    g_hash_table_add(shown_messages, g_strdup(message));
  g_mutex_unlock(&lock);
  if (!is_new)
    return;
  /* GIMP opens a window for a message, which must wait until GEGL has left the graph. A program
   * without a main loop only prints it. */
  if (g_main_depth() > 0)
    g_idle_add_full(G_PRIORITY_HIGH, show_message, g_strdup(message), g_free);
  else
    show_message((gpointer)message);
}

static gboolean settings_are_current(const GcSettings *other) {
  return other->backend == settings.backend && other->memory == settings.memory &&
         other->budget_mb == settings.budget_mb;
}

void gc_engines_read_settings(void) {
  g_autofree char *path = gc_user_file(GC_SETTINGS_FILE);
  g_autoptr(GError) error = NULL;
  GcSettings stored = {0};

  /* Bad settings are no reason to leave a picture unfiltered, or to try the GPU. */
  if (!gc_settings_resolve(&stored, path, &error)) {
    g_autofree char *notice = g_strdup_printf(_("gimp-cuda is using the CPU: %s"), error->message);

    gc_show_message_once(notice);
    stored = (GcSettings){.backend = GC_BACKEND_CPU};
  }
  g_mutex_lock(&lock);
  if (!settings_are_current(&stored))
    g_clear_pointer(&fallback_reason, g_free);
  settings = stored;
  g_mutex_unlock(&lock);
}

static GcEngine *new_engine(const GcSettings *with) {
#ifdef HAVE_CUDA
  g_autofree char *worker = gc_module_file(PACKAGE "-worker");
#else
  const char *worker = NULL;
#endif
  /* GIMP is the plug-in's owner too, so the two share a worker. */
  return gc_engine_new(with, worker, getpid());
}

/* This also replaces a worker that does not answer, which takes a while. */
static gpointer look_for_gpu(gpointer data) {
  g_autoptr(GcEngine) engine = data;
  g_autoptr(GcStatus) status = gc_engine_status(engine);

  g_mutex_lock(&lock);
  if (status->cuda)
    g_clear_pointer(&fallback_reason, g_free);
  g_mutex_unlock(&lock);
  return NULL;
}

/* Called with the lock held. */
static void retry_if_due(void) {
  gint64 now = g_get_monotonic_time();

  if (!fallback_reason || now < next_retry)
    return;
  next_retry = now + RETRY_US;
  g_thread_unref(g_thread_new(PACKAGE, look_for_gpu, new_engine(&settings)));
}

GcEngine *gc_engines_acquire(void) {
  GcEngine *engine = NULL;

  g_mutex_lock(&lock);
  while (idle && !engine) {
    engine = idle->data;
    idle = g_slist_delete_link(idle, idle);
    if (!settings_are_current(gc_engine_settings(engine)))
      g_clear_pointer(&engine, gc_engine_free);
  }
  if (!engine)
    engine = new_engine(&settings);
  gc_engine_set_fallback_reason(engine, fallback_reason);
  g_mutex_unlock(&lock);
  return engine;
}

void gc_engines_release(GcEngine *engine) {
  g_mutex_lock(&lock);
  idle = g_slist_prepend(idle, engine);
  g_mutex_unlock(&lock);
}

gboolean gc_engines_use_cpu(void) {
  g_mutex_lock(&lock);
  gboolean use_cpu = fallback_reason || settings.backend == GC_BACKEND_CPU;
  g_mutex_unlock(&lock);
  return use_cpu;
}

static void note_fallback(const GcEngine *engine) {
  const char *reason = gc_engine_fallback_reason(engine);
  g_autofree char *notice = g_strdup_printf(_("gimp-cuda is using the CPU: %s"), reason);

  g_mutex_lock(&lock);
  g_free(fallback_reason);
  fallback_reason = g_strdup(reason);
  g_mutex_unlock(&lock);
  if (!gc_engine_lacks_card(engine))
    gc_show_message_once(notice);
}

typedef struct {
  const GcEngine *engine;
  double fraction;
  gint64 since; /* when `fraction` was first reported */
  gboolean expired;
} Watchdog;

static gboolean keep_waiting(double fraction, gpointer data) {
  Watchdog *watchdog = data;
  gint64 now = g_get_monotonic_time();

  if (fraction != watchdog->fraction) {
    watchdog->fraction = fraction;
    watchdog->since = now;
  }
  watchdog->expired =
      !gc_engine_fallback_reason(watchdog->engine) && now - watchdog->since > STALL_US;
  return !watchdog->expired;
}

static gboolean render_or_fall_back(GcEngine *engine, GcRenderer *renderer, GcRect rect,
                                    GcSink *sink, GError **error) {
  Watchdog watchdog = {.engine = engine, .fraction = -1};
  g_autoptr(GError) cause = NULL;

  if (gc_renderer_render(renderer, rect, sink, &(GcProgress){keep_waiting, &watchdog}, &cause))
    return TRUE;
  if (!watchdog.expired) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  gc_engine_set_fallback_reason(engine, _("the GPU worker does not answer"));
  return gc_renderer_render(renderer, rect, sink, NULL, error);
}

gboolean gc_engines_render(GcRenderer *renderer, GcRect rect, GcSink *sink, GError **error) {
  GcEngine *engine = gc_engines_acquire();
  gboolean may_fall_back =
      gc_engine_settings(engine)->backend == GC_BACKEND_AUTO && !gc_engine_fallback_reason(engine);

  gc_renderer_set_engine(renderer, engine);
  gboolean done = may_fall_back ? render_or_fall_back(engine, renderer, rect, sink, error)
                                : gc_renderer_render(renderer, rect, sink, NULL, error);
  if (may_fall_back && gc_engine_fallback_reason(engine))
    note_fallback(engine);
  gc_engines_release(engine);

  g_mutex_lock(&lock);
  retry_if_due();
  g_mutex_unlock(&lock);
  return done;
}
