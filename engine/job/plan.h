/* Cuts a job into bands that fit a memory budget. A plan for one area serves any other that is no
 * wider and no taller. */
#pragma once

#include "engine/job/chain.h"

G_BEGIN_DECLS

/* One band is filled while another is worked on and a third is emptied. */
#define GC_MAX_SLOTS 3

typedef enum {
  GC_INPUT_SENT,    /* the slots */
  GC_INPUT_KEPT,    /* the slots, and the card keeps them for the jobs that follow */
  GC_INPUT_ON_CARD, /* the card has kept them, so the slots need only the mask */
} GcInput;

typedef struct {
  int band_w, band_h; /* multiples of GC_TILE */
  int n_slots;
  size_t slot_bytes; /* 0 for a resident job */
  size_t arena_bytes, counter_bytes;
  GcInput input;
  gboolean in_place; /* the work is done in the slots themselves, so each needs all of its rows */
} GcPlan;

static inline size_t gc_plan_bytes(const GcPlan *plan) {
  return (size_t)plan->n_slots * plan->slot_bytes + plan->arena_bytes + plan->counter_bytes;
}

/* Whether no pixel of @job passes through the ring, which then need not have its size. */
static inline gboolean gc_plan_skips_ring(const GcPlan *plan, const GcJob *job) {
  return plan->input == GC_INPUT_ON_CARD && gc_job_can_be_resident(job) &&
         (!plan->in_place || plan->slot_bytes == 0);
}

/* @run is the back end's, and is used for dry runs. With @arena_on_host, its scratch memory counts
 * as host memory, which is kept small where that costs little. If even the smallest bands do not
 * fit @budget, the error says how much they need. */
gboolean gc_plan_job(const GcJob *job, GcRun *run, gboolean arena_on_host, size_t budget,
                     GcPlan *plan, GError **error);

int gc_plan_count_bands(const GcPlan *plan, GcRect area);

/* Bands are numbered in reading order. */
GcRect gc_plan_band(const GcPlan *plan, GcRect area, int index);

/* Band @index of @job, in its slot among @slots. With NULL @slots, only its geometry. */
GcBand gc_plan_lay_out_band(const GcPlan *plan, const GcJob *job, GcRect area, int index,
                            char *slots);

/* Fails if @band is larger than a slot, as it can be if a filter's `needs` breaks its rule. */
gboolean gc_plan_check_band(const GcPlan *plan, const GcBand *band, GError **error);

G_END_DECLS
