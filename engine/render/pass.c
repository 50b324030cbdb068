#include "engine/render/pass.h"

#include "engine/base/error.h"
#include "engine/base/timing.h"

#include <glib/gi18n-lib.h>

/* The most that a source holds: memory, traded against fetching tiles twice. */
#define HOLD_BYTES ((size_t)150 << 20)

static gboolean tick(GcWaiter *waiter, double fraction, GError **error) {
  GcPass *pass = (GcPass *)waiter;
  double done = pass->n_bands ? MIN((pass->bands_done + fraction) / pass->n_bands, 1) : 0;

  if (!pass->progress ||
      pass->progress->report(pass->start + pass->span * done, pass->progress->data))
    return TRUE;
  pass->stopped_by_caller = TRUE;
  return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
}

static void hold_rows(GcPass *pass, int y, size_t in_use) {
  size_t available = pass->budget ? pass->budget - MIN(pass->budget, in_use) : HOLD_BYTES;

  if (pass->source->hold)
    pass->source->hold(pass->source, pass->holds_all ? 0 : y, MIN(available, HOLD_BYTES));
}

/* Tiles can be read while the worker makes its CUDA context. */
static gboolean use_spare_time(GcWaiter *waiter) {
  GcPass *pass = (GcPass *)waiter;

  if (!pass->job || !pass->source->prefetch)
    return FALSE;
  hold_rows(pass, 0, pass->budget / 2);
  return pass->source->prefetch(pass->source,
                                gc_region_bounds(gc_job_needs(pass->job, pass->job->area),
                                                 pass->source->width, pass->source->height));
}

void gc_pass_init(GcPass *pass) {
  *pass = (GcPass){.waiter = {tick, use_spare_time}};
}

/* Reads on to the end of a row of tiles, into @next. */
static gboolean read_ahead(GcPass *pass, const GcView *in, const GcView *next, int top,
                           GError **error) {
  int x = in->region.x, split = gc_rect_bottom(in->region);
  int end = MIN(gc_div_up(split, GC_TILE) * GC_TILE, gc_rect_bottom(next->region));

  pass->filled_until = end;
  if (top >= end)
    return TRUE;
  return pass->source->read_split(pass->source, (GcRect){x, top, in->region.w, end - top},
                                  gc_view_at(in, x, top), in->pitch, split,
                                  gc_view_at(next, x, split), error);
}

/* The first row of the source that the bands after @band will read. */
static int first_row_read_again(const GcPass *pass, const GcBand *band) {
  GcRect rect = band->rect, area = pass->job->area;

  if (!gc_chain_keeps_geometry(pass->job->chain, pass->job->end))
    return band->in.region.y;
  /* The band to the right starts as high as this one. The one below starts a margin above its own
   * top, and the margin shows at whichever edge of this band is away from the layer's. */
  int above = gc_view_line(&band->in, rect.y), below = band->in.region.h - rect.h - above;
  return rect.y - MAX(above, below) + (rect.x + rect.w < area.x + area.w ? 0 : rect.h);
}

/* @next is NULL, or continues the band and has a free slot. */
static gboolean read_input(GcPass *pass, const GcBand *band, const GcBand *next, size_t in_use,
                           GError **error) {
  const GcView *in = &band->in;
  GcRect left = in->region, piece;

  if (pass->filled_until >= 0)
    left = (GcRect){left.x, pass->filled_until, left.w, gc_rect_bottom(left) - pass->filled_until};
  pass->filled_until = -1;
  if (next) {
    hold_rows(pass, gc_div_up(gc_rect_bottom(left), GC_TILE) * GC_TILE, in_use);
    return read_ahead(pass, in, &next->in, left.y, error);
  }
  hold_rows(pass, first_row_read_again(pass, band), in_use);
  GC_FOR_EACH_PIECE (piece, left, in->width, in->height)
    if (!pass->source->read(pass->source, piece, gc_view_at(in, piece.x, piece.y), in->pitch,
                            error))
      return FALSE;
  return TRUE;
}

/* The first @shared rows of @next's input, if there are any, are @band's last. */
static gboolean fill_slot(GcPass *pass, const GcBackend *backend, const GcBand *band,
                          const GcBand *next, int shared, GError **error) {
  const GcPlan *plan = &backend->plan;
  const GcView *in = &band->in;

  if (plan->input != GC_INPUT_ON_CARD &&
      !read_input(pass, band, shared ? next : NULL, gc_plan_bytes(plan), error))
    return FALSE;
  if (shared && !backend->shares_rows)
    memcpy(next->in.data, in->data + (size_t)(in->region.h - shared) * in->pitch,
           (size_t)shared * in->pitch);
  if (pass->job->masked)
    return pass->source->read_mask(pass->source, band->rect, band->out.data, band->out.pitch,
                                   error);
  return TRUE;
}

static GcBand nth_band(const GcPass *pass, const GcBackend *backend, int index) {
  return gc_plan_lay_out_band(&backend->plan, pass->job, pass->job->area, index, backend->slots);
}

static gboolean collect_band(GcPass *pass, GcBackend *backend, GError **error) {
  GcBand band = nth_band(pass, backend, pass->bands_done);
  gint64 since = g_get_monotonic_time();

  if (!backend->wait(backend, error))
    return FALSE;
  gc_timing_add(GC_PHASE_WAIT, since);
  since = g_get_monotonic_time();
  if (!gc_job_measures(pass->job) && !pass->job->keeps_result && !backend->packed.in.data &&
      !pass->sink->write(pass->sink, band.rect, band.out.data, band.out.pitch, error)) {
    pass->stopped_by_caller = TRUE;
    return FALSE;
  }
  gc_timing_add(GC_PHASE_WRITE, since);
  pass->bands_done++;
  return tick(&pass->waiter, 0, error);
}

static gboolean submit_band(GcPass *pass, GcBackend *backend, int index, GError **error) {
  const GcPlan *plan = &backend->plan;
  GcBand band = nth_band(pass, backend, index);
  GcBand next = nth_band(pass, backend, MIN(index + 1, pass->n_bands - 1));
  gboolean reads_ahead =
      pass->source->read_split && plan->n_slots == GC_MAX_SLOTS && plan->input != GC_INPUT_ON_CARD;
  int shared = reads_ahead ? gc_band_shared_rows(&band, &next) : 0;
  int last_to_fill = shared ? index + 1 : index;

  if (!gc_plan_check_band(plan, &band, error) || !gc_plan_check_band(plan, &next, error))
    return FALSE;
  while (last_to_fill - pass->bands_done >= plan->n_slots)
    if (!collect_band(pass, backend, error))
      return FALSE;

  gint64 since = g_get_monotonic_time();
  if (!backend->packed.in.data && !fill_slot(pass, backend, &band, &next, shared, error)) {
    pass->stopped_by_caller = TRUE;
    return FALSE;
  }
  gc_timing_add(GC_PHASE_READ, since);
  return backend->submit(backend, pass->job->area, index, error);
}

/* Includes the layer if the card keeps it. */
static size_t count_bytes(const GcBackend *backend) {
  const GcChain *chain = backend->job.chain;
  size_t layer = (size_t)chain->width * (size_t)chain->height * gc_pixel_bytes(&chain->format);

  return gc_plan_bytes(&backend->plan) + (backend->plan.input == GC_INPUT_SENT ? 0 : layer);
}

/* A plan only grows, so that rectangles of many shapes soon need no other. */
static gboolean make_ready(GcBackend *backend, const GcPass *pass, GError **error) {
  const GcJob *job = pass->job;
  GcRect planned = backend->job.area;
  gboolean same_job = !gc_job_measures(job) && backend->chain_id == job->chain->id &&
                      backend->job.end == job->end &&
                      backend->job.keeps_result == job->keeps_result;

  if (same_job && job->area.w <= planned.w && job->area.h <= planned.h)
    return TRUE;
  backend->job = *job;
  backend->job.band_pixels = pass->source->band_pixels;
  backend->chain_id = job->chain->id;
  if (same_job)
    backend->job.area = (GcRect){0, 0, MAX(planned.w, job->area.w), MAX(planned.h, job->area.h)};
  if (!backend->begin(backend, error))
    return FALSE;
  backend->peak_bytes = MAX(backend->peak_bytes, count_bytes(backend));
  return TRUE;
}

static GcView packed_view(const void *data, const GcFormat *format, GcRect region, GcRect bounds) {
  return (GcView){
      (char *)data, (size_t)region.w * gc_pixel_bytes(format), region, bounds.w, bounds.h, *format};
}

/* Views of the source's and the sink's own memory, or all zeros if bands must be copied. */
static GcBand find_packed(const GcPass *pass) {
  const GcJob *job = pass->job;
  const GcFormat *format = &job->chain->format;
  const GcRect all = gc_chain_bounds(job->chain, 0);
  GcBand band = {0};

  if (!pass->source->packed || (gc_job_measures(job) ? job->masked : !pass->sink->packed))
    return band;
  band.in = packed_view(pass->source->packed, format, pass->source->area, all);
  if (!gc_job_measures(job))
    band.out = packed_view(pass->sink->packed, &job->chain->result, pass->sink->area,
                           gc_chain_bounds(job->chain, job->end));
  return band;
}

gboolean gc_pass_run(GcPass *pass, GcBackend *backend, GError **error) {
  const GcJob *job = pass->job;
  gint64 since = g_get_monotonic_time();

  backend->waiter = &pass->waiter;
  if (!make_ready(backend, pass, error))
    return FALSE;
  gc_timing_add(GC_PHASE_START, since);
  if (backend->on_host)
    backend->packed = find_packed(pass);
  pass->bands_done = 0;
  pass->n_bands = gc_plan_count_bands(&backend->plan, job->area);
  pass->filled_until = -1;
  pass->holds_all = job->generation && gc_job_measures(job) && backend->plan.input == GC_INPUT_SENT;

  for (int i = 0; i < pass->n_bands; i++)
    if (!submit_band(pass, backend, i, error))
      return FALSE;
  while (pass->bands_done < pass->n_bands)
    if (!collect_band(pass, backend, error))
      return FALSE;
  if (!gc_job_measures(job))
    return TRUE;

  since = g_get_monotonic_time();
  pass->counters = backend->take_counters(backend, error);
  gc_timing_add(GC_PHASE_WAIT, since);
  return pass->counters != NULL;
}
