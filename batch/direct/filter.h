/* Hands pages of grey or RGB to the engine. */
#pragma once

#include "batch/picture/page.h"
#include "engine/render/engine.h"

G_BEGIN_DECLS

typedef struct {
  GcSource memory;
  guint8 *copy; /* its pixels, if they are not the page's own */
} GcPageSource;

gboolean gc_page_source_init(GcPageSource *source, const GcPage *page, const GcColorSpace *space,
                             GError **error);
void gc_page_source_clear(GcPageSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcPageSource, gc_page_source_clear)

/* @source has its pixels. Extra bands stay as they are, unless the page gets another size, which
 * they do not survive. */
gboolean gc_page_filter(GcPage *page, GcSource *source, GcEngine *engine, const GcRecipe *recipe,
                        const GcProgress *progress, GError **error);

GcHistogram *gc_page_histogram(const GcPage *page, const GcColorSpace *space, GcEngine *engine,
                               GcBinning binning, const GcProgress *progress, GError **error);

/* The most memory that a page takes on its way through a batch. */
double gc_page_peak_bytes(const GcPage *page);

G_END_DECLS
