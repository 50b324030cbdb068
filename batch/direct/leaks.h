/* Searches a result for old pictures and GPS positions, independently of their removers. */
#pragma once

#include "batch/direct/plan.h"

gboolean gc_check_for_leaks(const GcFilePlan *plan, const GcDocument *result, GError **error);
