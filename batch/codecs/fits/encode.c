/* Writes FITS. A result starts as a copy of a source in FITS, so that headers and tables stay as
 * they are. */
#include "batch/codecs/fits/fits.h"
#include "batch/picture/samples.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <unistd.h>

static int image_type(const GcPage *page) {
  GcType type = gc_page_type(page);
  gboolean is_signed = page->kind == GC_SIGNED;

  return type == GC_U8    ? (is_signed ? SBYTE_IMG : BYTE_IMG)
         : type == GC_U16 ? (is_signed ? SHORT_IMG : USHORT_IMG)
         : type == GC_U32 ? (is_signed ? LONG_IMG : ULONG_IMG)
                          : (type == GC_FLOAT ? FLOAT_IMG : DOUBLE_IMG);
}

/* CFITSIO creates only files that do not exist, so a new one starts as a header without data. */
static void put_empty_file(GcWriter *writer) {
  enum { RECORD_BYTES = 2880 };
  static const char *const cards[] = {
      "SIMPLE  =                    T", "BITPIX  =                    8",
      "NAXIS   =                    0", "EXTEND  =                    T", "END"};
  char record[RECORD_BYTES];

  memset(record, ' ', sizeof record);
  for (size_t i = 0; i < G_N_ELEMENTS(cards); i++)
    memcpy(record + i * GC_FITS_CARD_BYTES, cards[i], strlen(cards[i]));
  gc_writer_put(writer, record, sizeof record);
}

static void start_file(GcWriter *writer, const GcFitsFile *source, int *status) {
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", writer->fd);
  GcFitsFile *file = writer->state = g_new0(GcFitsFile, 1);

  writer->free_state = gc_fits_file_free;
  if (source)
    gc_writer_put(writer, writer->source->data, source->end);
  else
    put_empty_file(writer);
  fits_open_diskfile(&file->fits, path, READWRITE, status);
}

static void add_image(fitsfile *fits, const GcPage *page, int *status) {
  LONGLONG sides[] = {page->width, page->height, 3};
  int axes = page->model == GC_GREY ? 2 : 3;

  if (page->index == 0)
    fits_resize_imgll(fits, image_type(page), axes, sides, status);
  else
    fits_create_imgll(fits, image_type(page), axes, sides, status);
  if (page->has_no_data && page->kind != GC_FLOATING)
    fits_update_key(fits, TLONGLONG, "BLANK",
                    &(LONGLONG){(LONGLONG)(page->no_data - gc_fits_zero_of(page))}, NULL, status);
  fits_set_hdustruc(fits, status);
  /* Floats have only NaN for no data. */
  for (size_t i = 0; page->has_no_data && page->kind == GC_FLOATING &&
                     i < (size_t)page->width * (size_t)page->height * (size_t)gc_page_bands(page);
       i++)
    if (gc_sample_get(page, i) == page->no_data)
      gc_sample_set(page, i, NAN);
}

static void update_checksum(fitsfile *fits, int *status) {
  char card[FLEN_CARD];
  int no_sum = 0, no_data_sum = 0;

  fits_read_card(fits, "CHECKSUM", card, &no_sum);
  fits_read_card(fits, "DATASUM", card, &no_data_sum);
  if (!no_sum || !no_data_sum)
    fits_write_chksum(fits, status);
}

static void write_cards(fitsfile *fits, const GcBlock *block, int *status) {
  gsize size = 0;
  const char *cards = block ? g_bytes_get_data(block->data, &size) : NULL;

  for (gsize at = 0; at < size; at += GC_FITS_CARD_BYTES) {
    g_autofree char *card = g_strndup(cards + at, GC_FITS_CARD_BYTES);

    fits_write_record(fits, card, status);
  }
}

static void replace_cards(fitsfile *fits, const GcPage *old, const GcPage *page, int *status) {
  const GcBlock *before = gc_page_find(old, GC_FITS_IMAGE_CARDS),
                *after = gc_page_find(page, GC_FITS_IMAGE_CARDS);
  int count = 0;

  if (!before || (after && g_bytes_equal(before->data, after->data)))
    return;
  fits_get_hdrspace(fits, &count, NULL, status);
  for (int i = count; i > 0 && !*status; i--) {
    char card[FLEN_CARD] = "";

    if (fits_read_record(fits, i, card, status) == 0 && gc_fits_is_metadata(card))
      fits_delete_record(fits, i, status);
  }
  write_cards(fits, after, status);
  write_cards(fits, gc_page_find(page, GC_FITS_GPS_CARDS), status);
}

/* Moves to a plane of the source's copy, and gives its image the page's size and cards. Integers
 * with a scale become floats, since a result need not lie in their range. Returns the element at
 * which the plane then starts. */
static LONGLONG seek_plane(fitsfile *fits, const GcFitsPlane *plane, const GcPage *old,
                           const GcPage *page, int *status) {
  LONGLONG sides[GC_FITS_MAX_AXES] = {0},
           before = (plane->first - 1) / ((LONGLONG)old->width * old->height);
  int bits = 0, axes = 0;

  fits_movabs_hdu(fits, plane->hdu, NULL, status);
  fits_get_img_paramll(fits, GC_FITS_MAX_AXES, &bits, &axes, sides, status);
  replace_cards(fits, old, page, status);

  const gboolean unscales =
      bits > 0 && page->kind == GC_FLOATING && !fits_is_compressed_image(fits, status);

  for (const char *const *key = (const char *const[]){"BSCALE", "BZERO", "BLANK", NULL};
       unscales && *key; key++)
    fits_delete_key(fits, *key, &(int){0});
  if (unscales || sides[0] != page->width || sides[1] != page->height) {
    sides[0] = page->width;
    sides[1] = page->height;
    fits_resize_imgll(fits, unscales ? image_type(page) : bits, axes, sides, status);
  }
  fits_set_hdustruc(fits, status);
  return 1 + before * page->width * page->height;
}

gboolean gc_fits_encode(GcWriter *writer, const GcPage *page, GError **error) {
  const GcFitsFile *source = gc_writer_source_state(writer);
  const GcFitsPlane *plane =
      source ? &g_array_index(source->planes, GcFitsPlane, page->index) : NULL;
  const GcPage *old = gc_document_page(writer->source, page->index);
  const gboolean resized = old->width != page->width || old->height != page->height;
  LONGLONG count = (LONGLONG)page->width * page->height, first = 1;
  g_autofree guint8 *data = gc_fits_new_plane(page);
  int status = 0;

  if (!writer->state)
    start_file(writer, source, &status);
  if (status)
    return gc_fits_check(status, gc_fail_to_encode, error);

  fitsfile *fits = ((GcFitsFile *)writer->state)->fits;

  if (plane && resized && fits_is_compressed_image(source->fits, &status))
    return gc_fail_to_encode(error, _("a compressed FITS image cannot change its size"));
  if (plane)
    first = seek_plane(fits, plane, old, page, &status);
  else
    add_image(fits, page, &status);
  for (int colour = 0; colour < gc_page_colours(page) && !status; colour++) {
    gc_fits_move_plane(page, colour, data, FALSE);
    fits_write_img(fits, gc_fits_data_type(page), first + colour * count, count, data, &status);
    /* Compressed integers with a scale are clipped to their range, as any others are. */
    status = status == NUM_OVERFLOW ? 0 : status;
  }
  if (plane && (page->index + 1 == (int)source->planes->len || plane[1].hdu != plane->hdu))
    update_checksum(fits, &status);
  return gc_fits_check(status, gc_fail_to_encode, error);
}

/* Blank cards replace the GPS cards, so that nothing moves. */
static void erase_gps(fitsfile *fits, int *status) {
  int hdus = 0;

  fits_get_num_hdus(fits, &hdus, status);
  for (int hdu = 1; hdu <= hdus && !*status; hdu++) {
    gboolean erased = FALSE;
    int count = 0;

    fits_movabs_hdu(fits, hdu, NULL, status);
    fits_get_hdrspace(fits, &count, NULL, status);
    for (int i = 1; i <= count && !*status; i++) {
      char card[FLEN_CARD] = "";

      if (fits_read_record(fits, i, card, status) == 0 && gc_fits_holds_gps(card))
        erased = fits_modify_record(fits, i, "", status) == 0;
    }
    if (erased)
      update_checksum(fits, status);
  }
}

gboolean gc_fits_finish(GcWriter *writer, GError **error) {
  int status = 0;

  if (writer->output.strip_gps)
    erase_gps(((GcFitsFile *)writer->state)->fits, &status);
  fits_close_file(g_steal_pointer(&((GcFitsFile *)writer->state)->fits), &status);
  writer->size = (guint64)lseek(writer->fd, 0, SEEK_END);
  return gc_fits_check(status, gc_fail_to_encode, error);
}

gboolean gc_fits_copy(GcWriter *writer, GError **error) {
  int status = 0;

  start_file(writer, writer->source->state, &status);
  return gc_fits_check(status, gc_fail_to_encode, error) && gc_fits_finish(writer, error);
}
