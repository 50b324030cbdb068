/* PNG's pixels, through libpng. */
#include "batch/codecs/png/chunks.h"

#include <glib/gi18n-lib.h>
#include <png.h>

enum { BUFFER_BYTES = 1 << 16, SIGNATURE_BYTES = 8 };

typedef struct {
  png_structp png;
  png_infop info;
  const GcDocument *document;
  size_t at;
  char message[200];
} Coder;

static void on_error(png_structp png, const char *message) {
  Coder *coder = png_get_error_ptr(png);

  g_strlcpy(coder->message, message, sizeof coder->message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png G_GNUC_UNUSED, const char *message G_GNUC_UNUSED) {
}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
  Coder *coder = png_get_io_ptr(png);

  if (!gc_document_holds(coder->document, coder->at, size))
    png_error(png, _("The file is cut short"));
  memcpy(to, coder->document->data + coder->at, size);
  coder->at += size;
}

static void write_bytes(png_structp png, png_bytep from, size_t size) {
  gc_writer_put(png_get_io_ptr(png), from, size);
}

static void flush_nothing(png_structp png G_GNUC_UNUSED) {
}

static gboolean recognise(const GcDocument *document) {
  return document->size >= SIGNATURE_BYTES && png_sig_cmp(document->data, 0, SIGNATURE_BYTES) == 0;
}

static void decoder_free(gpointer data) {
  Coder *coder = data;

  png_destroy_read_struct(&coder->png, &coder->info, NULL);
  g_free(coder);
}

static gboolean read_header(Coder *coder, GcPage *page, GError **error) {
  if (setjmp(png_jmpbuf(coder->png)))
    return gc_fail_to_decode(error, coder->message);
  png_set_read_fn(coder->png, coder, read_bytes);
  png_set_user_limits(coder->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_keep_unknown_chunks(coder->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(coder->png, coder->info);

  int type = png_get_color_type(coder->png, coder->info);

  page->width = (int)png_get_image_width(coder->png, coder->info);
  page->height = (int)png_get_image_height(coder->png, coder->info);
  page->model = type == PNG_COLOR_TYPE_PALETTE ? GC_INDEXED
                : type & PNG_COLOR_MASK_COLOR  ? GC_RGB
                                               : GC_GREY;
  page->bits = page->model == GC_INDEXED ? 8 : png_get_bit_depth(coder->png, coder->info);
  page->alpha =
      type & PNG_COLOR_MASK_ALPHA || png_get_valid(coder->png, coder->info, PNG_INFO_tRNS);
  return TRUE;
}

static gboolean open_png(GcDocument *document, GError **error) {
  Coder *coder = g_new0(Coder, 1);

  document->state = coder;
  document->free_state = decoder_free;
  coder->document = document;
  coder->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, coder, on_error, on_warning);
  coder->info = png_create_info_struct(coder->png);
  if (!read_header(coder, gc_document_add_page(document), error))
    return FALSE;
  return gc_png_read_chunks(document, error);
}

static void read_rows(Coder *coder, GcPage *page) {
  png_set_expand(coder->png);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(coder->png);

  int passes = png_set_interlace_handling(coder->png);

  png_read_update_info(coder->png, coder->info);
  if (png_get_rowbytes(coder->png, coder->info) != gc_page_row_bytes(page))
    png_error(coder->png, _("its kind of color is not supported"));
  for (int pass = 0; pass < passes; pass++)
    for (int y = 0; y < page->height; y++)
      png_read_row(coder->png, gc_page_row(page, y), NULL);
  png_read_end(coder->png, NULL);
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  Coder *coder = document->state;

  if (setjmp(png_jmpbuf(coder->png)))
    return gc_fail_to_decode(error, coder->message);
  read_rows(coder, page);
  return TRUE;
}

static void encoder_free(gpointer data) {
  Coder *coder = data;

  png_destroy_write_struct(&coder->png, &coder->info);
  g_free(coder);
}

static void write_file(Coder *coder, const GcPage *page, const GcPage *chunks) {
  png_set_user_limits(coder->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_compression_buffer_size(coder->png, BUFFER_BYTES);
  png_set_IHDR(coder->png, coder->info, (png_uint_32)page->width, (png_uint_32)page->height,
               page->bits > 8 ? 16 : 8,
               (page->model == GC_GREY ? 0 : PNG_COLOR_MASK_COLOR) |
                   (page->alpha ? PNG_COLOR_MASK_ALPHA : 0),
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(coder->png, coder->info);
  for (guint i = 0; i < chunks->blocks->len; i++) {
    const GcBlock *chunk = chunks->blocks->pdata[i];
    guint8 name[5] = {0};

    gc_pack(name, 4, TRUE, chunk->id);
    png_write_chunk(coder->png, name, g_bytes_get_data(chunk->stored, NULL),
                    g_bytes_get_size(chunk->stored));
  }
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(coder->png);
  for (int y = 0; y < page->height; y++)
    png_write_row(coder->png, gc_page_row(page, y));
  png_write_end(coder->png, NULL);
}

static gboolean try_to_write(Coder *coder, const GcPage *page, const GcPage *chunks,
                             GError **error) {
  if (setjmp(png_jmpbuf(coder->png)))
    return gc_fail_to_encode(error, coder->message);
  write_file(coder, page, chunks);
  return TRUE;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  g_autoptr(GcPage) chunks = gc_png_make_chunks(writer, page);
  Coder *coder = g_new0(Coder, 1);

  writer->state = coder;
  writer->free_state = encoder_free;
  coder->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, coder, on_error, on_warning);
  coder->info = png_create_info_struct(coder->png);
  png_set_write_fn(coder->png, writer, write_bytes, flush_nothing);
  return try_to_write(coder, page, chunks, error);
}

const GcCodec gc_png_codec = {
    .recognise = recognise, .open = open_png, .decode = decode, .encode = encode};
