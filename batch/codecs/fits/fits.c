/* FITS, through CFITSIO. Each plane of each image is a page, and three planes are RGB. A result in
 * FITS starts as a copy of its source, so that headers and tables stay as they are. */
#include "batch/codecs/codec.h"
#include "batch/codecs/fits/header.h"
#include "batch/picture/samples.h"

#include <fitsio.h>
#include <glib/gi18n-lib.h>
#include <math.h>
#include <unistd.h>

enum { MAX_AXES = 9, MAX_PLANES = 1 << 20 };

typedef struct {
  int hdu;
  LONGLONG first;     /* the element at which the plane starts, from 1 */
  gboolean has_blank; /* a value stands for no data */
} Plane;

typedef struct {
  fitsfile *fits;
  GArray *planes; /* NULL in a writer's */
  size_t end;     /* of the last HDU */
} File;

static gboolean recognise(const GcDocument *document) {
  return gc_bytes_start_with(document->bytes, "SIMPLE  =", 9);
}

static void file_free(gpointer data) {
  File *file = data;
  int status = 0;

  if (file->fits)
    fits_close_file(file->fits, &status);
  g_clear_pointer(&file->planes, g_array_unref);
  g_free(file);
}

static gboolean check(int status, gboolean (*fail)(GError **error, const char *cause),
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

static gboolean set_samples(GcPage *page, int type) {
  page->kind = type < 0                                                     ? GC_FLOATING
               : type == SBYTE_IMG || type == SHORT_IMG || type == LONG_IMG ? GC_SIGNED
                                                                            : GC_UNSIGNED;
  page->bits = type == SBYTE_IMG ? 8 : type == USHORT_IMG ? 16 : type == ULONG_IMG ? 32 : ABS(type);
  return type < LONGLONG_IMG;
}

static int image_type(const GcPage *page) {
  GcType type = gc_page_type(page);
  gboolean is_signed = page->kind == GC_SIGNED;

  return type == GC_U8    ? (is_signed ? SBYTE_IMG : BYTE_IMG)
         : type == GC_U16 ? (is_signed ? SHORT_IMG : USHORT_IMG)
         : type == GC_U32 ? (is_signed ? LONG_IMG : ULONG_IMG)
                          : (type == GC_FLOAT ? FLOAT_IMG : DOUBLE_IMG);
}

static int data_type(const GcPage *page) {
  GcType type = gc_page_type(page);
  gboolean is_signed = page->kind == GC_SIGNED;

  return type == GC_U8    ? (is_signed ? TSBYTE : TBYTE)
         : type == GC_U16 ? (is_signed ? TSHORT : TUSHORT)
         : type == GC_U32 ? (is_signed ? TINT : TUINT)
                          : (type == GC_FLOAT ? TFLOAT : TDOUBLE);
}

static void add_cards(GcPage *page, GcBlockKind kind, guint32 id, const GString *cards) {
  if (cards->len > 0)
    gc_page_add(page, kind, _("FITS header"), g_bytes_new(cards->str, cards->len))->id = id;
}

/* Whether @card says more than how the pixels are stored. */
static gboolean is_metadata(char *card) {
  const int kind = fits_get_keyclass(card);

  return kind != TYP_STRUC_KEY && kind != TYP_CMPRS_KEY && kind != TYP_SCAL_KEY &&
         kind != TYP_NULL_KEY && kind != TYP_CKSUM_KEY && *card;
}

static void read_cards(fitsfile *fits, GcPage *page, gboolean of_image, int *status) {
  g_autoptr(GString) cards = g_string_new(NULL), gps = g_string_new(NULL);
  int count = 0;

  fits_get_hdrspace(fits, &count, NULL, status);
  for (int i = 1; i <= count && !*status; i++) {
    char card[FLEN_CARD] = "";

    fits_read_record(fits, i, card, status);
    if (is_metadata(card))
      g_string_append_printf(gc_fits_holds_gps(card) ? gps : cards, "%-*s", GC_FITS_CARD_BYTES,
                             card);
  }
  add_cards(page, GC_BLOCK_OTHER, of_image ? GC_FITS_IMAGE_CARDS : 0, cards);
  add_cards(page, GC_BLOCK_GPS, of_image ? GC_FITS_GPS_CARDS : 0, gps);
}

static double zero_of(const GcPage *page) {
  return page->kind == GC_SIGNED ? (page->bits == 8 ? G_MININT8 : 0)
         : page->bits == 8       ? 0
                                 : ldexp(1, page->bits - 1);
}

/* Scaled integers come as floats, with NaN for their blanks. */
static void read_blank(fitsfile *fits, Plane *plane, GcPage *page) {
  LONGLONG blank = 0;
  int missing = 0;

  fits_read_key(fits, TLONGLONG, "BLANK", &blank, NULL, &missing);
  plane->has_blank = !missing;
  page->has_no_data = !missing && page->kind != GC_FLOATING;
  page->no_data = (double)blank + zero_of(page);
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
  File *file = document->state;
  g_autoptr(GcPage) model = gc_page_new();
  Plane plane = {.first = 1};
  double planes = 1;
  int status = 0, type = 0;

  for (int i = 2; i < axes; i++)
    planes *= (double)sides[i];
  if (MAX(sides[0], sides[1]) > G_MAXINT || planes > MAX_PLANES || axes > MAX_AXES)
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
  return check(status, gc_fail_to_decode, error);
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
  fitsfile *fits = ((File *)document->state)->fits;
  LONGLONG sides[MAX_AXES] = {0}, start = 0, data = 0;
  int status = 0, kind = 0, axes = 0, bits = 0;

  fits_get_hduaddrll(fits, &start, &data, end, &status);
  fits_get_hdu_type(fits, &kind, &status);
  if (kind == IMAGE_HDU)
    fits_get_img_paramll(fits, MAX_AXES, &bits, &axes, sides, &status);
  if (!check(status, gc_fail_to_decode, error))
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

static gboolean open_fits(GcDocument *document, GError **error) {
  g_autoptr(GcPage) others = gc_page_new();
  File *file = document->state = g_new(File, 1);
  LONGLONG end = 0;
  int status = 0;

  *file = (File){.planes = g_array_new(FALSE, FALSE, sizeof(Plane))};
  document->free_state = file_free;
  fits_open_diskfile(&file->fits, document->path, READONLY, &status);
  if (!check(status, gc_fail_to_decode, error))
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

/* FITS has a plane for each colour, and the bottom row first. */
static void move_plane(const GcPage *page, int colour, guint8 *plane, gboolean into_page) {
  size_t bytes = (size_t)gc_type_bytes(gc_page_type(page));
  size_t step = bytes * (size_t)gc_page_bands(page);

  for (int y = page->height - 1; y >= 0; y--) {
    guint8 *sample = gc_page_row(page, y) + (size_t)colour * bytes;

    for (int x = 0; x < page->width; x++, sample += step, plane += bytes)
      memcpy(into_page ? sample : plane, into_page ? plane : sample, bytes);
  }
}

static guint8 *new_plane(const GcPage *page) {
  return g_malloc_n((gsize)page->width * (gsize)page->height,
                    (gsize)gc_type_bytes(gc_page_type(page)));
}

static void read_plane(const File *file, const GcPage *page, int colour, void *data, int *status) {
  const Plane *plane = &g_array_index(file->planes, Plane, page->index);
  LONGLONG count = (LONGLONG)page->width * page->height;
  float single = NAN;
  double wide = NAN;
  void *nothing = gc_page_type(page) == GC_FLOAT ? (void *)&single : (void *)&wide;
  int any = 0;

  fits_movabs_hdu(file->fits, plane->hdu, NULL, status);
  fits_read_img(file->fits, data_type(page), plane->first + colour * count, count,
                page->kind == GC_FLOATING && plane->has_blank ? nothing : NULL, data, &any, status);
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  g_autofree guint8 *data = new_plane(page);
  int status = 0;

  for (int colour = 0; colour < gc_page_colours(page) && !status; colour++) {
    read_plane(document->state, page, colour, data, &status);
    move_plane(page, colour, data, TRUE);
  }
  return check(status, gc_fail_to_decode, error);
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

static void start_file(GcWriter *writer, const File *source, int *status) {
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", writer->fd);
  File *file = writer->state = g_new0(File, 1);

  writer->free_state = file_free;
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
                    &(LONGLONG){(LONGLONG)(page->no_data - zero_of(page))}, NULL, status);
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

    if (fits_read_record(fits, i, card, status) == 0 && is_metadata(card))
      fits_delete_record(fits, i, status);
  }
  write_cards(fits, after, status);
  write_cards(fits, gc_page_find(page, GC_FITS_GPS_CARDS), status);
}

/* Moves to a plane of the source's copy, and gives its image the page's size and cards. Integers
 * with a scale become floats, since a result need not lie in their range. Returns the element at
 * which the plane then starts. */
static LONGLONG seek_plane(fitsfile *fits, const Plane *plane, const GcPage *old,
                           const GcPage *page, int *status) {
  LONGLONG sides[MAX_AXES] = {0},
           before = (plane->first - 1) / ((LONGLONG)old->width * old->height);
  int bits = 0, axes = 0;

  fits_movabs_hdu(fits, plane->hdu, NULL, status);
  fits_get_img_paramll(fits, MAX_AXES, &bits, &axes, sides, status);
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

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  const File *source = gc_writer_source_state(writer);
  const Plane *plane = source ? &g_array_index(source->planes, Plane, page->index) : NULL;
  const GcPage *old = gc_document_page(writer->source, page->index);
  const gboolean resized = old->width != page->width || old->height != page->height;
  LONGLONG count = (LONGLONG)page->width * page->height, first = 1;
  g_autofree guint8 *data = new_plane(page);
  int status = 0;

  if (!writer->state)
    start_file(writer, source, &status);
  if (status)
    return check(status, gc_fail_to_encode, error);

  fitsfile *fits = ((File *)writer->state)->fits;

  if (plane && resized && fits_is_compressed_image(source->fits, &status))
    return gc_fail_to_encode(error, _("a compressed FITS image cannot change its size"));
  if (plane)
    first = seek_plane(fits, plane, old, page, &status);
  else
    add_image(fits, page, &status);
  for (int colour = 0; colour < gc_page_colours(page) && !status; colour++) {
    move_plane(page, colour, data, FALSE);
    fits_write_img(fits, data_type(page), first + colour * count, count, data, &status);
    /* Compressed integers with a scale are clipped to their range, as any others are. */
    status = status == NUM_OVERFLOW ? 0 : status;
  }
  if (plane && (page->index + 1 == (int)source->planes->len || plane[1].hdu != plane->hdu))
    update_checksum(fits, &status);
  return check(status, gc_fail_to_encode, error);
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

static gboolean finish(GcWriter *writer, GError **error) {
  int status = 0;

  if (writer->output.strip_gps)
    erase_gps(((File *)writer->state)->fits, &status);
  fits_close_file(g_steal_pointer(&((File *)writer->state)->fits), &status);
  writer->size = (guint64)lseek(writer->fd, 0, SEEK_END);
  return check(status, gc_fail_to_encode, error);
}

static gboolean copy(GcWriter *writer, GError **error) {
  int status = 0;

  start_file(writer, writer->source->state, &status);
  return check(status, gc_fail_to_encode, error) && finish(writer, error);
}

const GcCodec gc_fits_codec = {.recognise = recognise,
                               .open = open_fits,
                               .decode = decode,
                               .encode = encode,
                               .finish = finish,
                               .copy = copy,
                               .follow = gc_fits_follow};
