/* The memory and the time that a planned file will take. */
#pragma once

#include "batch/direct/plan.h"

/* How many rows of the result a band of the page @index has, or 0 if the page is filtered whole. */
int gc_file_plan_count_streamed_rows(const GcFilePlan *plan, int index);

/* Whether bands are encoded one by one, and not first put together. */
gboolean gc_file_plan_streams_result(const GcFilePlan *plan);

/* Fails if a page needs more than @limit_mb. */
gboolean gc_file_plan_check_memory(const GcFilePlan *plan, int limit_mb, GError **error);

/* About how long one core takes for the work that a card could do instead. */
double gc_file_plan_estimate_seconds(const GcFilePlan *plan);
