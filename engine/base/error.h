/* The project's error domain. Every message names its cause and is fit to show to a user. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GC_ERROR (gc_error_quark())

typedef enum {
  GC_ERROR_INPUT,       /* the caller's mistake: a bad recipe, value, kernel or drawable */
  GC_ERROR_BUDGET,      /* the job cannot fit the memory budget */
  GC_ERROR_MEMORY,      /* an allocation failed */
  GC_ERROR_UNAVAILABLE, /* there is no usable GPU */
  GC_ERROR_GPU,         /* the GPU or the worker failed; a new worker may succeed */
  GC_ERROR_CANCELLED,
  GC_ERROR_FAILED,
  GC_ERROR_DECLINED, /* the card leaves this picture to the CPU's codec */
} GcErrorCode;

GQuark gc_error_quark(void);

/* Sets @error and returns FALSE, for `return gc_fail(...)`. */
gboolean gc_fail(GError **error, GcErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

G_END_DECLS
