/* Decodes a planned page, and converts it for the filters. */
#pragma once

#include "batch/direct/plan.h"

/* The page @index of the plan as it is before the recipe, upright and without its pixels. */
GcPage *gc_describe_page(const GcFilePlan *plan, int index);

/* That page with its pixels. A decoder goes through its pages only once, so a further pass has a
 * @document of its own. @divisor is as for gc_document_decode_reduced(). */
GcPage *gc_load_page(const GcFilePlan *plan, GcDocument *document, int index, int divisor,
                     GError **error);

GcDocument *gc_reopen_source(const GcFilePlan *plan, GError **error);
