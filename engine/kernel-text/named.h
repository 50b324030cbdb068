/* The kernels that have names, as in `kernel=sharpen`. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  const char *name;
  const char *label; /* marked with N_() */
  const char *text;
} GcNamedKernel;

/* The last entry's name is NULL. */
extern const GcNamedKernel gc_named_kernels[];

G_END_DECLS
