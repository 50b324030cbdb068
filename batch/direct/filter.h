/* Hands pages of grey or RGB to the engine. */
#pragma once

#include "batch/direct/page.h"
#include "engine/render/engine.h"

G_BEGIN_DECLS

/* Extra bands stay as they are. */
gboolean gc_page_filter(GcPage *page, const GcColorSpace *space, GcEngine *engine,
                        const GcRecipe *recipe, const GcProgress *progress, GError **error);

GcHistogram *gc_page_histogram(const GcPage *page, const GcColorSpace *space, GcEngine *engine,
                               int bins, const GcProgress *progress, GError **error);

/* The most memory that a page takes on its way through a batch. */
double gc_page_peak_bytes(const GcPage *page);

G_END_DECLS
