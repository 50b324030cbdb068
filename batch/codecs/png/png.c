#include "batch/codecs/png/png.h"

#include <libdeflate.h>

/* How much of the file is read between two calls of gc_document_release(). */
enum { RESIDENT_BYTES = 16 << 20 };

typedef struct {
  GArray *chunks;
  GcPngFrames *frames; /* NULL for a still */
  GcPngReader *reader; /* of a still; NULL until it is decoded */
  int next_row;
} Decoder;

/* Lists the GcPngChunks up to IEND, and sets *@end after it. NULL if the file is cut short. */
static GArray *list_chunks(GcDocument *document, size_t *end) {
  g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(GcPngChunk));
  const guint8 *file = document->data;
  GcPngChunk chunk = {0};

  for (*end = GC_PNG_SIGNATURE_BYTES; !g_str_equal(chunk.name, "IEND");) {
    const size_t at = *end;

    if (!gc_document_holds(document, at, GC_PNG_FRAMING_BYTES) ||
        !gc_document_holds(document, at + GC_PNG_FRAMING_BYTES, gc_unpack(file + at, 4, TRUE)))
      return NULL;
    chunk = (GcPngChunk){.data = file + at + 8, .length = gc_unpack(file + at, 4, TRUE)};
    memcpy(chunk.name, file + at + 4, 4);
    g_array_append_val(chunks, chunk);
    *end += GC_PNG_FRAMING_BYTES + chunk.length;
    if (g_str_equal(chunk.name, "IDAT") && (!document->pixels_at || document->pixels_end == at)) {
      document->pixels_at = document->pixels_at ? document->pixels_at : at;
      document->pixels_end = *end;
    }
    if (at / RESIDENT_BYTES != *end / RESIDENT_BYTES)
      gc_document_release(document);
  }
  return g_steal_pointer(&chunks);
}

gboolean gc_png_chunk_is(const GcPngChunk *chunk, const char *names) {
  return strspn(chunk->name, G_CSET_A_2_Z G_CSET_a_2_z) == 4 && strstr(names, chunk->name);
}

void gc_png_append_chunk(GByteArray *file, const char *name, gint64 number, const void *data,
                         size_t length) {
  const guint start = file->len + 4, numbered = number < 0 ? 0 : 4;
  guint8 word[4];

  gc_pack(word, sizeof word, TRUE, length + numbered);
  g_byte_array_append(file, word, sizeof word);
  g_byte_array_append(file, (const guint8 *)name, 4);
  gc_pack(word, sizeof word, TRUE, (guint64)number);
  g_byte_array_append(file, word, numbered);
  g_byte_array_append(file, data, (guint)length);
  gc_pack(word, sizeof word, TRUE, libdeflate_crc32(0, file->data + start, file->len - start));
  g_byte_array_append(file, word, sizeof word);
}

static gboolean recognise(const GcDocument *document) {
  return gc_bytes_start_with(document->bytes, GC_PNG_SIGNATURE, GC_PNG_SIGNATURE_BYTES);
}

static void decoder_free(gpointer data) {
  Decoder *decoder = data;

  g_clear_pointer(&decoder->frames, gc_png_frames_free);
  g_clear_pointer(&decoder->reader, gc_png_reader_free);
  g_clear_pointer(&decoder->chunks, g_array_unref);
  g_free(decoder);
}

static gboolean open_png(GcDocument *document, GError **error) {
  Decoder *decoder = document->state = g_new0(Decoder, 1);
  GcPage *page = gc_document_add_page(document);
  g_autoptr(GcPngReader) reader = gc_png_reader_new(document->data, document->size);
  g_autoptr(GError) cause = NULL;
  size_t end = 0;

  document->free_state = decoder_free;
  decoder->chunks = list_chunks(document, &end);
  if (!decoder->chunks)
    return gc_fail_cut_short(error);
  if (!gc_png_reader_describe(reader, page, error))
    return FALSE;
  decoder->frames = gc_png_frames_open(document, decoder->chunks, &cause);
  if (cause) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  for (guint i = 0; decoder->frames && i < document->pages->len; i++)
    gc_document_page(document, (int)i)->part_height = 0;
  gc_png_read_chunks(page, decoder->chunks);
  gc_document_add_trailer(document, end);
  document->copyable = TRUE;
  return TRUE;
}

/* The rows above @y can only be decoded and dropped. */
static gboolean decode_part(GcDocument *document, GcPage *part, int x G_GNUC_UNUSED, int y,
                            GError **error) {
  Decoder *decoder = document->state;
  GcPage dropped = *part;

  if (!decoder->reader)
    decoder->reader = gc_png_reader_new(document->data, document->size);
  for (; decoder->next_row < y; decoder->next_row += dropped.height) {
    dropped.height = MIN(part->height, y - decoder->next_row);
    if (!gc_png_reader_read(decoder->reader, &dropped, error))
      return FALSE;
    gc_document_release(document);
  }
  decoder->next_row += part->height;
  return gc_png_reader_read(decoder->reader, part, error);
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  const Decoder *decoder = document->state;

  return decoder->frames ? gc_png_frames_decode(decoder->frames, page, error)
                         : decode_part(document, page, 0, 0, error);
}

static gboolean copy(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  gc_png_copy_chunks(writer, ((const Decoder *)writer->source->state)->chunks);
  return TRUE;
}

const GcCodec gc_png_codec = {.recognise = recognise,
                              .open = open_png,
                              .decode = decode,
                              .decode_part = decode_part,
                              .encode = gc_png_encode,
                              .encode_rows = gc_png_encode_rows,
                              .finish = gc_png_finish,
                              .copy = copy,
                              .follow = gc_png_follow};
