/* The pixels of one PNG picture, through libpng. */
#include "batch/codecs/png/png.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <png.h>

enum { BUFFER_BYTES = 1 << 16, TO_16_BITS = 257 };

typedef struct {
  png_structp png;
  png_infop info;
  const guint8 *next; /* to read */
  size_t left;
  GByteArray *written;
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

  if (size > coder->left)
    png_error(png, _("The file is cut short"));
  memcpy(to, coder->next, size);
  coder->next += size;
  coder->left -= size;
}

static void write_bytes(png_structp png, png_bytep from, size_t size) {
  GByteArray *written = ((Coder *)png_get_io_ptr(png))->written;

  if (size > G_MAXUINT - written->len)
    png_error(png, g_strerror(EFBIG));
  g_byte_array_append(written, from, (guint)size);
}

static void flush_nothing(png_structp png G_GNUC_UNUSED) {
}

static void read_palette(const Coder *coder, GcPage *page) {
  GcPaletteEntry entries[PNG_MAX_PALETTE_LENGTH];
  png_colorp colours = NULL;
  png_bytep alphas = NULL;
  int count = 0, n_alphas = 0;

  png_get_PLTE(coder->png, coder->info, &colours, &count);
  png_get_tRNS(coder->png, coder->info, &alphas, &n_alphas, NULL);
  for (int i = 0; i < count; i++)
    entries[i] = (GcPaletteEntry){{colours[i].red * TO_16_BITS, colours[i].green * TO_16_BITS,
                                   colours[i].blue * TO_16_BITS,
                                   i < n_alphas ? alphas[i] * TO_16_BITS : G_MAXUINT16}};
  gc_page_add(page, GC_BLOCK_PALETTE, NULL, g_bytes_new(entries, (size_t)count * sizeof *entries));
}

static void describe(const Coder *coder, GcPage *page) {
  const int type = png_get_color_type(coder->png, coder->info);

  page->width = (int)png_get_image_width(coder->png, coder->info);
  page->height = (int)png_get_image_height(coder->png, coder->info);
  page->model = type == PNG_COLOR_TYPE_PALETTE ? GC_INDEXED
                : type & PNG_COLOR_MASK_COLOR  ? GC_RGB
                                               : GC_GREY;
  page->bits = png_get_bit_depth(coder->png, coder->info);
  if (page->model == GC_INDEXED)
    read_palette(coder, page);
  else
    page->alpha =
        type & PNG_COLOR_MASK_ALPHA || png_get_valid(coder->png, coder->info, PNG_INFO_tRNS);
}

static void read_rows(const Coder *coder, const GcPage *page) {
  if (page->model == GC_INDEXED)
    png_set_packing(coder->png);
  else
    png_set_expand(coder->png);
  if (page->alpha)
    png_set_add_alpha(coder->png, G_MAXUINT16, PNG_FILLER_AFTER);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(coder->png);

  int passes = png_set_interlace_handling(coder->png);

  png_read_update_info(coder->png, coder->info);
  if (png_get_rowbytes(coder->png, coder->info) != gc_page_row_bytes(page))
    png_error(coder->png, _("its colour model is not supported"));
  for (int pass = 0; pass < passes; pass++)
    for (int y = 0; y < page->height; y++)
      png_read_row(coder->png, gc_page_row(page, y), NULL);
  png_read_end(coder->png, NULL);
}

static gboolean try_to_read(Coder *coder, GcPage *page) {
  if (setjmp(png_jmpbuf(coder->png)))
    return FALSE;
  png_set_read_fn(coder->png, coder, read_bytes);
  png_set_user_limits(coder->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_keep_unknown_chunks(coder->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(coder->png, coder->info);
  if (page->pixels)
    read_rows(coder, page);
  else
    describe(coder, page);
  return TRUE;
}

gboolean gc_png_read(const guint8 *file, size_t size, GcPage *page, GError **error) {
  Coder coder = {.next = file, .left = size};

  coder.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &coder, on_error, on_warning);
  coder.info = png_create_info_struct(coder.png);

  const gboolean done = try_to_read(&coder, page);

  png_destroy_read_struct(&coder.png, &coder.info, NULL);
  return done || gc_fail_to_decode(error, coder.message);
}

static void set_palette(const Coder *coder, const GcPage *page, int bits) {
  png_color colours[PNG_MAX_PALETTE_LENGTH];
  png_byte alphas[PNG_MAX_PALETTE_LENGTH];
  size_t count = 0;
  const GcPaletteEntry *palette = gc_page_palette(page, &count);

  count = MIN(count, (size_t)1 << bits);
  for (size_t i = 0; i < count; i++) {
    colours[i] =
        (png_color){palette[i].rgba[0] >> 8, palette[i].rgba[1] >> 8, palette[i].rgba[2] >> 8};
    alphas[i] = palette[i].rgba[3] >> 8;
  }
  png_set_PLTE(coder->png, coder->info, colours, (int)count);
  if (gc_page_has_transparency(page))
    png_set_tRNS(coder->png, coder->info, alphas, (int)count, NULL);
}

static int choose_bits(const GcPage *page) {
  if (page->bits >= 8 || page->model == GC_RGB || page->alpha)
    return page->bits > 8 ? 16 : 8;
  /* Grey levels stay exact only at their own depth or at 8. */
  return page->bits == 1 || page->bits == 2 || page->bits == 4 ? page->bits : 8;
}

static void write_picture(const Coder *coder, const GcPage *page, GcRect rect, guint8 *row) {
  const int bits = choose_bits(page), shift = page->model == GC_GREY ? MAX(8 - bits, 0) : 0;

  png_set_user_limits(coder->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_compression_buffer_size(coder->png, BUFFER_BYTES);
  png_set_IHDR(coder->png, coder->info, (png_uint_32)rect.w, (png_uint_32)rect.h, bits,
               page->model == GC_INDEXED ? PNG_COLOR_TYPE_PALETTE
                                         : (page->model == GC_GREY ? 0 : PNG_COLOR_MASK_COLOR) |
                                               (page->alpha ? PNG_COLOR_MASK_ALPHA : 0),
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (page->model == GC_INDEXED)
    set_palette(coder, page, bits);
  png_write_info(coder->png, coder->info);
  png_set_packing(coder->png);
  if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
    png_set_swap(coder->png);
  for (int y = rect.y; y < rect.y + rect.h; y++) {
    const guint8 *pixels = gc_page_pixel_at(page, rect.x, y);

    for (int x = 0; shift && x < rect.w; x++)
      row[x] = pixels[x] >> shift;
    png_write_row(coder->png, shift ? row : pixels);
  }
  png_write_end(coder->png, NULL);
}

static gboolean try_to_write(Coder *coder, const GcPage *page, GcRect rect, guint8 *row) {
  if (setjmp(png_jmpbuf(coder->png)))
    return FALSE;
  png_set_write_fn(coder->png, coder, write_bytes, flush_nothing);
  write_picture(coder, page, rect, row);
  return TRUE;
}

GBytes *gc_png_write(const GcPage *page, GcRect rect, GError **error) {
  g_autoptr(GByteArray) written = g_byte_array_new();
  g_autofree guint8 *row = g_malloc((gsize)rect.w);
  Coder coder = {.written = written};

  coder.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &coder, on_error, on_warning);
  coder.info = png_create_info_struct(coder.png);

  const gboolean done = try_to_write(&coder, page, rect, row);

  png_destroy_write_struct(&coder.png, &coder.info);
  if (done)
    return g_byte_array_free_to_bytes(g_steal_pointer(&written));
  gc_fail_to_encode(error, coder.message);
  return NULL;
}
