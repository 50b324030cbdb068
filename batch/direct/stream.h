/* Takes a page through the recipe in bands, so that it is never in memory as a whole, and only the
 * part that the result needs is decoded. The pixels are those of a page that is filtered whole. */
#pragma once

#include "batch/direct/result.h"

/* For a page for which gc_file_plan_count_streamed_rows() is not 0. */
gboolean gc_stream_page(GcResults *results, int index, GError **error);
