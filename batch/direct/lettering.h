/* Draws a watermark's text. */
#pragma once

#include "batch/picture/page.h"

/* White letters with a soft shadow, in grey and alpha of 8 bits. */
GcPage *gc_lettering_new(const char *text, GError **error);
