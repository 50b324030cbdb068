/* A page of grey or RGB, without extra bands, as the engine's source. This is where the engine
 * learns what the numbers are. */
#pragma once

#include "batch/picture/page.h"
#include "engine/base/source.h"
#include "icc/recurve.h"

G_BEGIN_DECLS

typedef struct {
  GcSource *source; /* for the engine: `memory`, or that with other curves */
  GcSource memory;
  GcRecurved *recurved;
  /* Floats with straight alpha, which is 0 where there is no data. NULL if the page's own will do.
   */
  GcPage *floats;
  guint8 *holes;
} GcPageSource;

/* @recipe and @stack may be NULL. */
gboolean gc_page_source_init(GcPageSource *source, const GcPage *page, const GcRecipe *recipe,
                             GcStack *stack, GError **error);
void gc_page_source_clear(GcPageSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcPageSource, gc_page_source_clear)

/* Gives @page the engine's @result, which is in the format of the source's memory. */
gboolean gc_page_source_take(const GcPageSource *source, GcPage *page, GcPage *result,
                             GError **error);

/* The format of its own samples. FALSE if the engine only comes near its tone curve. */
gboolean gc_page_format(const GcPage *page, GcFormat *format);

/* The most memory that each of its pixels takes on the way through a batch. */
double gc_page_peak_bytes(const GcPage *page);

G_END_DECLS
