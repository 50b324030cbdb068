/* Converts a page to what the filters take, then to what the job asks for, and last to what a
 * format holds. */
#pragma once

#include "batch/codecs/codec.h"

G_BEGIN_DECLS

/* To grey or RGB, with at least 8 bits. */
gboolean gc_page_fit_filters(GcPage *page, GError **error);

/* Changes only the description. */
void gc_page_set_depth(GcPage *page, GcDepth depth);

/* The space to filter it in. FALSE if that is its own, and the engine cannot follow the curve. */
gboolean gc_page_find_space(const GcPage *page, const GcDelivery *delivery, GcColorSpace *space);

/* What a page is filtered as, and the conversion to that. It is as deep as the result will be, and
 * a curve that the engine cannot follow gives way to sRGB's, in floats. */
GcPage *gc_page_describe_work(const GcPage *page, const GcDelivery *delivery);
gboolean gc_page_fit_work(GcPage *page, const GcDelivery *delivery, GError **error);

/* @input describes the page before that. @light is whether its format will be one for light. */
gboolean gc_page_fit_delivery(GcPage *page, const GcPage *input, const GcDelivery *delivery,
                              gboolean light, GcNotes *notes, GError **error);

gboolean gc_page_fit_format(GcPage *page, const GcWriter *writer, GError **error);

G_END_DECLS
