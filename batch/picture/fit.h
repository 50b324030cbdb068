/* Converts a page to what the filters take, then to what the user asks for, and last to what a
 * format holds. */
#pragma once

#include "batch/picture/page.h"
#include "batch/plan/formats.h"
#include "batch/plan/output-options.h"

G_BEGIN_DECLS

/* To grey or RGB, with at least 8 bits. */
gboolean gc_page_fit_filters(GcPage *page, GError **error);

/* Changes only the description. */
void gc_page_set_depth(GcPage *page, GcDepth depth);

/* The kind and the depth of the samples that will be written. @format is NULL if unchanged. */
GcPage gc_page_describe_result(const GcPage *page, GcDepth depth, const GcFileFormat *format);

/* Before the recipe, a page becomes as deep as was asked for, and loses a sign that its @result
 * will lack. */
gboolean gc_page_fit_work(GcPage *page, GcDepth depth, const GcPage *result, GError **error);

/* @light is whether the result's format holds linear light. */
gboolean gc_page_fit_output(GcPage *page, GcDepth depth, gboolean srgb, gboolean light,
                            GError **error);

/* For a page whose numbers have become sRGB's. */
void gc_page_declare_srgb(GcPage *page);

/* For a @format other than the page's own. */
gboolean gc_page_fit_format(GcPage *page, const GcFileFormat *format, GError **error);

G_END_DECLS
