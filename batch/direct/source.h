/* A page of grey or RGB, without extra bands, as the engine's source. */
#pragma once

#include "batch/picture/page.h"
#include "engine/base/source.h"
#include "icc/recurve.h"

typedef struct {
  GcSource *source; /* for the engine: `memory`, or `recurved` */
  GcSource memory;
  GcRecurved *recurved;
  /* A copy in floats with straight alpha, 0 where there is no data. NULL if not needed. */
  GcPage *floats;
  guint8 *holes;
} GcPageSource;

/* @recipe and @stack may be NULL. */
gboolean gc_page_source_init(GcPageSource *source, const GcPage *page, const GcRecipe *recipe,
                             GcStack *stack, GError **error);
void gc_page_source_clear(GcPageSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcPageSource, gc_page_source_clear)

/* Gives @page the engine's @result, which has the samples of the source's memory. Alpha that the
 * page lacks stands for holes, unless it @keeps_alpha. */
gboolean gc_page_source_take(const GcPageSource *source, GcPage *page, GcPage *result,
                             gboolean keeps_alpha, GError **error);

/* The format of the page's samples. FALSE if the engine only approximates the tone curve. */
gboolean gc_page_format(const GcPage *page, GcFormat *format);

/* Whether a source can be made of the page before its pixels are there. */
gboolean gc_page_is_source_by_rows(const GcPage *page);

/* The most memory that a pixel of @page takes during a task. */
double gc_page_peak_bytes(const GcPage *page);
