/* Decodes a planned page, and converts it for the filters. */
#pragma once

#include "batch/direct/plan.h"

/* The page @index of the plan as it is before the recipe, upright and without its pixels. */
GcPage *gc_describe_page(const GcFilePlan *plan, int index);

/* That page with its pixels. A decoder goes through its pages only once, so a further pass has a
 * @document of its own. @divisor is as for gc_document_decode_reduced(). */
GcPage *gc_load_page(const GcFilePlan *plan, GcDocument *document, int index, int divisor,
                     GError **error);

/* The same for @rect of a page that is streamed: see GcCodec.decode_part. Its first @n_blank rows
 * are not decoded. */
GcPage *gc_load_part(const GcFilePlan *plan, int index, GcRect rect, int n_blank, GError **error);

/* What such parts make up, without pixels. */
GcPage *gc_describe_loaded(const GcFilePlan *plan, int index, GError **error);

GcDocument *gc_reopen_source(const GcFilePlan *plan, GError **error);
