/* What all of the worker's jobs share. Only the job whose turn it is may change it. */
#pragma once

#include "cuda/worker/pool.h"
#include "cuda/worker/turns.h"

typedef struct {
  GcTurns turns;
  GcDevice device;
  GcUnified unified;
  gint wants_test; /* atomic: a job has left the memory mode to the worker */
  GcPool pool;
  int n_rendering; /* jobs that have been planned or begun an area, and not reached its last band */
  gint64 worked_at; /* when one of them last had work on the card */
  /* Counts the JPEG files that are being decoded or encoded, which happens out of turn. */
  struct {
    GMutex lock;
    GCond changed;
    int count;
  } files;
} GcCard;

/* As gc_device_open(). @build distinguishes this worker's file from any other. */
gboolean gc_card_open(GcCard *card, const char *build, GcNoGpu *why, GError **error);
