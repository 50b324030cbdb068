/* Moves a page's samples without changing a bit of them. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* A grey page of the extra band @extra, or for -1 a copy of the colours and alpha. */
GcPage *gc_page_extract(const GcPage *page, int extra, GError **error);

/* Puts extracted @bands back, into a page of their size and type. */
void gc_page_insert(const GcPage *page, int extra, const GcPage *bands);

/* Crops and scales an upright page as its geometry says, by taking the nearest pixel. */
gboolean gc_page_pick_nearest(GcPage *page, GError **error);

/* Replaces a palette's indices by their colours. */
gboolean gc_page_expand_palette(GcPage *page, GError **error);

G_END_DECLS
