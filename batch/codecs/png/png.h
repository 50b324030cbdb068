/* What the PNG codec's files share. libpng does the pixels of one picture at a time. */
#pragma once

#include "batch/codecs/codec.h"

G_BEGIN_DECLS

#define GC_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

enum { GC_PNG_SIGNATURE_BYTES = 8, GC_PNG_FRAMING_BYTES = 12, GC_PNG_HEADER_BYTES = 13 };

typedef struct {
  char name[5];
  const guint8 *data; /* after its length and its name */
  size_t length;
} GcPngChunk;

/* Lists the GcPngChunks up to IEND, and sets *@end after it. NULL if the file is cut short. */
GArray *gc_png_list_chunks(const guint8 *file, size_t size, size_t *end);
gboolean gc_png_chunk_is(const GcPngChunk *chunk, const char *names);

/* Appends a chunk, with a @number before its data unless that is negative. */
void gc_png_append_chunk(GByteArray *file, const char *name, gint64 number, const void *data,
                         size_t length);

/* chunks.c: converts between metadata chunks and blocks. */
void gc_png_read_chunks(GcPage *page, const GArray *chunks);
void gc_png_append_metadata(GByteArray *file, const GcPage *page);
void gc_png_follow(GcPage *page, const GcEdit *edit);

/* pixels.c. Decodes into @page's pixels, or reads only the header if they are NULL. */
gboolean gc_png_read(const guint8 *file, size_t size, GcPage *page, GError **error);
/* Encodes @rect of @page as a whole file, without metadata. */
GBytes *gc_png_write(const GcPage *page, GcRect rect, GError **error);

/* frames.c: animated PNG. */
typedef struct GcPngFrames GcPngFrames;

/* Makes the document's page the first frame, and adds the others. NULL for a still, or on error. */
GcPngFrames *gc_png_frames_open(GcDocument *document, const GArray *chunks, GError **error);
gboolean gc_png_frames_decode(GcPngFrames *frames, GcPage *page, GError **error);
void gc_png_frames_free(GcPngFrames *frames);

void gc_png_append_frame_control(GByteArray *file, gint64 number, GcRect rect, int delay_ms);

G_END_DECLS
