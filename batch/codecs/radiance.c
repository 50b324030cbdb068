/* Radiance's RGBE. libvips does the pixels, and the header's lines are copied. */
#include "batch/codecs/vips.h"
#include "batch/picture/stated-colours.h"

#include <glib/gi18n-lib.h>

#define FORMAT_LINE "FORMAT=32-bit_rle_rgbe"

static gboolean recognise(const GcDocument *document) {
  return gc_bytes_start_with(document->bytes, "#?RADIANCE", 10) ||
         gc_bytes_start_with(document->bytes, "#?RGBE", 6);
}

/* The size follows the first empty line. NULL if no line is empty. */
static const guint8 *find_size_line(const guint8 *data, size_t size) {
  const guint8 *gap = memmem(data, size, "\n\n", 2);

  return gap ? gap + 2 : NULL;
}

static gboolean read_lines(GcPage *page, const char *header, GError **error) {
  g_auto(GStrv) lines = g_strsplit(header, "\n", -1);

  for (char **line = lines + 1; *line; line++) {
    if (g_str_has_prefix(*line, "FORMAT=") && !g_str_has_prefix(*line, FORMAT_LINE))
      return gc_fail_unsupported(error, _("its colour model is not supported"));
    if (g_str_has_prefix(*line, "PRIMARIES="))
      gc_page_add_stored(page, GC_BLOCK_COLOUR, _("Radiance header"), GC_ID_RADIANCE_PRIMARIES,
                         g_bytes_new(*line, strlen(*line)));
    else if (**line && !g_str_has_prefix(*line, "FORMAT="))
      gc_page_add_stored(page, **line == '#' ? GC_BLOCK_METADATA : GC_BLOCK_OTHER,
                         _("Radiance header"), 0, g_bytes_new(*line, strlen(*line)));
  }
  return TRUE;
}

/* "-Y 480 +X 640" has the top row first, and the left pixel first in it. */
static gboolean read_size(GcPage *page, const char *line) {
  static const char *const orders[] = {"-Y+X", "-Y-X", "+Y-X", "+Y+X",
                                       "+X-Y", "-X-Y", "-X+Y", "+X+Y"};
  g_auto(GStrv) words = g_regex_split_simple(" +", line, G_REGEX_RAW, 0);

  if (g_strv_length(words) < 4)
    return FALSE;

  g_autofree char *order = g_strconcat(words[0], words[2], NULL);

  page->height = (int)MIN(g_ascii_strtoull(words[1], NULL, 10), G_MAXINT);
  page->width = (int)MIN(g_ascii_strtoull(words[3], NULL, 10), G_MAXINT);
  for (int i = 0; i < (int)G_N_ELEMENTS(orders); i++)
    if (g_str_equal(order, orders[i]))
      page->orientation = GC_UPRIGHT + i;
  return page->orientation != 0;
}

static gboolean open_radiance(GcDocument *document, GError **error) {
  const guint8 *line = find_size_line(document->data, document->size);
  const guint8 *end =
      line ? memchr(line, '\n', document->size - (size_t)(line - document->data)) : NULL;

  if (!end)
    return gc_fail_cut_short(error);

  g_autofree char *header = g_strndup((const char *)document->data, (gsize)(line - document->data));
  g_autofree char *size = g_strndup((const char *)line, (gsize)(end - line));
  GcPage *page = gc_document_add_page(document);

  page->model = GC_RGB;
  page->kind = GC_FLOATING;
  page->bits = 32;
  page->linear = TRUE;
  document->copyable = TRUE;
  document->state = gc_bytes_from(document->bytes, (size_t)(end + 1 - document->data));
  document->free_state = (GDestroyNotify)g_bytes_unref;
  if (!read_size(page, size))
    return gc_fail_to_decode(error, _("its data is damaged"));
  return read_lines(page, header, error);
}

/* libvips gets the rows under a plain header, as it refuses some that other programs write. */
static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  g_autofree char *header =
      g_strdup_printf("#?RADIANCE\n" FORMAT_LINE "\n\n-Y %d +X %d\n", page->height, page->width);
  g_autoptr(GBytes) plain = gc_bytes_prefixed(header, strlen(header), document->state);
  g_autoptr(GcImage) packed = NULL, light = NULL;

  if (vips_radload_buffer((void *)g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), &packed,
                          "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_WARNING,
                          NULL) != 0 ||
      vips_rad2float(packed, &light, NULL) != 0)
    return gc_vips_fail(gc_fail_to_decode, error);
  return gc_vips_read(light, 0, page, error);
}

static void put_header(GcWriter *writer, const GcPage *page) {
  gc_writer_put(writer, "#?RADIANCE\n", strlen("#?RADIANCE\n"));
  for (guint i = 0; i < page->blocks->len; i++) {
    GBytes *line = ((const GcBlock *)page->blocks->pdata[i])->stored;

    if (line) {
      gc_writer_put_bytes(writer, line);
      gc_writer_put(writer, "\n", 1);
    }
  }
  gc_writer_put(writer, FORMAT_LINE "\n\n", strlen(FORMAT_LINE "\n\n"));
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  g_autoptr(GcImage) light =
      vips_image_new_from_memory(page->pixels, gc_page_row_bytes(page) * (size_t)page->height,
                                 page->width, page->height, 3, VIPS_FORMAT_FLOAT);
  g_autoptr(GcImage) packed = NULL;
  g_autofree guint8 *file = NULL;
  size_t size = 0;

  if (!light || vips_float2rad(light, &packed, NULL) != 0 ||
      vips_radsave_buffer(packed, (void **)&file, &size, NULL) != 0)
    return gc_vips_fail(gc_fail_to_encode, error);

  const guint8 *picture = find_size_line(file, size);

  if (!picture)
    return gc_fail_to_encode(error, "libvips");
  put_header(writer, page);
  gc_writer_put(writer, picture, size - (size_t)(picture - file));
  return TRUE;
}

static gboolean copy(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  const GcDocument *source = writer->source;
  const guint8 *picture = find_size_line(source->data, source->size);

  put_header(writer, writer->planned->pdata[0]);
  gc_writer_put(writer, picture, source->size - (size_t)(picture - source->data));
  return TRUE;
}

const GcCodec gc_radiance_codec = {.recognise = recognise,
                                   .open = open_radiance,
                                   .decode = decode,
                                   .encode = encode,
                                   .copy = copy};
