/* Detects which written form of a kernel starts at a position. forms.h describes the forms. */
#pragma once

#include "engine/kernel-text/scan.h"

#define GC_OPENERS "[({"
#define GC_IDENTIFIER GC_LETTERS GC_DIGITS "_."
#define GC_VIPS_SEPARATORS GC_BLANKS ",;\""

/* Where the bracket is in `[`, `np.array([` or `new float[] {`; NULL if @at is none of these. */
const char *gc_kernel_find_opener(const char *at);

gboolean gc_kernel_is_brackets(const char *at);
gboolean gc_kernel_is_object(const char *at);
gboolean gc_kernel_is_magick(const char *at);
gboolean gc_kernel_is_vips(const char *at);
gboolean gc_kernel_is_blocks(const char *at);
