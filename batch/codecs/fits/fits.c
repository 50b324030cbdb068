/* FITS, through CFITSIO. Each plane of each image is a page, and three planes are RGB. */
#include "batch/codecs/fits/fits.h"

#include <math.h>

static gboolean recognise(const GcDocument *document) {
  return gc_bytes_start_with(document->bytes, "SIMPLE  =", 9);
}

void gc_fits_file_free(gpointer data) {
  GcFitsFile *file = data;
  int status = 0;

  if (file->fits)
    fits_close_file(file->fits, &status);
  g_clear_pointer(&file->planes, g_array_unref);
  g_free(file);
}

gboolean gc_fits_check(int status, gboolean (*fail)(GError **error, const char *cause),
                       GError **error) {
  char cause[FLEN_STATUS];

  fits_clear_errmsg();
  if (status == 0)
    return TRUE;
  if (status == END_OF_FILE || status == READ_ERROR)
    return gc_fail_cut_short(error);
  fits_get_errstatus(status, cause);
  return fail(error, cause);
}

int gc_fits_data_type(const GcPage *page) {
  GcType type = gc_page_type(page);
  gboolean is_signed = page->kind == GC_SIGNED;

  return type == GC_U8    ? (is_signed ? TSBYTE : TBYTE)
         : type == GC_U16 ? (is_signed ? TSHORT : TUSHORT)
         : type == GC_U32 ? (is_signed ? TINT : TUINT)
                          : (type == GC_FLOAT ? TFLOAT : TDOUBLE);
}

gboolean gc_fits_is_metadata(char *card) {
  const int kind = fits_get_keyclass(card);

  return kind != TYP_STRUC_KEY && kind != TYP_CMPRS_KEY && kind != TYP_SCAL_KEY &&
         kind != TYP_NULL_KEY && kind != TYP_CKSUM_KEY && *card;
}

double gc_fits_zero_of(const GcPage *page) {
  return page->kind == GC_SIGNED ? (page->bits == 8 ? G_MININT8 : 0)
         : page->bits == 8       ? 0
                                 : ldexp(1, page->bits - 1);
}

void gc_fits_move_plane(const GcPage *page, int colour, guint8 *plane, gboolean into_page) {
  size_t bytes = (size_t)gc_type_bytes(gc_page_type(page));
  size_t step = bytes * (size_t)gc_page_bands(page);

  for (int y = page->height - 1; y >= 0; y--) {
    guint8 *sample = gc_page_row(page, y) + (size_t)colour * bytes;

    for (int x = 0; x < page->width; x++, sample += step, plane += bytes)
      memcpy(into_page ? sample : plane, into_page ? plane : sample, bytes);
  }
}

guint8 *gc_fits_new_plane(const GcPage *page) {
  return g_malloc_n((gsize)page->width * (gsize)page->height,
                    (gsize)gc_type_bytes(gc_page_type(page)));
}

const GcCodec gc_fits_codec = {.recognise = recognise,
                               .open = gc_fits_open,
                               .decode = gc_fits_decode,
                               .encode = gc_fits_encode,
                               .finish = gc_fits_finish,
                               .copy = gc_fits_copy,
                               .follow = gc_fits_follow};
