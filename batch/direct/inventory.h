/* Reads a result back, and compares it with the plan. */
#pragma once

#include "batch/direct/plan.h"

/* Notes each difference. A lost picture is an error, and so is an old picture or a GPS position
 * that should have been removed. */
gboolean gc_inventory_check(const GcFilePlan *plan, const char *result, GError **error);
