/* Where a call's time went. GIMP_CUDA_TIMING=1 prints it on standard error. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GC_PHASE_START, /* reaching the worker, planning and allocating */
  GC_PHASE_READ,
  GC_PHASE_WAIT, /* for the back end's work that reading and writing did not hide */
  GC_PHASE_WRITE,
  GC_PHASE_MERGE,
  GC_N_PHASES
} GcPhase;

/* Adds the time from @since, a g_get_monotonic_time(), until now. */
void gc_timing_add(GcPhase phase, gint64 since);

/* Prints a line for a call that began at @since, if GIMP_CUDA_TIMING is set. */
void gc_timing_print(const char *name, gint64 since);

G_END_DECLS
