/* A JPEG file's segments other than its picture, and what follows the picture. */
#pragma once

#include "batch/codecs/codec.h"

G_BEGIN_DECLS

enum {
  GC_JPEG_SOI = 0xd8,
  GC_JPEG_EOI = 0xd9,
  GC_JPEG_APP0 = 0xe0,
  GC_JPEG_APP1 = 0xe1,
  GC_JPEG_APP2 = 0xe2,
  GC_JPEG_APP13 = 0xed,
  GC_JPEG_APP14 = 0xee,
  GC_JPEG_APP15 = 0xef,
  GC_JPEG_COM = 0xfe,
  GC_JFIF_BYTES = 14,
  /* Each piece of extended XMP has a digest, the whole length and its own offset. */
  GC_XMP_DIGEST_BYTES = 32,
  GC_XMP_PART_HEADER = GC_XMP_DIGEST_BYTES + 8,
};

/* Each starts a segment, with its final zero. */
#define GC_JFIF_PREFIX "JFIF"
#define GC_XMP_PREFIX "http://ns.adobe.com/xap/1.0/"
#define GC_XMP_PART_PREFIX "http://ns.adobe.com/xmp/extension/"
#define GC_ICC_PREFIX "ICC_PROFILE"
#define GC_PHOTOSHOP_PREFIX "Photoshop 3.0"
#define GC_SEGMENT_IS(segment, prefix) gc_bytes_start_with(segment, prefix, sizeof(prefix))

typedef struct {
  int marker;
  size_t at, length; /* of what follows its marker and its length */
} GcJpegSegment;

typedef struct {
  GArray *segments; /* the application segments and the comments */
  size_t scan;      /* where the compressed pixels start */
  size_t end;       /* of the picture, after its end marker; 0 if it has none */
} GcJpegOutline;

gboolean gc_jpeg_outline(GcDocument *document, GcJpegOutline *outline, GError **error);

/* Adds the segments, and whatever follows the outline's end, to the document's page. */
gboolean gc_jpeg_read_segments(GcDocument *document, const GcJpegOutline *outline, GError **error);

/* Writes the start of the file, up to libjpeg's tables. Returns the offset of the index of further
 * pictures, or 0. Readers take a file with a JFIF segment for YCbCr or grey. */
guint64 gc_jpeg_write_segments(GcWriter *writer, const GcPage *page, gboolean may_add_jfif);

/* Appends the source's picture, without its metadata. */
void gc_jpeg_copy_picture(GcWriter *writer, const GcJpegOutline *outline, gboolean adds_end);

G_END_DECLS
