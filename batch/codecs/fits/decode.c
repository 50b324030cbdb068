/* Reads a FITS file's headers and planes. */
#include "batch/codecs/fits/fits.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum { MAX_PLANES = 1 << 20 };

static gboolean set_samples(GcPage *page, int type) {
  page->kind = type < 0                                                     ? GC_FLOATING
               : type == SBYTE_IMG || type == SHORT_IMG || type == LONG_IMG ? GC_SIGNED
                                                                            : GC_UNSIGNED;
  page->bits = type == SBYTE_IMG ? 8 : type == USHORT_IMG ? 16 : type == ULONG_IMG ? 32 : ABS(type);
  return type < LONGLONG_IMG;
}

static void add_cards(GcPage *page, GcBlockKind kind, guint32 id, const GString *cards) {
  if (cards->len > 0)
    gc_page_add(page, kind, _("FITS header"), g_bytes_new(cards->str, cards->len))->id = id;
}

static void read_cards(fitsfile *fits, GcPage *page, gboolean of_image, int *status) {
  g_autoptr(GString) cards = g_string_new(NULL), gps = g_string_new(NULL);
  int count = 0;

  fits_get_hdrspace(fits, &count, NULL, status);
  for (int i = 1; i <= count && !*status; i++) {
    char card[FLEN_CARD] = "";

    fits_read_record(fits, i, card, status);
    if (gc_fits_is_metadata(card))
      g_string_append_printf(gc_fits_holds_gps(card) ? gps : cards, "%-*s", GC_FITS_CARD_BYTES,
                             card);
  }
  add_cards(page, GC_BLOCK_OTHER, of_image ? GC_FITS_IMAGE_CARDS : 0, cards);
  add_cards(page, GC_BLOCK_GPS, of_image ? GC_FITS_GPS_CARDS : 0, gps);
}

/* Scaled integers come as floats, with NaN for their blanks. */
static void read_blank(fitsfile *fits, GcFitsPlane *plane, GcPage *page) {
  LONGLONG blank = 0;
  int missing = 0;

  fits_read_key(fits, TLONGLONG, "BLANK", &blank, NULL, &missing);
  plane->has_blank = !missing;
  page->has_no_data = !missing && page->kind != GC_FLOATING;
  page->no_data = (double)blank + gc_fits_zero_of(page);
}

/* Goes by the names that large observatories' pipelines give planes of flags. */
static gboolean holds_flags(fitsfile *fits, const GcPage *page) {
  char name[FLEN_VALUE] = "";
  int missing = 0;

  fits_read_key(fits, TSTRING, "EXTNAME", name, NULL, &missing);
  return page->kind != GC_FLOATING &&
         g_regex_match_simple("DQ\\d*$|MASK|FLAG|QUAL|BPM|BAD_?PIX|SEGM|^(CTX|CON|SEG)$", name,
                              G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static gboolean read_image(GcDocument *document, const LONGLONG *sides, int axes, GError **error) {
  GcFitsFile *file = document->state;
  g_autoptr(GcPage) model = gc_page_new();
  GcFitsPlane plane = {.first = 1};
  double planes = 1;
  int status = 0, type = 0;

  for (int i = 2; i < axes; i++)
    planes *= (double)sides[i];
  if (MAX(sides[0], sides[1]) > G_MAXINT || planes > MAX_PLANES || axes > GC_FITS_MAX_AXES)
    return gc_fail(error, GC_ERROR_FAILED, _("Its header gives an impossible size"));
  fits_get_img_equivtype(file->fits, &type, &status);
  fits_get_hdu_num(file->fits, &plane.hdu);
  if (!set_samples(model, type))
    return gc_fail_to_decode(error, _("64-bit integers are not supported"));
  read_blank(file->fits, &plane, model);
  model->meaning = holds_flags(file->fits, model) ? GC_FLAGS : GC_MEASUREMENT;
  model->series = plane.hdu;
  model->width = (int)sides[0];
  model->height = (int)sides[1];
  model->model = axes == 3 && planes == 3 ? GC_RGB : GC_GREY;
  for (int i = 0; i < planes; i += gc_page_colours(model)) {
    GcPage *page = gc_document_add_like(document, model);

    g_array_append_val(file->planes, plane);
    plane.first += sides[0] * sides[1];
    if (i == 0)
      read_cards(file->fits, page, TRUE, &status);
  }
  return gc_fits_check(status, gc_fail_to_decode, error);
}

/* CFITSIO allocates what a compressed image's header and table state, without a check. */
static gboolean has_valid_tiles(fitsfile *fits, const LONGLONG *sides, int axes, LONGLONG bytes) {
  LONGLONG rows = 0, length = 0, offset = 0;
  int status = 0, columns = 0, type = 0;

  for (int i = 0; i < MIN(axes, MAX_COMPRESS_DIM); i++)
    if (fits->Fptr->tilesize[i] > sides[i])
      return FALSE;
  fits_get_num_cols(fits, &columns, &status);
  fits_get_num_rowsll(fits, &rows, &status);
  for (int column = 1; column <= columns; column++) {
    fits_get_coltypell(fits, column, &type, NULL, NULL, &status);
    for (LONGLONG row = 1; type < 0 && row <= rows; row++)
      if (fits_read_descriptll(fits, column, row, &length, &offset, &status) != 0 || length < 0 ||
          length > bytes)
        return FALSE;
  }
  return TRUE;
}

/* The blocks of a header without a picture, or of a table, go to @others. */
static gboolean read_hdu(GcDocument *document, GcPage *others, LONGLONG *end, GError **error) {
  fitsfile *fits = ((GcFitsFile *)document->state)->fits;
  LONGLONG sides[GC_FITS_MAX_AXES] = {0}, start = 0, data = 0;
  int status = 0, kind = 0, axes = 0, bits = 0;

  fits_get_hduaddrll(fits, &start, &data, end, &status);
  fits_get_hdu_type(fits, &kind, &status);
  if (kind == IMAGE_HDU)
    fits_get_img_paramll(fits, GC_FITS_MAX_AXES, &bits, &axes, sides, &status);
  if (!gc_fits_check(status, gc_fail_to_decode, error))
    return FALSE;
  if ((guint64)*end > document->size)
    return gc_fail_cut_short(error);
  if (fits_is_compressed_image(fits, &status) && !has_valid_tiles(fits, sides, axes, *end - data))
    return gc_fail_to_decode(error, _("its data is damaged"));
  if (axes >= 2 && sides[0] > 0 && sides[1] > 0)
    return read_image(document, sides, axes, error);
  read_cards(fits, others, FALSE, &status);
  if (data < *end)
    gc_page_add(others, GC_BLOCK_OTHER, _("FITS tables"),
                gc_document_slice(document, (size_t)data, (size_t)(*end - data)));
  return TRUE;
}

gboolean gc_fits_open(GcDocument *document, GError **error) {
  g_autoptr(GcPage) others = gc_page_new();
  GcFitsFile *file = document->state = g_new(GcFitsFile, 1);
  LONGLONG end = 0;
  int status = 0;

  *file = (GcFitsFile){.planes = g_array_new(FALSE, FALSE, sizeof(GcFitsPlane))};
  document->free_state = gc_fits_file_free;
  fits_open_diskfile(&file->fits, document->path, READONLY, &status);
  if (!gc_fits_check(status, gc_fail_to_decode, error))
    return FALSE;
  do {
    if (!read_hdu(document, others, &end, error))
      return FALSE;

    g_autoptr(GBytes) next = gc_bytes_from(document->bytes, (size_t)end);

    if (gc_fits_header_is_unsafe(next))
      return gc_fail_to_decode(error, _("its data is damaged"));
  } while (fits_movrel_hdu(file->fits, 1, NULL, &status) == 0);
  fits_clear_errmsg();

  g_autoptr(GBytes) rest = gc_bytes_from(document->bytes, (size_t)end);

  if (gc_bytes_start_with(rest, "XTENSION", 8))
    return gc_fail_cut_short(error);
  if (document->pages->len > 0)
    g_ptr_array_extend_and_steal(gc_document_page(document, 0)->blocks,
                                 g_ptr_array_ref(others->blocks));
  file->end = (size_t)end;
  document->copyable = TRUE;
  gc_document_add_trailer(document, file->end);
  return TRUE;
}

static void read_plane(const GcFitsFile *file, const GcPage *page, int colour, void *data,
                       int *status) {
  const GcFitsPlane *plane = &g_array_index(file->planes, GcFitsPlane, page->index);
  LONGLONG count = (LONGLONG)page->width * page->height;
  float single = NAN;
  double wide = NAN;
  void *nothing = gc_page_type(page) == GC_FLOAT ? (void *)&single : (void *)&wide;
  int any = 0;

  fits_movabs_hdu(file->fits, plane->hdu, NULL, status);
  fits_read_img(file->fits, gc_fits_data_type(page), plane->first + colour * count, count,
                page->kind == GC_FLOATING && plane->has_blank ? nothing : NULL, data, &any, status);
}

gboolean gc_fits_decode(GcDocument *document, GcPage *page, GError **error) {
  g_autofree guint8 *data = gc_fits_new_plane(page);
  int status = 0;

  for (int colour = 0; colour < gc_page_colours(page) && !status; colour++) {
    read_plane(document->state, page, colour, data, &status);
    gc_fits_move_plane(page, colour, data, TRUE);
  }
  return gc_fits_check(status, gc_fail_to_decode, error);
}
