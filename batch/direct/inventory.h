/* Compares what a result should hold with what it does. */
#pragma once

#include "batch/direct/plan.h"

G_BEGIN_DECLS

/* Takes the inventory of the file @result, and notes each way in which it differs from the plan. A
 * lost picture is an error, and so is an old picture or a place that was to go. */
gboolean gc_inventory_check(const GcFilePlan *plan, const char *result, GError **error);

G_END_DECLS
