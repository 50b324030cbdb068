/* What the codecs of animations share. Their pages are whole frames. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* Bounds the pixels in which two frames of one size and type differ. Equal frames give the first
 * pixel, since a frame cannot be empty. */
GcRect gc_frames_changed_rect(const GcPage *a, const GcPage *b);

/* Unlike gc_page_copy(), copies the pixels too. */
GcPage *gc_frame_copy(const GcPage *frame);

G_END_DECLS
