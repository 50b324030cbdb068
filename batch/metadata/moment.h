/* When a picture was taken. */
#pragma once

#include "batch/picture/page.h"
#include "batch/plan/pattern.h"

/* From its EXIF, or else its XMP. The time of its last change does not count. */
GcMoment gc_page_taken(const GcPage *page);
