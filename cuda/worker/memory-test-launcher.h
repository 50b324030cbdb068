/* Starts the memory test when the worker is idle, and watches its process. These functions are
 * for the main thread, and never block. */
#pragma once

#include "cuda/worker/card.h"

/* It starts as all zeros. */
typedef struct {
  GPid child;      /* or 0 */
  gboolean killed; /* the child has only to be reaped */
  gint64 started;
} GcTestLauncher;

/* Call this at least once a second. The test starts @delay microseconds after the last work, at
 * @idle_since. New work stops the test until the next pause. */
void gc_memory_test_tick(GcTestLauncher *launcher, GcCard *card, gint64 idle_since, gint64 delay);

/* Ends a running test, with no verdict. */
void gc_memory_test_stop(GcTestLauncher *launcher, GcCard *card);
