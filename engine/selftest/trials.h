/* Small jobs that between them launch every CUDA kernel but cut-out's, which need the model, and
 * take every way through the worker's memory. The self-test compares them with the CPU, and the
 * check of unified memory compares the two modes. */
#pragma once

#include "engine/base/source.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

typedef enum {
  GC_TRIAL_KERNELS,
  GC_TRIAL_BANDS,
  GC_TRIAL_SELECTION,
  GC_TRIAL_KEPT_LAYER, /* measures, then filters the layer that the card kept */
  GC_TRIAL_CANCEL,     /* cancelled after the first band, then run again */
  GC_N_TRIAL_KINDS
} GcTrialKind;

typedef struct {
  GcTrialKind kind;
  const char *recipe; /* NULL for a histogram... */
  int bins;           /* ...of so many bins */
  GcFormat format;
  int width, height;
} GcTrial;

/* An array of GcTrial. */
GArray *gc_trials_list(void);

/* Adds @trial in each of the formats that have kernels of their own, and in one that has not. */
void gc_trials_add_each_format(GArray *trials, GcTrial trial);

/* Its recipe, with a second picture for the steps that read the selection. */
GcRecipe *gc_trial_recipe_new(const GcTrial *trial, GError **error);

/* A trial's picture, which is the same each time. Free it with g_free(). */
GcSource *gc_trial_source_new(const GcTrial *trial);

G_END_DECLS
