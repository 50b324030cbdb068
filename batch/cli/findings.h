/* What the doctor prints. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum { GC_GOOD, GC_WARNING, GC_PROBLEM } GcSeverity;

void gc_finding(GcSeverity severity, const char *format, ...) G_GNUC_PRINTF(2, 3);

gboolean gc_found_problems(void);

G_END_DECLS
