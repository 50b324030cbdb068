/* The histogram's last values, which are kept in the GIMP profile. */
#pragma once

#include "plot/plot.h"

typedef struct {
  int bins; /* a power of two */
  GcPlot plot;
  char *path; /* of the last export, or NULL */
} GcHistogramState;

/* Whatever is missing or damaged gets its default. */
GcHistogramState *gc_histogram_state_load(void);

/* A failure is only reported, since no work depends on it. */
void gc_histogram_state_save(const GcHistogramState *state);

void gc_histogram_state_free(GcHistogramState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcHistogramState, gc_histogram_state_free)
