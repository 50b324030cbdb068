/* What gimp-cuda-batch prints while it works: failures, notes, a progress bar, and JSON lines. */
#pragma once

#include "batch/plan/tasks.h"

typedef struct {
  gboolean json, terminal, bar_shown;
  guint total, finished;
  guint to_do, worked; /* the same, without the tasks that needed no work */
  gint64 started, drawn;
} GcReport;

GcReport gc_report_start(const GcTaskList *list, gboolean json);
/* A task that is still pending is reported as planned. */
void gc_report_task(GcReport *report, const GcTask *task);

/* A line on standard error, above the bar. */
void gc_report_line(GcReport *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Draws the bar if standard error is a terminal. */
void gc_report_progress(GcReport *report);

/* Replaces the bar with the totals. Without a terminal, prints only after a failure. */
void gc_report_end(GcReport *report, const GcTaskList *list);
