/* A PNG file's chunks other than its picture. */
#pragma once

#include "batch/codecs/codec.h"

G_BEGIN_DECLS

/* Adds them to the document's page. */
gboolean gc_png_read_chunks(GcDocument *document, GError **error);

/* The blocks that @page's chunks are written from, each with an id and stored bytes. */
GcPage *gc_png_make_chunks(const GcWriter *writer, const GcPage *page);

G_END_DECLS
