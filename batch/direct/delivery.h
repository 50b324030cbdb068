/* Makes every output of one file: each of its sizes, at the best quality that fits its limit. */
#pragma once

#include "batch/direct/plan.h"

/* The plan for the request's first output, which is the costliest. @recipe may be NULL. */
gboolean gc_delivery_plan(GcFilePlan *plan, GcFileRequest *request, GcDocument *source,
                          const GcRecipe *recipe, GError **error);

/* @first is from gc_delivery_plan(), with the same @recipe. */
gboolean gc_deliver(GcFilePlan *first, const GcRecipe *recipe, GError **error);
