/* Decodes one PNG picture, through libpng. */
#include "batch/codecs/png/png.h"

#include <glib/gi18n-lib.h>
#include <png.h>

enum { TO_16_BITS = 257 };

struct GcPngReader {
  png_structp png;
  png_infop info;
  const guint8 *next; /* to read */
  size_t left;
  int passes; /* 0 until rows are read */
  png_uint_32 n_read;
  char message[200];
};

static void on_error(png_structp png, const char *message) {
  GcPngReader *reader = png_get_error_ptr(png);

  g_strlcpy(reader->message, message, sizeof reader->message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png G_GNUC_UNUSED, const char *message G_GNUC_UNUSED) {
}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
  GcPngReader *reader = png_get_io_ptr(png);

  if (size > reader->left)
    png_error(png, _("The file is cut short"));
  memcpy(to, reader->next, size);
  reader->next += size;
  reader->left -= size;
}

static void read_palette(const GcPngReader *reader, GcPage *page) {
  GcPaletteEntry entries[PNG_MAX_PALETTE_LENGTH];
  png_colorp colours = NULL;
  png_bytep alphas = NULL;
  int count = 0, n_alphas = 0;

  png_get_PLTE(reader->png, reader->info, &colours, &count);
  png_get_tRNS(reader->png, reader->info, &alphas, &n_alphas, NULL);
  for (int i = 0; i < count; i++)
    entries[i] = (GcPaletteEntry){{colours[i].red * TO_16_BITS, colours[i].green * TO_16_BITS,
                                   colours[i].blue * TO_16_BITS,
                                   i < n_alphas ? alphas[i] * TO_16_BITS : G_MAXUINT16}};
  gc_page_add(page, GC_BLOCK_PALETTE, NULL, g_bytes_new(entries, (size_t)count * sizeof *entries));
}

static void describe(const GcPngReader *reader, GcPage *page) {
  const int type = png_get_color_type(reader->png, reader->info);

  page->width = (int)png_get_image_width(reader->png, reader->info);
  page->height = (int)png_get_image_height(reader->png, reader->info);
  page->model = type == PNG_COLOR_TYPE_PALETTE ? GC_INDEXED
                : type & PNG_COLOR_MASK_COLOR  ? GC_RGB
                                               : GC_GREY;
  page->bits = png_get_bit_depth(reader->png, reader->info);
  page->part_width = page->width;
  page->part_height = png_get_interlace_type(reader->png, reader->info) == PNG_INTERLACE_NONE;
  if (page->model == GC_INDEXED)
    read_palette(reader, page);
  else
    page->alpha =
        type & PNG_COLOR_MASK_ALPHA || png_get_valid(reader->png, reader->info, PNG_INFO_tRNS);
}

static void read_header(const GcPngReader *reader) {
  png_set_keep_unknown_chunks(reader->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(reader->png, reader->info);
}

static void start_rows(GcPngReader *reader, const GcPage *page) {
  read_header(reader);
  if (page->model == GC_INDEXED)
    png_set_packing(reader->png);
  else
    png_set_expand(reader->png);
  if (page->alpha)
    png_set_add_alpha(reader->png, G_MAXUINT16, PNG_FILLER_AFTER);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(reader->png);

  reader->passes = png_set_interlace_handling(reader->png);
  png_read_update_info(reader->png, reader->info);
  if (png_get_rowbytes(reader->png, reader->info) != gc_page_row_bytes(page))
    png_error(reader->png, _("its colour model is not supported"));
}

GcPngReader *gc_png_reader_new(const guint8 *file, size_t size) {
  GcPngReader *reader = g_new(GcPngReader, 1);

  *reader = (GcPngReader){.next = file, .left = size};
  reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
  reader->info = png_create_info_struct(reader->png);
  png_set_read_fn(reader->png, reader, read_bytes);
  png_set_user_limits(reader->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  return reader;
}

void gc_png_reader_free(GcPngReader *reader) {
  png_destroy_read_struct(&reader->png, &reader->info, NULL);
  g_free(reader);
}

gboolean gc_png_reader_describe(GcPngReader *reader, GcPage *page, GError **error) {
  if (setjmp(png_jmpbuf(reader->png)))
    return gc_fail_to_decode(error, reader->message);
  read_header(reader);
  describe(reader, page);
  return TRUE;
}

gboolean gc_png_reader_read(GcPngReader *reader, const GcPage *rows, GError **error) {
  if (setjmp(png_jmpbuf(reader->png)))
    return gc_fail_to_decode(error, reader->message);
  if (!reader->passes)
    start_rows(reader, rows);
  for (int pass = 0; pass < reader->passes; pass++)
    for (int y = 0; y < rows->height; y++)
      png_read_row(reader->png, gc_page_row(rows, y), NULL);
  reader->n_read += (png_uint_32)rows->height;
  if (reader->n_read == png_get_image_height(reader->png, reader->info))
    png_read_end(reader->png, NULL);
  return TRUE;
}
