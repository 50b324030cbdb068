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

static int bottom_of(GcRect rect) {
  return rect.y + rect.h;
}

static gboolean wraps(const GcView *view) {
  return view->region.x + view->region.w > view->width || bottom_of(view->region) > view->height;
}

/* Whether @next's input continues @band's downwards, and overlaps it. */
static gboolean continues(const GcBand *band, const GcBand *next) {
  GcRect a = band->in.region, b = next->in.region;

  return !wraps(&band->in) && !wraps(&next->in) && a.x == b.x && a.w == b.w && b.y >= a.y &&
         b.y < bottom_of(a) && bottom_of(b) >= bottom_of(a) && next->rect.y > band->rect.y;
}

/* Reads on to the end of a row of tiles, into @next, and copies it the rows that both need. */
static void read_ahead(GcPass *pass, const GcView *in, const GcView *next, int top) {
  int x = in->region.x, split = bottom_of(in->region), shared = next->region.y;
  int end = MIN(gc_div_up(split, GC_TILE) * GC_TILE, bottom_of(next->region));

  if (top < end)
    pass->source->read_split(pass->source, (GcRect){x, top, in->region.w, end - top},
                             gc_view_at(in, x, top), in->pitch, split, gc_view_at(next, x, split));
  memcpy(next->data, gc_view_at(in, x, shared), (size_t)(split - shared) * in->pitch);
  pass->filled_until = end;
}

/* @next is NULL, or continues the band and has a free slot. */
static void read_band(GcPass *pass, const GcBand *band, const GcBand *next, size_t in_use) {
  const GcView *in = &band->in;
  GcRect rect = band->rect, area = pass->job->area, left = in->region, piece;
  int margin = gc_view_line(in, rect.y);
  gint64 since = g_get_monotonic_time();

  if (pass->filled_until >= 0)
    left = (GcRect){left.x, pass->filled_until, left.w, bottom_of(left) - pass->filled_until};
  pass->filled_until = -1;
  /* The band to the right starts as high as this one. The one below starts a margin above its own
   * top, and the margin shows at whichever edge of this band is away from the layer's. */
  margin = MAX(margin, in->region.h - rect.h - margin);
  if (next) {
    hold(pass, gc_div_up(bottom_of(left), GC_TILE) * GC_TILE, in_use);
    read_ahead(pass, in, &next->in, left.y);
  } else {
    hold(pass, rect.y - margin + (rect.x + rect.w < area.x + area.w ? 0 : rect.h), in_use);
    GC_FOR_EACH_PIECE (piece, left, in->width, in->height)
      pass->source->read(pass->source, piece, gc_view_at(in, piece.x, piece.y), in->pitch);
  }
  if (pass->job->masked)
    pass->source->read_mask(pass->source, rect, band->out.data, band->out.pitch);
  gc_timing_add(GC_PHASE_READ, since);
}

static GcBand nth_band(const GcPass *pass, const GcPlan *plan, char *slots, int i) {
  return gc_job_band(pass->job, gc_plan_band(plan, pass->job->area, i),
                     slots + (size_t)(i % plan->n_slots) * plan->slot_bytes);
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
  GcPlan plan;
  char *slots = NULL;
  gint64 since = g_get_monotonic_time();

  if (!backend->begin(backend, job, &plan, &slots, error))
    return FALSE;
  gc_timing_add(GC_PHASE_START, since);
  pass->bands_done = 0;
  pass->n_bands = gc_plan_count_bands(&plan, job->area);
  pass->filled_until = -1;
  for (int i = 0; pass->bands_done < pass->n_bands;) {
    GcBand band = nth_band(pass, &plan, slots, MIN(i, pass->n_bands - 1));
    GcBand next = nth_band(pass, &plan, slots, MIN(i + 1, pass->n_bands - 1));
    gboolean ahead =
        pass->source->read_split && plan.n_slots == GC_MAX_SLOTS && continues(&band, &next);

    if (i == pass->n_bands || i + ahead - pass->bands_done >= plan.n_slots) {
      band = nth_band(pass, &plan, slots, pass->bands_done);
      if (!collect_band(pass, backend, &band, error))
        return FALSE;
      continue;
    }
    read_band(pass, &band, ahead ? &next : NULL, gc_plan_bytes(&plan));
    if (!backend->submit(backend, i++ % plan.n_slots, band.rect, error))
      return FALSE;
  }
  if (!gc_job_measures(job))
    return TRUE;
  since = g_get_monotonic_time();
  pass->counters = backend->take_counters(backend, error);
  gc_timing_add(GC_PHASE_WAIT, since);
  return pass->counters != NULL;
}
