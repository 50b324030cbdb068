/* What the direct route does with one planned file, until its outputs are in place. */
#pragma once

#include "batch/direct/plan.h"

G_BEGIN_DECLS

/* For a result that GIMP is to save, it leaves a spool and the histogram's draft. */
gboolean gc_direct_convert(const GcFilePlan *plan, GError **error);

G_END_DECLS
