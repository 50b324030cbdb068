#include "engine/job/plan.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

/* Small bands stay in the processor's cache between the copy from GIMP and the copy to the card. */
#define BAND_PIXELS (768 * 1024)
#define MAX_BAND_SIDE 32768
/* With the tiles that the source holds, this keeps a job under 400 MB of host memory. */
#define HOST_BYTES ((size_t)180 << 20)
/* A resident job has no copies to overlap, so its bands are as large as this much scratch allows.
 * The limit on their pixels keeps a launch short for the kernels that are not sliced. */
#define RESIDENT_ARENA_BYTES ((size_t)128 << 20)
#define RESIDENT_BAND_PIXELS ((gint64)32 << 20)

static int whole_tiles(int n) {
  return gc_div_up(n, GC_TILE) * GC_TILE;
}

/* The grid of bands starts at the tile that holds the area's corner. */
static GcRect tiles_of(GcRect area) {
  int x = area.x - area.x % GC_TILE, y = area.y - area.y % GC_TILE;

  return (GcRect){x, y, whole_tiles(area.x + area.w - x), whole_tiles(area.y + area.h - y)};
}

/* Along an axis where the area fits one band it is not cut, even if it straddles tiles. */
static GcRect grid_of(const GcPlan *plan, GcRect area) {
  GcRect grid = tiles_of(area);

  if (area.w <= plan->band_w) {
    grid.x = area.x;
    grid.w = area.w;
  }
  if (area.h <= plan->band_h) {
    grid.y = area.y;
    grid.h = area.h;
  }
  return grid;
}

int gc_plan_count_bands(const GcPlan *plan, GcRect area) {
  GcRect grid = grid_of(plan, area);

  return gc_div_up(grid.w, plan->band_w) * gc_div_up(grid.h, plan->band_h);
}

GcRect gc_plan_band(const GcPlan *plan, GcRect area, int index) {
  GcRect grid = grid_of(plan, area);
  int columns = gc_div_up(grid.w, plan->band_w);
  GcRect band = {grid.x + index % columns * plan->band_w, grid.y + index / columns * plan->band_h,
                 plan->band_w, plan->band_h};

  return gc_rect_intersect(band, area);
}

GcBand gc_plan_lay_out_band(const GcPlan *plan, const GcJob *job, GcRect area, int index,
                            char *slots) {
  return gc_job_band(job, gc_plan_band(plan, area, index),
                     slots ? slots + (size_t)(index % plan->n_slots) * plan->slot_bytes : NULL);
}

gboolean gc_plan_check_band(const GcPlan *plan, const GcBand *band, GError **error) {
  if (plan->slot_bytes && gc_view_bytes(&band->in) + gc_view_bytes(&band->out) > plan->slot_bytes)
    return gc_fail(error, GC_ERROR_FAILED, "A filter needs more of its input than in its dry run");
  return TRUE;
}

/* Sets the plan's sizes by a dry run of a full band in the layer's middle, which needs the most. */
static void compute_sizes(const GcJob *job, GcRun *run, int max_slots, GcPlan *plan) {
  const GcStage *measured = gc_job_measures(job);
  GcRect rect = gc_rect_centred(MIN(plan->band_w, job->area.w), MIN(plan->band_h, job->area.h),
                                gc_chain_bounds(job->chain, job->end));
  GcJob largest = *job;

  largest.largest = TRUE;
  GcBand band = gc_job_band(&largest, rect, NULL);
  gc_run_init(run, run->ops, NULL, 0);
  gc_job_run(&largest, run, &band, NULL);
  plan->slot_bytes = job->resident ? 0 : gc_view_bytes(&band.in) + gc_view_bytes(&band.out);
  plan->arena_bytes = run->peak + run->cached + GC_ARENA_ALIGN;
  plan->counter_bytes = measured ? measured->n_counters * sizeof(uint64_t) : 0;
  plan->n_slots = MIN(max_slots, gc_plan_count_bands(plan, job->area));
  gc_run_clear(run);
}

static gboolean shrink(int *side, int least) {
  int smaller = MAX(*side * 3 / 4 / GC_TILE * GC_TILE, MAX(least, GC_TILE));

  if (smaller >= *side)
    return FALSE;
  *side = smaller;
  return TRUE;
}

/* The height shrinks first, because a band of full width reads each tile once. */
static gboolean shrink_cheaply(GcPlan *plan, int margin_x, int margin_y) {
  if (shrink(&plan->band_h, whole_tiles(2 * margin_y)))
    return TRUE;
  return shrink(&plan->band_w, whole_tiles(MAX(2 * margin_x, 1024)));
}

static gboolean shrink_at_any_cost(GcPlan *plan, int *max_slots) {
  if (*max_slots > 1) {
    --*max_slots;
    return TRUE;
  }
  return shrink(plan->band_w > plan->band_h ? &plan->band_w : &plan->band_h, GC_TILE);
}

/* How many pixels of the source go into one of the job's area, without the margins. */
static double count_inputs_a_pixel(const GcJob *job) {
  double count = 1;

  for (int i = 0; i < job->end; i++) {
    const GcStage *stage = &job->chain->stages[i];

    if (!stage->idle && stage->step->filter->needs)
      count *= stage->windows[0].length / stage->out_width * stage->windows[1].length /
               stage->out_height;
  }
  return count;
}

static int count_band_pixels(const GcJob *job, gboolean on_card) {
  int pixels = MAX(job->band_pixels, BAND_PIXELS);

  for (int i = 0; on_card && i < job->end; i++)
    if (!job->chain->stages[i].idle)
      pixels = MAX(pixels, job->chain->stages[i].band_pixels);
  /* A slot holds the band's input too, and a large ring is slow to pin. */
  return on_card ? (int)(pixels / MAX(count_inputs_a_pixel(job), 1)) : pixels;
}

static void enlarge_bands(const GcJob *job, GcRun *run, size_t budget, GcPlan *plan) {
  for (int n = 1; whole_tiles(gc_div_up(job->area.h, n)) > plan->band_h; n *= 2) {
    GcPlan larger = *plan;

    larger.band_h = whole_tiles(gc_div_up(job->area.h, n));
    compute_sizes(job, run, GC_MAX_SLOTS, &larger);
    if (gc_plan_bytes(&larger) <= MIN(budget, RESIDENT_ARENA_BYTES) &&
        (gint64)larger.band_w * larger.band_h <= RESIDENT_BAND_PIXELS)
      *plan = larger;
  }
}

gboolean gc_plan_job(const GcJob *job, GcRun *run, gboolean arena_on_host, size_t budget,
                     GcPlan *plan, GError **error) {
  GcRect grid = tiles_of((GcRect){0, 0, job->area.w, job->area.h});
  int margin_x = 0, margin_y = 0;
  int band_pixels = count_band_pixels(job, !arena_on_host);

  gc_chain_margins(job->chain, job->end, &margin_x, &margin_y);
  margin_x = MIN(margin_x, MAX_BAND_SIDE / 4);
  margin_y = MIN(margin_y, MAX_BAND_SIDE / 4);
  *plan = (GcPlan){.band_w = MIN(grid.w, MAX_BAND_SIDE)};
  plan->band_h = whole_tiles(MAX(band_pixels / plan->band_w / GC_TILE * GC_TILE, 4 * margin_y));
  for (int i = 0; i < job->end; i++)
    if (!job->chain->stages[i].idle)
      plan->band_h = MAX(plan->band_h, job->chain->stages[i].band_rows);
  plan->band_h = CLAMP(plan->band_h, GC_TILE, grid.h);

  int max_slots = GC_MAX_SLOTS;
  for (;;) {
    compute_sizes(job, run, max_slots, plan);
    size_t bytes = gc_plan_bytes(plan);
    size_t host_bytes = arena_on_host ? bytes : bytes - plan->arena_bytes;

    if ((bytes > budget || host_bytes > HOST_BYTES) && shrink_cheaply(plan, margin_x, margin_y))
      continue;
    if (bytes <= budget)
      break;
    if (!shrink_at_any_cost(plan, &max_slots))
      return gc_fail(
          error, GC_ERROR_BUDGET,
          _("This recipe needs %lu MB of working memory, and the budget is %lu MB. Raise "
            "GIMP_CUDA_MEMORY_MB, or use a smaller radius or fewer steps."),
          (unsigned long)((bytes >> 20) + 1), (unsigned long)(budget >> 20));
  }
  if (job->resident)
    enlarge_bands(job, run, budget, plan);
  return TRUE;
}
