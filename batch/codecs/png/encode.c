/* Writes a PNG's chunks: anew, or with the source's compressed pixels. */
#include "batch/codecs/animation.h"
#include "batch/codecs/png/png.h"

/* The chunks that hold the pixels or say how to read them. */
#define PICTURE_CHUNKS "IHDR PLTE tRNS hIST IDAT acTL fcTL fdAT IEND"

/* Some readers hold a whole chunk in memory. */
enum { DATA_CHUNK_BYTES = 1 << 20, MOST_COLOURS = 256 };

/* The bits of IHDR's colour type. */
enum { HAS_PALETTE = 1, HAS_COLOUR = 2, HAS_ALPHA = 4 };

typedef struct {
  GcPngCompressor *compressor; /* of the picture that is being written; else NULL */
  GByteArray *data;            /* that it has made, and that no chunk has yet */
  GcPage *last;                /* the frame before */
  gint64 number;               /* of the next chunk of the animation */
} Encoder;

static void encoder_free(gpointer data) {
  Encoder *encoder = data;

  g_clear_pointer(&encoder->compressor, gc_png_compressor_free);
  g_clear_pointer(&encoder->last, gc_page_free);
  g_byte_array_unref(encoder->data);
  g_free(encoder);
}

static Encoder *find_encoder(GcWriter *writer) {
  if (!writer->state) {
    writer->state = g_memdup2(&(Encoder){.data = g_byte_array_new()}, sizeof(Encoder));
    writer->free_state = encoder_free;
  }
  return writer->state;
}

static void put_new_chunk(GcWriter *writer, const char *name, gint64 number, const void *data,
                          size_t length) {
  g_autoptr(GByteArray) chunk = g_byte_array_new();

  gc_png_append_chunk(chunk, name, number, data, length);
  gc_writer_put(writer, chunk->data, chunk->len);
}

/* Writes all that precedes the palette. */
static void put_start(GcWriter *writer, const guint8 *header, const GcPage *page) {
  g_autoptr(GByteArray) metadata = g_byte_array_new();

  gc_writer_put(writer, GC_PNG_SIGNATURE, GC_PNG_SIGNATURE_BYTES);
  put_new_chunk(writer, "IHDR", -1, header, GC_PNG_HEADER_BYTES);
  gc_png_append_metadata(metadata, page);
  gc_writer_put(writer, metadata->data, metadata->len);
}

static void put_palette(GcWriter *writer, const GcPage *page, int bits) {
  guint8 colours[MOST_COLOURS][3], alphas[MOST_COLOURS];
  size_t count = 0;
  const GcPaletteEntry *palette = gc_page_palette(page, &count);

  count = MIN(count, (size_t)1 << bits);
  for (size_t i = 0; i < count; i++) {
    for (int c = 0; c < 3; c++)
      colours[i][c] = palette[i].rgba[c] >> 8;
    alphas[i] = palette[i].rgba[3] >> 8;
  }
  put_new_chunk(writer, "PLTE", -1, colours, count * sizeof *colours);
  if (gc_page_has_transparency(page))
    put_new_chunk(writer, "tRNS", -1, alphas, count);
}

static void put_header(GcWriter *writer, const GcPngHeader *header, const GcPage *page) {
  guint8 bytes[GC_PNG_HEADER_BYTES] = {0};

  gc_pack(bytes, 4, TRUE, (guint64)header->width);
  gc_pack(bytes + 4, 4, TRUE, (guint64)header->height);
  bytes[8] = (guint8)header->bits;
  bytes[9] = (header->indexed ? HAS_PALETTE : 0) | (page->model == GC_GREY ? 0 : HAS_COLOUR) |
             (page->alpha ? HAS_ALPHA : 0);
  put_start(writer, bytes, page);
  if (header->indexed)
    put_palette(writer, page, header->bits);
}

static void put_frame_control(GcWriter *writer, const GcPage *page, GcRect rect) {
  Encoder *encoder = writer->state;
  g_autoptr(GByteArray) chunks = g_byte_array_new();
  guint8 plays[4];

  gc_pack(plays, sizeof plays, TRUE, (guint64)writer->source->plays);
  if (!encoder->last)
    gc_png_append_chunk(chunks, "acTL", writer->planned->len, plays, sizeof plays);
  gc_png_append_frame_control(chunks, encoder->number++, rect, page->delay_ms);
  gc_writer_put(writer, chunks->data, chunks->len);
}

static void put_data_chunk(GcWriter *writer) {
  Encoder *encoder = writer->state;

  put_new_chunk(writer, encoder->last ? "fdAT" : "IDAT", encoder->last ? encoder->number++ : -1,
                encoder->data->data, encoder->data->len);
  g_byte_array_set_size(encoder->data, 0);
}

/* A full chunk waits for more data, so that the picture's last one is never empty. */
static void put_data(const guint8 *bytes, size_t size, gpointer writer) {
  GByteArray *data = ((Encoder *)((GcWriter *)writer)->state)->data;

  for (size_t at = 0, part; at < size; at += part) {
    if (data->len == DATA_CHUNK_BYTES)
      put_data_chunk(writer);
    part = MIN(size - at, DATA_CHUNK_BYTES - data->len);
    g_byte_array_append(data, bytes + at, (guint)part);
  }
}

static int choose_bits(const GcPage *page) {
  if (page->bits >= 8 || page->model == GC_RGB || page->alpha)
    return page->bits > 8 ? 16 : 8;
  /* Grey levels stay exact only at their own depth or at 8. */
  return page->bits == 1 || page->bits == 2 || page->bits == 4 ? page->bits : 8;
}

/* Writes what precedes the pixels of a picture, or of the frame @rect. */
static void start_picture(GcWriter *writer, const GcPage *page, GcRect rect) {
  Encoder *encoder = find_encoder(writer);
  const GcPngHeader header = {rect.w, rect.h, choose_bits(page), gc_page_bands(page),
                              page->model == GC_INDEXED};

  if (!encoder->last)
    put_header(writer, &header, page);
  if (writer->source->animated)
    put_frame_control(writer, page, rect);
  g_clear_pointer(&encoder->compressor, gc_png_compressor_free);
  encoder->compressor = gc_png_compressor_new(&header);
}

static void put_rows(GcWriter *writer, const GcPage *page, GcRect rect) {
  const Encoder *encoder = writer->state;

  for (int y = rect.y; y < gc_rect_bottom(rect); y++)
    gc_png_compress_row(encoder->compressor, gc_page_pixel_at(page, rect.x, y), put_data, writer);
}

gboolean gc_png_encode_rows(GcWriter *writer, const GcPage *rows, int top, int height,
                            GError **error G_GNUC_UNUSED) {
  if (top == 0)
    start_picture(writer, rows, (GcRect){0, 0, rows->width, height});
  put_rows(writer, rows, (GcRect){0, 0, rows->width, rows->height});
  if (top + rows->height == height)
    put_data_chunk(writer);
  return TRUE;
}

/* A frame after the first holds only the rectangle that changes. */
gboolean gc_png_encode(GcWriter *writer, const GcPage *page, GError **error G_GNUC_UNUSED) {
  Encoder *encoder = find_encoder(writer);
  const GcRect rect = encoder->last ? gc_frames_changed_rect(encoder->last, page)
                                    : (GcRect){0, 0, page->width, page->height};

  start_picture(writer, page, rect);
  put_rows(writer, page, rect);
  put_data_chunk(writer);
  g_clear_pointer(&encoder->last, gc_page_free);
  encoder->last = writer->source->animated ? gc_frame_copy(page) : NULL;
  return TRUE;
}

gboolean gc_png_finish(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  put_new_chunk(writer, "IEND", -1, NULL, 0);
  return TRUE;
}

void gc_png_copy_chunks(GcWriter *writer, const GArray *chunks) {
  const GcPage *page = writer->planned->pdata[0];
  const gboolean has_background = gc_page_find(page, (guint32)gc_unpack("bKGD", 4, TRUE)) != NULL;

  put_start(writer, g_array_index(chunks, GcPngChunk, 0).data, page);
  for (guint i = 1; i < chunks->len; i++) {
    const GcPngChunk *chunk = &g_array_index(chunks, GcPngChunk, i);

    if (gc_png_chunk_is(chunk, has_background ? PICTURE_CHUNKS : PICTURE_CHUNKS " bKGD"))
      gc_writer_put(writer, chunk->data - 8, chunk->length + GC_PNG_FRAMING_BYTES);
  }
}
