/* Camera raw, which is only read. */
#pragma once

#include "batch/codecs/codec.h"

#include <libraw.h>

/* Gives @page the EXIF and the XMP that still hold for the developed picture. */
void gc_raw_read_metadata(GcDocument *document, const libraw_data_t *raw, GcPage *page);
