/* Converts a page between depths and colour spaces. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* Gives @page the pixels and the description of @to, whose profile it converts to. Where @to lacks
 * alpha the picture is laid on white, and where it lacks colour its luminance is taken. */
gboolean gc_page_convert(GcPage *page, const GcPage *to, GError **error);

G_END_DECLS
