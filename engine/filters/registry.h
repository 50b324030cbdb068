/* Every filter that this build has. */
#pragma once

#include "engine/api/step.h"

G_BEGIN_DECLS

/* The filters in menu order; the last entry is NULL. */
extern const GcFilter *const gc_filters[];

/* NULL if there is no such filter. */
const GcFilter *gc_filter_find(const char *name);

/* No recipe can name these two, so they are not in gc_filters. The histogram only measures. */
extern const GcFilter gc_histogram_filter, gc_to_srgb_filter;

/* As gc_filter_find(), but it also knows those two. */
const GcFilter *gc_filter_find_any(const char *name);

/* Every level of 8 bits is a whole step. */
#define GC_SRGB_CURVE_STEPS (4 * 255)

/* A profile of three curves and a matrix. */
typedef struct {
  float light[GC_SRGB_CURVE_STEPS + 1][3]; /* that the stored values from 0 to 1 stand for */
  float matrix[3][3];                      /* from that light to linear sRGB */
} GcSrgbConversion;

/* A recipe's last step, for RGB of 8 or 16 bits, after which its numbers are sRGB's. */
GcStep *gc_to_srgb_step_new(const GcSrgbConversion *conversion);

G_END_DECLS
