/* PBM, PGM, PPM and PFM: a header of a few numbers, and then the bare samples. libvips reads them
 * without their largest value, their comments or any picture after the first. */
#include "batch/codecs/codec.h"
#include "batch/picture/samples.h"

#include <glib/gi18n-lib.h>
#include <math.h>

typedef struct {
  char magic; /* after the P */
  guint32 largest;
  double scale; /* PFM's, whose sign gives the byte order */
  size_t start;
} Picture;

typedef struct {
  const GcDocument *document;
  size_t at;
  GcPage *comments; /* may be NULL */
} Cursor;

static gboolean is_float(const Picture *picture) {
  return g_ascii_tolower(picture->magic) == 'f';
}

static gboolean is_bitmap(const Picture *picture) {
  return picture->magic == '1' || picture->magic == '4';
}

static gboolean is_text(const Picture *picture) {
  return picture->magic <= '3';
}

static gboolean starts_picture(const GcDocument *document, size_t at) {
  const guint8 *magic = document->data + at;

  return gc_document_holds(document, at, 3) && magic[0] == 'P' && magic[1] &&
         strchr("123456fF", magic[1]) && (g_ascii_isspace(magic[2]) || magic[2] == '#');
}

static gboolean recognise(const GcDocument *document) {
  return starts_picture(document, 0);
}

static void skip_space(Cursor *cursor) {
  const GcDocument *document = cursor->document;

  while (cursor->at < document->size) {
    size_t start = cursor->at;

    if (g_ascii_isspace(document->data[start])) {
      cursor->at++;
      continue;
    }
    if (document->data[start] != '#')
      return;
    while (cursor->at < document->size && !strchr("\r\n", document->data[cursor->at]))
      cursor->at++;
    if (cursor->comments)
      gc_page_add(cursor->comments, GC_BLOCK_COMMENT, NULL,
                  gc_document_slice(document, start + 1, cursor->at - start - 1));
  }
}

/* FALSE if no number is within @longest characters. */
static gboolean read_number(Cursor *cursor, size_t longest, double *number) {
  char word[G_ASCII_DTOSTR_BUF_SIZE] = "", *end = NULL;

  skip_space(cursor);
  memcpy(word, cursor->document->data + cursor->at,
         MIN(MIN(longest, sizeof word - 1), cursor->document->size - cursor->at));
  *number = g_ascii_strtod(word, &end);
  cursor->at += (size_t)(end - word);
  return end > word;
}

static gboolean read_header(Cursor *cursor, Picture *picture, GcPage *page) {
  double width = 0, height = 0, last = 1;

  picture->magic = (char)cursor->document->data[cursor->at + 1];
  cursor->at += 2;
  if (!read_number(cursor, G_MAXSIZE, &width) || !read_number(cursor, G_MAXSIZE, &height) ||
      (!is_bitmap(picture) && !read_number(cursor, G_MAXSIZE, &last)))
    return FALSE;
  if (!(width >= 1 && width <= G_MAXINT && height >= 1 && height <= G_MAXINT) ||
      !(is_float(picture) || (last >= 1 && last <= G_MAXUINT16)))
    return FALSE;
  picture->scale = last;
  picture->largest = is_float(picture) ? 0 : (guint32)last;
  picture->start = ++cursor->at;
  page->width = (int)width;
  page->height = (int)height;
  page->model = strchr("36F", picture->magic) ? GC_RGB : GC_GREY;
  page->kind = is_float(picture) ? GC_FLOATING : GC_UNSIGNED;
  page->bits = is_float(picture) ? 32 : (int)g_bit_storage(picture->largest);
  page->linear = is_float(picture);
  return TRUE;
}

static size_t stored_row_bytes(const Picture *picture, const GcPage *page) {
  return is_bitmap(picture) ? ((size_t)page->width + 7) / 8 : gc_page_row_bytes(page);
}

/* Only checks the samples if @page has no pixels. */
static gboolean read_text(Cursor *cursor, const Picture *picture, const GcPage *page) {
  size_t count = (size_t)page->width * (size_t)page->height * (size_t)gc_page_bands(page);

  cursor->at = MIN(cursor->at, cursor->document->size);
  for (size_t i = 0; i < count; i++) {
    double value = 0;

    if (!read_number(cursor, is_bitmap(picture) ? 1 : G_MAXSIZE, &value) || !(value >= 0))
      return FALSE;
    value = is_bitmap(picture) ? value == 0 : MIN(value, picture->largest);
    if (page->pixels && page->bits > 8)
      ((guint16 *)page->pixels)[i] = (guint16)value;
    else if (page->pixels)
      page->pixels[i] = (guint8)value;
  }
  return TRUE;
}

static gboolean read_picture(GcDocument *document, Cursor *cursor, GError **error) {
  GcPage *page = gc_document_add_page(document);
  Picture picture = {0};

  cursor->comments = page;
  if (!read_header(cursor, &picture, page))
    return gc_fail_to_decode(error, _("its data is damaged or cut short"));
  cursor->comments = NULL;
  g_array_append_val((GArray *)document->state, picture);
  if (is_text(&picture))
    return read_text(cursor, &picture, page) || gc_fail_cut_short(error);
  if (cursor->at > document->size ||
      (document->size - cursor->at) / stored_row_bytes(&picture, page) < (size_t)page->height)
    return gc_fail_cut_short(error);
  cursor->at += stored_row_bytes(&picture, page) * (size_t)page->height;
  return TRUE;
}

static const char *extension_of(const GArray *pictures) {
  const Picture *first = &g_array_index(pictures, Picture, 0);

  if (is_float(first))
    return "pfm";
  for (guint i = 1; i < pictures->len; i++)
    if (g_array_index(pictures, Picture, i).magic != first->magic)
      return "pnm";
  return is_bitmap(first) ? "pbm" : strchr("36", first->magic) ? "ppm" : "pgm";
}

static gboolean open_pnm(GcDocument *document, GError **error) {
  Cursor cursor = {.document = document};
  size_t end = 0;

  document->state = g_array_new(FALSE, FALSE, sizeof(Picture));
  document->free_state = (GDestroyNotify)g_array_unref;
  while (starts_picture(document, cursor.at)) {
    if (!read_picture(document, &cursor, error))
      return FALSE;
    end = cursor.at;
    skip_space(&cursor);
  }
  document->format = gc_file_format_find(extension_of(document->state));
  gc_document_add_trailer(document, end);
  return TRUE;
}

static void read_row(const Picture *picture, const guint8 *stored, const GcPage *page, int y) {
  guint8 *row = gc_page_row(page, is_float(picture) ? page->height - 1 - y : y);

  if (is_bitmap(picture))
    for (int x = 0; x < page->width; x++)
      row[x] = !(stored[x / 8] >> (7 - x % 8) & 1);
  else
    memcpy(row, stored, gc_page_row_bytes(page));
}

static guint32 type_maximum(const GcPage *page) {
  return page->bits > 8 ? G_MAXUINT16 : G_MAXUINT8;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error G_GNUC_UNUSED) {
  const Picture *picture = &g_array_index((GArray *)document->state, Picture, page->index);
  const guint8 *stored = document->data + picture->start;

  if (is_text(picture)) {
    read_text(&(Cursor){.document = document, .at = picture->start}, picture, page);
  } else {
    for (int y = 0; y < page->height; y++, stored += stored_row_bytes(picture, page))
      read_row(picture, stored, page, y);
    gc_samples_swap_order(page, picture->scale > 0);
  }
  if (!is_float(picture))
    gc_samples_rescale(page, picture->largest, type_maximum(page));
  return TRUE;
}

static Picture choose_picture(const GcWriter *writer, const GcPage *page) {
  const Picture *source =
      writer->same_codec ? &g_array_index((GArray *)writer->source->state, Picture, page->index)
                         : NULL;
  gboolean grey = page->model == GC_GREY;

  if (page->kind == GC_FLOATING)
    return (Picture){.magic = grey ? 'f' : 'F',
                     .scale = source && is_float(source) ? source->scale : -1};
  if (writer->format->traits & GC_NEEDS_TWO_COLOURS)
    return (Picture){.magic = '4', .largest = G_MAXUINT8, .scale = 1};
  /* A camera's 12-bit counts are not scaled. */
  return (Picture){.magic = grey ? '5' : '6',
                   .largest = source && (int)g_bit_storage(source->largest) == page->bits
                                  ? source->largest
                                  : type_maximum(page),
                   .scale = 1};
}

static void put_header(GcWriter *writer, const Picture *picture, const GcPage *page) {
  g_autoptr(GString) header = g_string_new(NULL);
  char scale[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_printf(header, "P%c\n", picture->magic);
  /* Few readers of PFM allow comments. */
  for (guint i = 0;
       i < page->blocks->len && (!is_float(picture) || writer->format == writer->source->format);
       i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (block->kind != GC_BLOCK_COMMENT)
      continue;

    g_autofree char *text = gc_bytes_to_text(block->data);

    g_string_append_printf(header, "#%s\n", g_strdelimit(text, "\r\n", ' '));
  }
  g_string_append_printf(header, "%d %d\n", page->width, page->height);
  if (is_float(picture))
    g_string_append_printf(header, "%s\n",
                           g_ascii_formatd(scale, sizeof scale,
                                           fabs(picture->scale) == 1 ? "%.1f" : "%.6g",
                                           picture->scale));
  else if (!is_bitmap(picture))
    g_string_append_printf(header, "%u\n", picture->largest);
  gc_writer_put(writer, header->str, header->len);
}

static void put_bits(GcWriter *writer, const GcPage *page, int y) {
  size_t bytes = ((size_t)page->width + 7) / 8;
  g_autofree guint8 *bits = g_malloc0(bytes);

  for (int x = 0; x < page->width; x++)
    bits[x / 8] |= (guint8)((gc_page_row(page, y)[x] < 128) << (7 - x % 8));
  gc_writer_put(writer, bits, bytes);
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error G_GNUC_UNUSED) {
  Picture picture = choose_picture(writer, page);

  put_header(writer, &picture, page);
  if (!is_float(&picture))
    gc_samples_rescale(page, type_maximum(page), picture.largest);
  gc_samples_swap_order(page, picture.scale > 0);
  for (int y = 0; y < page->height; y++)
    if (is_bitmap(&picture))
      put_bits(writer, page, y);
    else
      gc_writer_put(writer, gc_page_row(page, is_float(&picture) ? page->height - 1 - y : y),
                    gc_page_row_bytes(page));
  return TRUE;
}

const GcCodec gc_pnm_codec = {
    .recognise = recognise, .open = open_pnm, .decode = decode, .encode = encode};
