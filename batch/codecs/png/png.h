/* What the PNG codec's files share. */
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

gboolean gc_png_chunk_is(const GcPngChunk *chunk, const char *names);

/* Appends a chunk, with a @number before its data unless that is negative. */
void gc_png_append_chunk(GByteArray *file, const char *name, gint64 number, const void *data,
                         size_t length);

/* chunks.c: converts between metadata chunks and blocks. */
void gc_png_read_chunks(GcPage *page, const GArray *chunks);
void gc_png_append_metadata(GByteArray *file, const GcPage *page);
void gc_png_follow(GcPage *page, const GcEdit *edit);

/* reader.c. A reader either describes its file, or decodes its rows from the top, in one call or
 * more. An interlaced file needs all of its rows in one. */
typedef struct GcPngReader GcPngReader;

GcPngReader *gc_png_reader_new(const guint8 *file, size_t size);
gboolean gc_png_reader_describe(GcPngReader *reader, GcPage *page, GError **error);
gboolean gc_png_reader_read(GcPngReader *reader, const GcPage *rows, GError **error);
void gc_png_reader_free(GcPngReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcPngReader, gc_png_reader_free)

/* compress.c. A compressor takes a page's rows in turn, and passes on their data as it comes. */
typedef struct GcPngCompressor GcPngCompressor;
typedef void (*GcPngDataFunc)(const guint8 *bytes, size_t size, gpointer data);

typedef struct {
  int width, height, bits, bands;
  gboolean indexed;
} GcPngHeader;

GcPngCompressor *gc_png_compressor_new(const GcPngHeader *header);
void gc_png_compress_row(GcPngCompressor *compressor, const guint8 *pixels, GcPngDataFunc put,
                         gpointer data);
void gc_png_compressor_free(GcPngCompressor *compressor);

/* literals.c. Deflates @data into @blocks, which end on a whole byte. Returns their size. */
size_t gc_deflate_literals(const guint8 *data, size_t size, gboolean is_last, guint8 *blocks);

static inline size_t gc_deflate_literals_bound(size_t size) {
  return 2 * size + 200;
}

/* encode.c: see GcCodec. */
gboolean gc_png_encode(GcWriter *writer, const GcPage *page, GError **error);
gboolean gc_png_encode_rows(GcWriter *writer, const GcPage *rows, int top, int height,
                            GError **error);
gboolean gc_png_finish(GcWriter *writer, GError **error);
void gc_png_copy_chunks(GcWriter *writer, const GArray *chunks);

/* frames.c: animated PNG. */
typedef struct GcPngFrames GcPngFrames;

/* Makes the document's page the first frame, and adds the others. NULL for a still, or on error. */
GcPngFrames *gc_png_frames_open(GcDocument *document, const GArray *chunks, GError **error);
gboolean gc_png_frames_decode(GcPngFrames *frames, GcPage *page, GError **error);
void gc_png_frames_free(GcPngFrames *frames);

void gc_png_append_frame_control(GByteArray *file, gint64 number, GcRect rect, int delay_ms);

G_END_DECLS
