/* What colours a page's numbers stand for. Many files say so without an ICC profile: PNG in chunks,
 * HEIF in code points, OpenEXR and Radiance by their primaries, and cameras in EXIF. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* The ids of such blocks of the kind GC_BLOCK_COLOUR. The first four are PNG's chunks. */
enum {
  GC_ID_CODE_POINTS = 0x63494350, /* H.273's primaries, curve, matrix and full range */
  GC_ID_CHROMATICITIES = 0x6348524d,
  GC_ID_GAMMA = 0x67414d41,
  GC_ID_SRGB = 0x73524742,
  GC_ID_EXR_PRIMARIES = 1,
  GC_ID_RADIANCE_PRIMARIES,
  GC_ID_ADOBE_RGB_MARK, /* a hint that stands for a camera's mark in EXIF */
};

/* Adds code points that a header has, unless they say sRGB or nothing. */
void gc_page_add_code_points(GcPage *page, int primaries, int curve);

/* Whether the file says anything of its colours, if only that they are sRGB or linear. */
gboolean gc_page_states_colours(const GcPage *page);

/* The page's profile, or one that is made from what the file states. NULL for sRGB's primaries,
 * with its curve or in a format for light. */
GBytes *gc_page_stated_profile(const GcPage *page);

/* Replaces all colour statements by gc_page_stated_profile(), for a result that could not hold
 * them or would make them false. */
void gc_page_state_by_profile(GcPage *page);

/* Whether the page has the PQ or HLG curve. */
gboolean gc_page_is_hdr(const GcPage *page);

G_END_DECLS
