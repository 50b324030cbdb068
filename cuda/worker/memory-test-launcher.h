/* Starts the check of unified memory when the worker is idle, and watches over its process. All of
 * these are for the main thread, and none waits for that process. */
#pragma once

#include "cuda/worker/card.h"

G_BEGIN_DECLS

/* It starts as all zeros. */
typedef struct {
  GPid child;      /* or 0 */
  gboolean killed; /* it is only waited for */
  gint64 started;
} GcChecker;

/* Call it every second or more often, with the time at which the worker last had work. New work
 * stops the check, which then starts afresh at the next pause. */
void gc_checker_tick(GcChecker *checker, GcCard *card, gint64 idle_since);

/* Ends a check that is under way, with no verdict. */
void gc_checker_stop(GcChecker *checker, GcCard *card);

G_END_DECLS
