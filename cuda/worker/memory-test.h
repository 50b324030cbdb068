/* The test of unified memory runs the trials in both modes, compares them bit for bit, and
 * times them. It has a process of its own, so that a crash or a hang costs no job. */
#pragma once

#include <glib.h>

/* The first argument of a worker that is to run the test. The second names the card. */
#define GC_MEMORY_TEST_OPTION "--check-memory"

/* Stores the verdict for @card. Where even the explicit mode cannot run, that is GC_VERDICT_NONE.
 * TRUE if it passed. Otherwise the card may be in any state, and the process should just end. */
gboolean gc_memory_test_run(const char *card);
