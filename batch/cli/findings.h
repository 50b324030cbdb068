/* What the doctor prints. */
#pragma once

#include <glib.h>

typedef enum { GC_GOOD, GC_WARNING, GC_PROBLEM } GcSeverity;

void gc_finding(GcSeverity severity, const char *format, ...) G_GNUC_PRINTF(2, 3);

gboolean gc_found_problems(void);
