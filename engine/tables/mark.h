/* A watermark: a picture from a file, or text that is drawn as one. Its asset has four bytes for
 * each pixel: perceptual red, green and blue, and a straight alpha. */
#pragma once

#include "engine/api/filter.h"

extern const GcReader gc_mark_reader, gc_lettering_reader;
