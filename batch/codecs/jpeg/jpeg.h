/* What the card's codec needs to know of JPEG files, so as to do as libjpeg would. */
#pragma once

#include "batch/codecs/codec.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* FALSE unless the document is a plain baseline file of grey or YCbCr. Its first rows are then
 * decoded into the pixels of @top. */
gboolean gc_jpeg_describe_input(const GcDocument *document, GcJpegInput *input, GcPage *top);

/* How @page would be encoded. The caller unrefs the model, which is NULL after a failure. */
GcJpegOutput gc_jpeg_describe_output(const GcWriter *writer, const GcPage *page);

/* Whether the JPEG @file has the tables, the colours and the subsampling of @model. */
gboolean gc_jpeg_is_encoded_like(GBytes *file, GBytes *model);

/* Writes the writer's `encoded`, if set, instead of the pixels. */
gboolean gc_jpeg_encode_page(GcWriter *writer, const GcPage *page, GError **error);
gboolean gc_jpeg_copy_page(GcWriter *writer, GError **error);

G_END_DECLS
