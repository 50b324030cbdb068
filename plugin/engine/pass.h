/* One trip over the pixels: feeds a job's bands to a back end and collects the results. */
#pragma once

#include "engine/backend.h"
#include "engine/source.h"

G_BEGIN_DECLS

typedef struct {
  GcWaiter waiter;
  const GcJob *job;
  GcSource *source;
  GcSink *sink;   /* unused by a measuring job */
  size_t budget;  /* the user's, or 0 */
  gboolean again; /* another pass will read the same pixels */

  const GcProgress *progress; /* may be NULL */
  double start, span;         /* this pass's share of it */
  int bands_done, n_bands;
  int filled_until; /* the next band's input is already in its slot above this row; or -1 */

  GBytes *counters; /* a measuring job's result, for the caller to take */
} GcPass;

/* The caller fills in the fields from `job` to `span` after this. A pass without a job can still
 * serve as a waiter. */
void gc_pass_init(GcPass *pass);

gboolean gc_pass_run(GcPass *pass, GcBackend *backend, GError **error);

G_END_DECLS
