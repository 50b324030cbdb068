#include "batch/cli/findings.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

static int problems;

void gc_finding(GcSeverity severity, const char *format, ...) {
  const char *const labels[] = {_("ok"), _("warning"), _("PROBLEM")};
  va_list args;

  va_start(args, format);
  g_autofree char *text = g_strdup_vprintf(format, args);
  va_end(args);

  /* A finding's later lines are its remedy. */
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

  for (char **line = lines; *line; line++)
    printf("%-8s %s\n", line == lines ? labels[severity] : "", *line);
  fflush(stdout);
  problems += severity == GC_PROBLEM;
}

gboolean gc_found_problems(void) {
  return problems > 0;
}
