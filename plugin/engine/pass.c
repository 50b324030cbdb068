#include "engine/pass.h"

#include "engine/error.h"
#include "engine/timing.h"

#include <glib/gi18n-lib.h>

/* The most that a source holds so as not to fetch it twice. */
#define HOLD_BYTES ((size_t)150 << 20)

static gboolean tick(GcWaiter *waiter, double fraction, GError **error) {
  GcPass *pass = (GcPass *)waiter;
  double done = pass->n_bands ? MIN((pass->bands_done + fraction) / pass->n_bands, 1) : 0;

  return !pass->progress ||
         pass->progress->report(pass->start + pass->span * done, pass->progress->data) ||
         gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
}

static void hold(GcPass *pass, int y, size_t in_use) {
  size_t room = pass->budget ? pass->budget - MIN(pass->budget, in_use) : HOLD_BYTES;

  if (pass->source->hold)
    pass->source->hold(pass->source, pass->again ? 0 : y, MIN(room, HOLD_BYTES));
}

/* Tiles can be read while the worker makes its CUDA context. */
static gboolean use_spare_time(GcWaiter *waiter) {
  GcPass *pass = (GcPass *)waiter;

  if (!pass->job || !pass->source->prefetch)
    return FALSE;
  hold(pass, 0, pass->budget / 2);
  return pass->source->prefetch(pass->source, pass->job->area);
}

void gc_pass_init(GcPass *pass) {
  *pass = (GcPass){.waiter = {tick, use_spare_time}};
}

static void read_band(GcPass *pass, const GcBand *band, size_t in_use) {
  const GcView *in = &band->in;
  GcRect rect = band->rect, area = pass->job->area, piece;
  int margin = gc_view_line(in, rect.y);
  gint64 since = g_get_monotonic_time();

  /* The band to the right starts as high as this one. The one below starts a margin above its own
   * top, and the margin shows at whichever edge of this band is away from the layer's. */
  margin = MAX(margin, in->region.h - rect.h - margin);
  hold(pass, rect.y - margin + (rect.x + rect.w < area.x + area.w ? 0 : rect.h), in_use);
  GC_FOR_EACH_PIECE (piece, in->region, in->width, in->height)
    pass->source->read(pass->source, piece, gc_view_at(in, piece.x, piece.y), in->pitch);
  if (pass->job->masked)
    pass->source->read_mask(pass->source, rect, band->out.data, band->out.pitch);
  gc_timing_add(GC_PHASE_READ, since);
}

static gboolean collect_band(GcPass *pass, GcBackend *backend, const GcBand *band, GError **error) {
  gint64 since = g_get_monotonic_time();

  if (!backend->wait(backend, error))
    return FALSE;
  gc_timing_add(GC_PHASE_WAIT, since);
  since = g_get_monotonic_time();
  if (!gc_job_measures(pass->job))
    pass->sink->write(pass->sink, band->rect, band->out.data, band->out.pitch);
  gc_timing_add(GC_PHASE_WRITE, since);
  pass->bands_done++;
  return tick(&pass->waiter, 0, error);
}

gboolean gc_pass_run(GcPass *pass, GcBackend *backend, GError **error) {
  const GcJob *job = pass->job;
  GcBand bands[GC_MAX_SLOTS] = {0};
  GcPlan plan;
  char *slots = NULL;
  gint64 since = g_get_monotonic_time();

  if (!backend->begin(backend, job, &plan, &slots, error))
    return FALSE;
  gc_timing_add(GC_PHASE_START, since);
  pass->bands_done = 0;
  pass->n_bands = gc_plan_count_bands(&plan, job->area);
  for (int i = 0; i < pass->n_bands + plan.n_slots; i++) {
    int slot = i % plan.n_slots;

    if (i >= plan.n_slots && !collect_band(pass, backend, &bands[slot], error))
      return FALSE;
    if (i >= pass->n_bands)
      continue;
    bands[slot] =
        gc_job_band(job, gc_plan_band(&plan, job->area, i), slots + (size_t)slot * plan.slot_bytes);
    read_band(pass, &bands[slot], gc_plan_bytes(&plan));
    if (!backend->submit(backend, slot, bands[slot].rect, error))
      return FALSE;
  }
  if (!gc_job_measures(job))
    return TRUE;
  since = g_get_monotonic_time();
  pass->counters = backend->take_counters(backend, error);
  gc_timing_add(GC_PHASE_WAIT, since);
  return pass->counters != NULL;
}
