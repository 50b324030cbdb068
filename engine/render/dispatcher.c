#include "engine/render/dispatcher.h"

#include "engine/base/error.h"
#include "engine/base/timing.h"
#include "engine/cpu/cpu.h"
#include "engine/render/cpu-backend.h"
#include "engine/settings/verdict.h"

#include <glib/gi18n-lib.h>

/* A sticky CUDA error or a context lost to a suspend is mended by one new worker, or not at all. */
#define WORKERS_TO_TRY 2
/* What a back end may hold between calls: idle memory, traded against allocating again. */
#define KEPT_BYTES ((size_t)256 << 20)

#ifdef HAVE_UNIFIED_MEMORY
#define MEMORY_MODES "unified explicit"
#else
#define MEMORY_MODES "explicit"
#endif

static void drop_backend(GcDispatcher *self) {
  g_clear_pointer(&self->backend, gc_backend_free);
}

static void set_text(char **field, const char *text) {
  g_free(*field);
  *field = g_strdup(text);
}

void gc_dispatcher_clear(GcDispatcher *self) {
  drop_backend(self);
  g_free(self->worker_path);
  g_free(self->fallback_reason);
  g_free(self->unified_failure);
  g_free(self->unified.card);
}

void gc_dispatcher_trim(GcDispatcher *self) {
  if (self->backend && self->backend->peak_bytes > KEPT_BYTES)
    drop_backend(self);
}

void gc_dispatcher_set_fallback_reason(GcDispatcher *self, const char *reason) {
  if (!reason != !self->fallback_reason)
    drop_backend(self);
  set_text(&self->fallback_reason, reason);
  self->lacks_card = FALSE;
}

static gboolean has_code(const GError *error, GcErrorCode code) {
  return g_error_matches(error, GC_ERROR, (int)code);
}

static gboolean run_on_backend(GcDispatcher *self, GcPass *pass, GError **error) {
  if (gc_pass_run(pass, self->backend, error))
    return TRUE;
  drop_backend(self);
  return FALSE;
}

GcSettings gc_dispatcher_worker_settings(const GcDispatcher *self) {
  GcSettings settings = self->settings;

  if (self->unified_failure)
    settings.memory = GC_MEMORY_EXPLICIT;
  return settings;
}

static GcMemoryMode memory_mode(const GcDispatcher *self) {
  return gc_memory_mode_choose(gc_dispatcher_worker_settings(self).memory, &self->unified);
}

static gboolean connect_worker(GcDispatcher *self, GcPass *pass, GcStatus *status, GError **error) {
  if (self->backend && !self->backend->is_alive(self->backend))
    drop_backend(self);
  if (!self->backend) {
    gint64 since = g_get_monotonic_time();
    g_autoptr(GcLink) link =
        gc_link_open(self->worker_path, self->owner, &pass->waiter, status, error);

    gc_timing_add(GC_PHASE_START, since);
    g_clear_pointer(&self->unified.card, g_free);
    if (!link)
      return FALSE;
    self->unified =
        (GcUnified){gc_link_unified(link)->support, g_strdup(gc_link_unified(link)->card)};
    GcSettings settings = gc_dispatcher_worker_settings(self);
    self->backend = gc_remote_backend_new(g_steal_pointer(&link), &settings);
  }
  return TRUE;
}

/* With no job in @pass, this only finds out whether the worker is ready. */
static gboolean try_worker(GcDispatcher *self, GcPass *pass, GcStatus *status, GError **error) {
  if (!connect_worker(self, pass, status, error))
    return FALSE;
  if (pass->job)
    return run_on_backend(self, pass, error);
  drop_backend(self);
  return TRUE;
}

/* TRUE if the unified mode may be to blame for @cause, and so is given up. A worker that crashes or
 * hangs cannot store that verdict itself. A lack of memory is temporary, so it is not stored. */
static gboolean leave_unified_mode(GcDispatcher *self, const GError *cause) {
  if (!has_code(cause, GC_ERROR_GPU) && !has_code(cause, GC_ERROR_MEMORY))
    return FALSE;
  if (!self->unified.card || memory_mode(self) != GC_MEMORY_UNIFIED)
    return FALSE;
  self->unified_failure = g_strdup(cause->message);
  if (has_code(cause, GC_ERROR_GPU))
    gc_verdict_store(self->unified.card, GC_VERDICT_FAILED, cause->message);
  return TRUE;
}

static gboolean run_on_gpu(GcDispatcher *self, GcPass *pass, GcStatus *status, GError **error) {
  for (int failures = 0;;) {
    g_autoptr(GError) cause = NULL;

    if (try_worker(self, pass, status, &cause))
      return TRUE;
    if (!pass->stopped_by_caller && leave_unified_mode(self, cause))
      continue;
    if (pass->stopped_by_caller || !has_code(cause, GC_ERROR_GPU) || ++failures == WORKERS_TO_TRY) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return FALSE;
    }
  }
}

static gboolean wants_gpu(const GcDispatcher *self) {
  return self->settings.backend != GC_BACKEND_CPU && !self->fallback_reason;
}

static gboolean decline(const GcDispatcher *self, GError **error) {
  return gc_fail(error, GC_ERROR_DECLINED, "%s",
                 self->fallback_reason ? self->fallback_reason : _("the back end is set to cpu"));
}

/* A query is not retried: a file that broke one worker would break the next. */
gboolean gc_dispatcher_query(GcDispatcher *self, GcQuery query, GcMessage *reply, GError **error) {
  g_autoptr(GVariant) body G_GNUC_UNUSED = query.body ? g_variant_ref_sink(query.body) : NULL;
  g_autoptr(GcStatus) status = g_new0(GcStatus, 1);
  GError *cause = NULL;
  GcPass pass;

  if (!wants_gpu(self))
    return decline(self, error);
  gc_pass_init(&pass);
  if (!connect_worker(self, &pass, status, error))
    return FALSE;
  self->backend->waiter = &pass.waiter;
  if (gc_remote_query(self->backend, &query, reply, &cause))
    return TRUE;
  if (!has_code(cause, GC_ERROR_DECLINED))
    drop_backend(self);
  g_propagate_error(error, cause);
  return FALSE;
}

/* A pass that fails half way is simply run again: the source has not changed. */
gboolean gc_dispatcher_run(GcDispatcher *self, GcPass *pass, GError **error) {
  const GcSettings *settings = &self->settings;

  pass->budget = (size_t)settings->budget_mb << 20;
  if (wants_gpu(self)) {
    g_autoptr(GcStatus) status = g_new0(GcStatus, 1);
    g_autoptr(GError) cause = NULL;

    if (run_on_gpu(self, pass, status, &cause))
      return TRUE;
    gboolean over_user_budget = has_code(cause, GC_ERROR_BUDGET) && settings->budget_mb;
    if (over_user_budget || pass->stopped_by_caller || pass->job->keeps_result) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return FALSE;
    }
    if (settings->backend == GC_BACKEND_CUDA)
      return gc_fail(error, cause->code,
                     _("The back end is set to cuda, but the GPU cannot do the work: %s"),
                     cause->message);
    self->fallback_reason = g_strdup(cause->message);
    self->lacks_card = status->lacks_card;
  }
  if (pass->job->keeps_result)
    return decline(self, error);
  if (!self->backend)
    self->backend = gc_cpu_backend_new(pass->budget);
  return run_on_backend(self, pass, error);
}

GcStatus *gc_dispatcher_status(GcDispatcher *self) {
  const GcSettings *settings = &self->settings;
  GcStatus *status = g_new0(GcStatus, 1);
  g_autoptr(GError) cause = NULL;
  GcPass pass;

  gc_pass_init(&pass);
  /* The worker describes its card only on a new connection. */
  drop_backend(self);
  status->modes = g_strdup(self->worker_path ? MEMORY_MODES : "");
  status->reason = g_strdup("");
  status->advice = g_strdup("");
  if (settings->backend == GC_BACKEND_CPU) {
    set_text(&status->reason, _("the back end is set to cpu"));
  } else if (self->fallback_reason) {
    set_text(&status->reason, self->fallback_reason);
  } else if (!run_on_gpu(self, &pass, status, &cause)) {
    set_text(&status->reason, cause->message);
    if (has_code(cause, GC_ERROR_GPU) && !*status->advice)
      set_text(&status->advice, _("Check the driver with nvidia-smi, or restart the computer."));
  } else {
    status->cuda = TRUE;
    status->memory = g_strdup(gc_memory_names[memory_mode(self)]);
    status->memory_reason = self->unified_failure
                                ? gc_memory_mode_explain_failure(self->unified_failure)
                                : gc_memory_mode_explain(settings->memory, &self->unified);
    return status;
  }
  g_autofree char *device = g_strdup_printf(
      g_dngettext(GETTEXT_PACKAGE, "CPU, %d thread", "CPU, %d threads", gc_cpu_count_threads()),
      gc_cpu_count_threads());
  set_text(&status->device, device);
  set_text(&status->driver, "");
  set_text(&status->memory, "host");
  set_text(&status->memory_reason, "");
  status->total_mb = status->free_mb = 0;
  status->n_cards = 0;
  return status;
}
