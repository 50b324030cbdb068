/* One trip over the pixels: feeds a job's bands to a back end and collects the results. */
#pragma once

#include "engine/base/source.h"
#include "engine/render/backend.h"

G_BEGIN_DECLS

typedef struct {
  GcWaiter waiter;
  const GcJob *job; /* NULL in a pass that only serves as a waiter */
  GcSource *source;
  GcSink *sink;  /* unused by a job that measures, or keeps its result */
  size_t budget; /* the user's, or 0 */

  const GcProgress *progress; /* may be NULL */
  double start, span;         /* this pass's share of the progress */
  int bands_done, n_bands;
  gboolean holds_all; /* another pass will ask the source for the same pixels */
  int filled_until;   /* the next band's input is already in its slot above this row; or -1 */

  /* The source, the sink or a cancel ended the pass, so no other back end would do better. */
  gboolean stopped_by_caller;
  GBytes *counters; /* a measuring job's result, for the caller to take */
} GcPass;

/* The caller fills in the fields from `job` to `span` after this. */
void gc_pass_init(GcPass *pass);

/* If @backend is still ready from a pass of the same batch, nothing is planned again. */
gboolean gc_pass_run(GcPass *pass, GcBackend *backend, GError **error);

G_END_DECLS
