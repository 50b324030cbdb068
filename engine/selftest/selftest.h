/* Checks the GPU against the CPU back end, in each memory mode that may run. */
#pragma once

#include "engine/render/renderer.h"

G_BEGIN_DECLS

/* Called with a line for each check and mode. Returning FALSE stops the test. */
typedef gboolean (*GcSelftestReport)(const char *line, double fraction, gpointer data);

/* Runs each filter's example, the histogram, and then the trials of engine/selftest/trials.h. TRUE
 * if all agree. It fails with GC_ERROR_UNAVAILABLE if there is no GPU. It makes engines of its own,
 * so it may run on any thread. */
gboolean gc_selftest(const char *worker_path, GPid owner, GcSelftestReport report, gpointer data,
                     GError **error);

/* Runs the trials alone, which are far less work. */
gboolean gc_selftest_trials(const char *worker_path, GPid owner, GcSelftestReport report,
                            gpointer data, GError **error);

G_END_DECLS
