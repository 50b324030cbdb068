/* Converts 16-bit RGB between two profiles of curves and a matrix, several times faster than lcms2
 * at the same accuracy. */
#pragma once

#include "batch/picture/page.h"
#include "icc/profiles.h"

G_BEGIN_DECLS

typedef struct GcShaper GcShaper;

/* NULL for other profiles, and for those whose black needs compensation. It holds until the
 * thread's next call, which reuses it for the same profiles. */
const GcShaper *gc_shaper_find(GBytes *from, GBytes *to);

/* A step that converts @page to sRGB inside the engine, and so on the card. NULL likewise, and
 * unless the page is RGB of 8 or 16 bits. */
GcStep *gc_shaper_step_new(const GcPage *page);

/* Converts row @y. Both pages are unsigned and have the same bands; @to has 8 or 16 bits. */
void gc_shaper_convert(const GcShaper *shaper, const GcPage *from, const GcPage *to, int y);

G_END_DECLS
