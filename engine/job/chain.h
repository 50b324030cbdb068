/* A chain is a recipe made ready for one layer. A job is one pass of a chain over an area. */
#pragma once

#include "engine/api/run.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

typedef struct {
  guint64 id; /* unique in this process */
  GcRecipe *recipe;
  GcFormat format, result;
  int width, height; /* of the source */
  GcStage *stages;
  int n_stages;
} GcChain;

/* The steps must have passed gc_step_check(). */
GcChain *gc_chain_new(const GcRecipe *recipe, const GcFormat *format, int width, int height);
void gc_chain_free(GcChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcChain, gc_chain_free)

/* Fails if a step refuses the picture. Such a chain must not be run. */
gboolean gc_chain_check(const GcChain *chain, GError **error);

/* The whole of what the stages before @index make: the source for 0, the result for n_stages. */
GcRect gc_chain_bounds(const GcChain *chain, int index);

/* Whether the stages before @index move no pixel. */
gboolean gc_chain_keeps_geometry(const GcChain *chain, int index);

/* The margins of the stages before @index, added up. */
void gc_chain_margins(const GcChain *chain, int index, int *x, int *y);

/* Hands a stage the counters of its measuring pass. */
void gc_chain_conclude(GcChain *chain, int index, GBytes *counters);

/* Hands the first @n stages the counters that those of @like have, where they fit. */
void gc_chain_copy_counters(GcChain *chain, const GcChain *like, int n);

typedef struct {
  const GcChain *chain;
  /* Stages before `end` are applied. If `end` < n_stages, that stage then measures their result. */
  int end;
  GcRect area;     /* of that result */
  gboolean masked; /* a measuring pass that is weighted by the selection */
  /* The source's generation if the card should keep the pixels for later jobs; else 0. */
  guint64 generation;
  int band_pixels;       /* the source's */
  gboolean largest;      /* for the planner: each band stands for the largest of its size */
  gboolean keeps_result; /* on the card, to be encoded there; no band comes back */
  gboolean resident;     /* for the planner: the source is on the card too, so no slots */
} GcJob;

/* The stage that the job measures for, or NULL if it makes pixels. */
static inline const GcStage *gc_job_measures(const GcJob *job) {
  return job->end < job->chain->n_stages ? &job->chain->stages[job->end] : NULL;
}

/* Whether no pixel of the job need leave the card, if its source is there. */
static inline gboolean gc_job_can_be_resident(const GcJob *job) {
  return gc_job_measures(job) ? !job->masked : job->keeps_result;
}

/* The region of the source that @rect of the job's area needs. */
GcRect gc_job_needs(const GcJob *job, GcRect rect);

/* Where one band's pixels lie. A slot holds the input, and then the result or the mask. */
typedef struct {
  GcRect rect;
  GcView in, out;
} GcBand;

GcBand gc_job_band(const GcJob *job, GcRect rect, void *slot);

/* How many of the first input rows of @next are the last input rows of @band. */
int gc_band_shared_rows(const GcBand *band, const GcBand *next);

/* Runs the job on one band. Errors are left in @run. */
void gc_job_run(const GcJob *job, GcRun *run, const GcBand *band, uint64_t *counters);

G_END_DECLS
