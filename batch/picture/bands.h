/* Moves a page's samples without changing a bit of them. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* A copy of the colours and alpha, or for an @extra from 0 a grey page of that extra band. */
GcPage *gc_page_extract(const GcPage *page, int extra, GError **error);

/* Puts such a @part back, into a page of its size and type. */
void gc_page_insert(const GcPage *page, int extra, const GcPage *part);

/* Crops and scales an upright page as its geometry says, by taking the nearest pixel. */
gboolean gc_page_pick_nearest(GcPage *page, GError **error);

/* Replaces a palette's indices by their colours. */
gboolean gc_page_expand_palette(GcPage *page, GError **error);

G_END_DECLS
