/* A JPEG file's segments other than its picture, and what follows the picture. */
#pragma once

#include "batch/codecs/codec.h"

G_BEGIN_DECLS

/* Adds them to the document's page. *@end becomes the offset after the picture. */
gboolean gc_jpeg_read_segments(GcDocument *document, size_t *end, GError **error);

/* Writes the start of the file, up to libjpeg's tables. *@index_at becomes the offset of the index
 * of further pictures, or 0. */
gboolean gc_jpeg_write_segments(GcWriter *writer, const GcPage *page, guint64 *index_at,
                                GError **error);

/* Goes on with the picture of another JPEG @file, without that one's own segments. */
void gc_jpeg_write_picture(GcWriter *writer, GBytes *file);

/* Once the picture is written, makes that index point to those that will follow it. */
void gc_jpeg_correct_index(GcWriter *writer, const GcPage *page, guint64 index_at);

G_END_DECLS
