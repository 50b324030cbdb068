/* What is known of the unified memory mode on one card, with one driver and one build. It is kept
 * in the user's cache folder, where the worker, its check and the engines all find it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GC_VERDICT_NONE,
  GC_VERDICT_UNFINISHED, /* the check is running, or the computer stopped during it */
  GC_VERDICT_PASSED,
  GC_VERDICT_DIFFERS,
  GC_VERDICT_SLOWER,
  GC_VERDICT_TIMED_OUT,
  GC_VERDICT_FAILED, /* in the check, or in a job */
  GC_N_VERDICTS
} GcVerdict;

/* @card is any text that names the card, the driver and the build. @detail, which may be NULL, gets
 * what was stored with the verdict, or "". A file that cannot be read is no verdict. */
GcVerdict gc_verdict_load(const char *card, char **detail);

/* GC_VERDICT_NONE deletes the verdict. FALSE if the cache cannot be written. */
gboolean gc_verdict_store(const char *card, GcVerdict verdict, const char *detail);

G_END_DECLS
