/* What the card's codec needs to know of JPEG files, so as to do as libjpeg would. */
#pragma once

#include "batch/codecs/codec.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* FALSE unless the document is a plain baseline file of grey or YCbCr. @type is for its samples. */
gboolean gc_jpeg_describe_input(const GcDocument *document, GcType type, GcJpegInput *input);

/* How such a picture would be encoded. FALSE if the card cannot do that. */
gboolean gc_jpeg_describe_output(const GcWriter *writer, int width, int height, int channels,
                                 GcJpegOutput *output);

/* Writes the writer's `encoded`, if set, instead of the pixels. */
gboolean gc_jpeg_encode_page(GcWriter *writer, const GcPage *page, GError **error);
gboolean gc_jpeg_copy_page(GcWriter *writer, GError **error);

G_END_DECLS
