/* Measured data: counts, heights or fluxes. They have no tone curve, their zero is the number 0,
 * and their range is what they happen to span. */
#pragma once

#include "batch/picture/page.h"
#include "batch/server/notes.h"

G_BEGIN_DECLS

/* For a page whose format does not say what its numbers are. */
gboolean gc_page_looks_measured(const GcPage *page);

/* The range of the samples that hold data. It starts as GC_EMPTY_SPREAD. */
typedef struct {
  double low, high;
  guint64 count, n_outside; /* of 0..1 */
} GcSpread;

#define GC_EMPTY_SPREAD ((GcSpread){INFINITY, -INFINITY, 0, 0})

void gc_spread_add(GcSpread *spread, const GcPage *page);

/* Whether the page's numbers may fall outside the unsigned integers of @result. */
gboolean gc_page_needs_spread(const GcPage *page, const GcPage *result);

/* Puts the page's numbers on the scale of 0 to 1: as they are where 16 bits hold them, and else
 * from the lowest to the highest, with a note. @is_toned says that a step has chosen black and
 * white. */
gboolean gc_page_fit_spread(GcPage *page, const GcSpread *spread, gboolean is_toned, GcNotes *notes,
                            GError **error);

/* Makes floats of signed integers, on the scale that unsigned ones of their depth have. */
gboolean gc_page_signed_to_float(GcPage *page, GError **error);

/* A byte for each pixel, which is set where its colours hold no data. NULL if the page has no
 * no-data value and no NaN. */
guint8 *gc_page_find_holes(const GcPage *page);

/* Marks the pixels of a filtered page that lie over @holes, which are those of its input, @width
 * wide. No other pixel keeps the no-data value. */
void gc_page_restore_holes(const GcPage *page, const guint8 *holes, int width);

/* Undoes the scale that a page's integers got when they became floats. */
gboolean gc_page_restore_counts(GcPage *page, GError **error);

/* Before a change of depth: which samples have the no-data value. NULL if the page has none. */
guint8 *gc_page_mark_no_data(const GcPage *page);
/* After the change: moves every other sample that has been rounded to that value by one level. */
void gc_page_keep_data_apart(const GcPage *page, const guint8 *marks);

G_END_DECLS
