/* What all of the worker's jobs share. What changes is for the one whose turn it is. */
#pragma once

#include "cuda/worker/pool.h"
#include "cuda/worker/turns.h"

G_BEGIN_DECLS

typedef struct {
  GcTurns turns;
  GcDevice device;
  GcUnified unified;
  gint wants_check; /* atomic: a job has left the memory mode to the worker */
  GcPool pool;
  int n_rendering; /* jobs that have been planned or begun an area, and not reached its last band */
  gint64 worked_at; /* when one of them last had work on the card */
} GcCard;

/* As gc_device_open(). @build tells this worker's file from any other. */
gboolean gc_card_open(GcCard *card, const char *build, GcNoGpu *why, GError **error);

G_END_DECLS
