#include "batch/codecs/png/png.h"

#include "batch/codecs/animation.h"

#include <zlib.h>

/* The chunks that hold the pixels or say how to read them. */
#define PICTURE_CHUNKS "IHDR PLTE tRNS hIST IDAT acTL fcTL fdAT IEND"

typedef struct {
  GArray *chunks;
  GcPngFrames *frames; /* NULL for a still */
} Decoder;

typedef struct {
  GcPage *last;  /* the frame before */
  gint64 number; /* of the next chunk of the animation */
} Encoder;

GArray *gc_png_list_chunks(const guint8 *file, size_t size, size_t *end) {
  g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(GcPngChunk));
  GcPngChunk chunk = {0};

  for (*end = GC_PNG_SIGNATURE_BYTES; !g_str_equal(chunk.name, "IEND");
       *end += GC_PNG_FRAMING_BYTES + chunk.length) {
    if (*end + GC_PNG_FRAMING_BYTES > size ||
        *end + GC_PNG_FRAMING_BYTES + gc_unpack(file + *end, 4, TRUE) > size)
      return NULL;
    chunk = (GcPngChunk){.data = file + *end + 8, .length = gc_unpack(file + *end, 4, TRUE)};
    memcpy(chunk.name, file + *end + 4, 4);
    g_array_append_val(chunks, chunk);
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
  gc_pack(word, sizeof word, TRUE, crc32(0, file->data + start, file->len - start));
  g_byte_array_append(file, word, sizeof word);
}

static gboolean recognise(const GcDocument *document) {
  return gc_bytes_start_with(document->bytes, GC_PNG_SIGNATURE, GC_PNG_SIGNATURE_BYTES);
}

static void decoder_free(gpointer data) {
  Decoder *decoder = data;

  g_clear_pointer(&decoder->frames, gc_png_frames_free);
  g_clear_pointer(&decoder->chunks, g_array_unref);
  g_free(decoder);
}

static gboolean open_png(GcDocument *document, GError **error) {
  Decoder *decoder = document->state = g_new0(Decoder, 1);
  GcPage *page = gc_document_add_page(document);
  g_autoptr(GError) cause = NULL;
  size_t end = 0;

  document->free_state = decoder_free;
  decoder->chunks = gc_png_list_chunks(document->data, document->size, &end);
  if (!decoder->chunks)
    return gc_fail_cut_short(error);
  if (!gc_png_read(document->data, document->size, page, error))
    return FALSE;
  decoder->frames = gc_png_frames_open(document, decoder->chunks, &cause);
  if (cause) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  gc_png_read_chunks(page, decoder->chunks);
  gc_document_add_trailer(document, end);
  document->copyable = TRUE;
  return TRUE;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  const Decoder *decoder = document->state;

  return decoder->frames ? gc_png_frames_decode(decoder->frames, page, error)
                         : gc_png_read(document->data, document->size, page, error);
}

static void put_array(GcWriter *writer, GByteArray *array) {
  gc_writer_put(writer, array->data, array->len);
  g_byte_array_set_size(array, 0);
}

static void put_chunk(GcWriter *writer, const GcPngChunk *chunk) {
  gc_writer_put(writer, chunk->data - 8, chunk->length + GC_PNG_FRAMING_BYTES);
}

/* Writes all that precedes the palette. */
static void put_start(GcWriter *writer, const GcPngChunk *header, const GcPage *page) {
  g_autoptr(GByteArray) metadata = g_byte_array_new();

  gc_writer_put(writer, GC_PNG_SIGNATURE, GC_PNG_SIGNATURE_BYTES);
  put_chunk(writer, header);
  gc_png_append_metadata(metadata, page);
  put_array(writer, metadata);
}

static void encoder_free(gpointer data) {
  g_clear_pointer(&((Encoder *)data)->last, gc_page_free);
  g_free(data);
}

static void put_frame_control(GcWriter *writer, const GcPage *page, GcRect rect) {
  Encoder *encoder = writer->state;
  g_autoptr(GByteArray) chunks = g_byte_array_new();
  guint8 plays[4];

  gc_pack(plays, sizeof plays, TRUE, (guint64)writer->source->plays);
  if (!encoder->last)
    gc_png_append_chunk(chunks, "acTL", writer->planned->len, plays, sizeof plays);
  gc_png_append_frame_control(chunks, encoder->number++, rect, page->delay_ms);
  put_array(writer, chunks);
}

/* A frame after the first holds only the rectangle that changes. */
static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  Encoder *encoder = writer->state ? writer->state : g_new0(Encoder, 1);
  const GcRect rect = encoder->last ? gc_frames_changed_rect(encoder->last, page)
                                    : (GcRect){0, 0, page->width, page->height};
  g_autoptr(GBytes) file = gc_png_write(page, rect, error);
  g_autoptr(GByteArray) numbered = g_byte_array_new();
  size_t end = 0;

  writer->state = encoder;
  writer->free_state = encoder_free;
  if (!file)
    return FALSE;

  g_autoptr(GArray) chunks =
      gc_png_list_chunks(g_bytes_get_data(file, NULL), g_bytes_get_size(file), &end);

  if (!encoder->last)
    put_start(writer, &g_array_index(chunks, GcPngChunk, 0), page);
  if (writer->source->animated)
    put_frame_control(writer, page, rect);
  for (guint i = 1; i + 1 < chunks->len; i++) {
    const GcPngChunk *chunk = &g_array_index(chunks, GcPngChunk, i);

    if (encoder->last)
      gc_png_append_chunk(numbered, "fdAT", encoder->number++, chunk->data, chunk->length);
    else
      put_chunk(writer, chunk);
    put_array(writer, numbered);
  }
  g_clear_pointer(&encoder->last, gc_page_free);
  encoder->last = writer->source->animated ? gc_frame_copy(page) : NULL;
  return TRUE;
}

static gboolean finish(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  g_autoptr(GByteArray) end = g_byte_array_new();

  gc_png_append_chunk(end, "IEND", -1, NULL, 0);
  put_array(writer, end);
  return TRUE;
}

static gboolean copy(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  const GArray *chunks = ((const Decoder *)writer->source->state)->chunks;
  const GcPage *page = writer->planned->pdata[0];
  const gboolean has_background = gc_page_find(page, (guint32)gc_unpack("bKGD", 4, TRUE)) != NULL;

  put_start(writer, &g_array_index(chunks, GcPngChunk, 0), page);
  for (guint i = 1; i < chunks->len; i++) {
    const GcPngChunk *chunk = &g_array_index(chunks, GcPngChunk, i);

    if (gc_png_chunk_is(chunk, has_background ? PICTURE_CHUNKS : PICTURE_CHUNKS " bKGD"))
      put_chunk(writer, chunk);
  }
  return TRUE;
}

const GcCodec gc_png_codec = {.recognise = recognise,
                              .open = open_png,
                              .decode = decode,
                              .encode = encode,
                              .finish = finish,
                              .copy = copy,
                              .follow = gc_png_follow};
