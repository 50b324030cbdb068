/* Searches a result for what should be gone, by other means than those that removed it. */
#pragma once

#include "batch/direct/plan.h"

G_BEGIN_DECLS

gboolean gc_check_for_leaks(const GcFilePlan *plan, const GcDocument *result, GError **error);

G_END_DECLS
