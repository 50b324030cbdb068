/* The index of the pictures that follow a JPEG's first, as CIPA DC-007 has it. */
#pragma once

#include "batch/codecs/codec.h"

G_BEGIN_DECLS

#define GC_MPF_PREFIX "MPF"

/* Adds the index, whose @segment lies at @at, and all that follows the first picture's @end. */
gboolean gc_mpf_read(GcDocument *document, GBytes *segment, gsize at, gsize end, GError **error);

gboolean gc_mpf_is_index(const GcBlock *block);

/* After the first picture is written, points the index at @at to the others. */
void gc_mpf_patch(GcWriter *writer, const GcPage *page, guint64 at);

G_END_DECLS
