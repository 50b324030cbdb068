/* Converts 16-bit RGB between two profiles of curves and a matrix, several times faster than lcms2
 * at the same accuracy. */
#pragma once

#include "batch/picture/page.h"
#include "icc/profiles.h"

G_BEGIN_DECLS

typedef struct GcShaper GcShaper;

/* NULL for other profiles, and for those whose black needs compensation. */
GcShaper *gc_shaper_new(GcProfile *from, GcProfile *to);

/* Converts row @y. Both pages are unsigned and have the same bands; @to has 8 or 16 bits. */
void gc_shaper_convert(const GcShaper *shaper, const GcPage *from, const GcPage *to, int y);

G_END_DECLS
