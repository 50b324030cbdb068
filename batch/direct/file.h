/* Converts one planned file, and delivers its outputs. */
#pragma once

#include "batch/direct/plan.h"

/* If GIMP is to save the result, only a spool and the histogram's draft are written. */
gboolean gc_direct_convert(const GcFilePlan *plan, GError **error);
