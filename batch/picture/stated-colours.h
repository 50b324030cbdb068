/* What colours a page's numbers stand for. Many files say so without an ICC profile: PNG in chunks,
 * HEIF in code points, OpenEXR and Radiance by their primaries, and cameras in EXIF. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* The ids of such blocks of the kind GC_BLOCK_COLOUR. The first four are PNG's chunks. */
enum {
  GC_ID_CODE_POINTS = 0x63494350, /* the primaries and the curve, as H.273 numbers them */
  GC_ID_CHROMATICITIES = 0x6348524d,
  GC_ID_GAMMA = 0x67414d41,
  GC_ID_SRGB = 0x73524742,
  GC_ID_EXR_PRIMARIES = 1,
  GC_ID_RADIANCE_PRIMARIES,
};

/* The page's profile, or one that is made from what the file states. NULL for sRGB. */
GBytes *gc_page_stated_profile(const GcPage *page);

/* Whether it has the PQ or HLG curve, which no profile of ours describes. */
gboolean gc_page_is_hdr(const GcPage *page);

G_END_DECLS
