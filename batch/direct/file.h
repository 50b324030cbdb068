/* Writes one result, and checks it against its plan. */
#pragma once

#include "batch/direct/plan.h"
#include "batch/server/output.h"

/* The image's draft, which has no name yet. It is -1 after a failure, or if there is no image. */
GcDraft gc_direct_draft(const GcFilePlan *plan, GError **error);
