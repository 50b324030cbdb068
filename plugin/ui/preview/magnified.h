/* A source at another size, by its nearest pixels: the "before" of a filter that makes a new image.
 * That takes no notice of the selection, so all of it is selected. */
#pragma once

#include "engine/base/source.h"

typedef struct {
  GcSource source; /* first, for the cast */
  GcSource *original;
} GcMagnified;

GcMagnified gc_magnified(GcSource *original, int width, int height);
