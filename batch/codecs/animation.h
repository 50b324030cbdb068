/* What the codecs of animations share. Their pages are whole frames. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* The rectangle round all pixels in which two frames of one size and type differ. It is the first
 * pixel if none does, since a frame cannot be empty. */
GcRect gc_frames_differ(const GcPage *a, const GcPage *b);

/* A copy with its pixels. */
GcPage *gc_frame_copy(const GcPage *frame);

G_END_DECLS
