/* The pages that GIMP has opened, or is to save: see batch/server/spool.h. */
#include "batch/server/spool.h"

#include "batch/codecs/codec.h"
#include "batch/plan/files.h"
#include "engine/base/pixel.h"
#include "icc/profiles.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

static void carry_blocks(const GcPage *from, GcPage *to) {
  for (guint i = 0; i < from->blocks->len; i++) {
    const GcBlock *block = from->blocks->pdata[i];

    if (block->kind == GC_BLOCK_EXIF || block->kind == GC_BLOCK_XMP || block->kind == GC_BLOCK_IPTC)
      gc_page_add(to, block->kind, NULL, g_bytes_ref(block->data));
  }
}

static void describe(GcPage *page, const GcSpoolPage *spooled) {
  const GcSpoolHeader *header = &spooled->header;
  const GcFormat *format = &header->format;
  g_autoptr(GBytes) profile = g_bytes_new(spooled->profile, header->profile_size);

  page->width = header->width;
  page->height = header->height;
  page->kind = format->type < GC_HALF ? GC_UNSIGNED : GC_FLOATING;
  page->bits = 8 * gc_type_bytes(format->type);
  page->model = gc_is_grey(format) ? GC_GREY : GC_RGB;
  page->alpha = format->alpha;
  page->linear = format->linear;
  page->orientation = GC_UPRIGHT;
  if (header->per_inch[0] > 0)
    page->resolution =
        (GcResolution){gc_rational_scaled((GcRational){1, 1}, header->per_inch[0]),
                       gc_rational_scaled((GcRational){1, 1}, header->per_inch[1]), GC_PER_INCH};
  /* GIMP 3 keeps linear pixels under a profile with a curve. */
  if (header->profile_size > 0)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL,
                format->linear && !gc_profile_is_linear(profile)
                    ? gc_profile_with_curve(profile, page->model == GC_GREY, TRUE)
                    : g_bytes_ref(profile));
  if (header->comment_size > 0)
    gc_page_add(page, GC_BLOCK_COMMENT, NULL, g_bytes_new(spooled->comment, header->comment_size));
}

static gboolean open_spool(GcDocument *document, GError **error) {
  GArray *pages = document->state = gc_spool_list(document->data, document->size);
  g_autofree char *path = gc_spool_carrier(document->name);
  g_autoptr(GcDocument) carrier = gc_document_open(path, NULL, NULL);

  document->free_state = (GDestroyNotify)g_array_unref;
  if (!pages)
    return gc_fail_cut_short(error);
  for (guint i = 0; i < pages->len; i++)
    describe(gc_document_add_page(document), &g_array_index(pages, GcSpoolPage, i));
  if (carrier)
    carry_blocks(gc_document_page(carrier, 0), gc_document_page(document, 0));
  document->states_srgb = document->format && document->format->traits & GC_HOLDS_LAYERS;
  document->hides_losses = TRUE;
  return TRUE;
}

static size_t count_samples(const GcPage *page) {
  return (size_t)page->width * (size_t)page->height * (size_t)gc_page_bands(page);
}

static gboolean is_half(const GcPage *page) {
  return page->kind == GC_FLOATING && page->bits == 16;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error G_GNUC_UNUSED) {
  const guint8 *pixels = g_array_index((GArray *)document->state, GcSpoolPage, page->index).pixels;

  if (!is_half(page))
    memcpy(page->pixels, pixels, gc_page_row_bytes(page) * (size_t)page->height);
  for (size_t i = 0; is_half(page) && i < count_samples(page); i++)
    ((float *)page->pixels)[i] =
        gc_half_to_float((guint32)gc_unpack(pixels + 2 * i, 2, G_BYTE_ORDER == G_BIG_ENDIAN));
  return TRUE;
}

static gboolean write_carrier(const GcWriter *writer, const GcPage *page, GError **error) {
  g_autofree char *path = gc_spool_carrier(writer->name);
  g_autoptr(GcPage) pixel = gc_page_new();
  g_auto(GcWriter) carrier = {.source = &(GcDocument){0},
                              .fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};

  if (carrier.fd < 0)
    return gc_fail_on_file(error, _("Cannot write \"%s\""), path);
  pixel->width = pixel->height = 1;
  pixel->pixels = g_malloc0(1);
  /* Of the formats that GIMP saves for us, only XCF holds metadata. */
  if (writer->format == &gc_file_xcf)
    carry_blocks(page, pixel);

  const gboolean written =
      gc_png_codec.encode(&carrier, pixel, error) && gc_png_codec.finish(&carrier, error);

  close(carrier.fd);
  return written;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  GBytes *profile = gc_page_data(page, GC_BLOCK_PROFILE);
  GBytes *comment = writer->format == &gc_file_xcf ? gc_page_data(page, GC_BLOCK_COMMENT) : NULL;
  const GcResolution *resolution = &page->resolution;
  const double unit =
      resolution->unit == GC_PER_CENTIMETRE ? 2.54 : resolution->unit == GC_PER_INCH;
  const GcSpoolHeader header = {.format = {is_half(page) ? GC_HALF : gc_page_type(page),
                                           gc_page_bands(page), page->alpha, page->linear,
                                           .space = GC_SRGB},
                                .width = page->width,
                                .height = page->height,
                                .per_inch = {gc_rational_value(resolution->x) * unit,
                                             gc_rational_value(resolution->y) * unit},
                                .profile_size = profile ? (guint32)g_bytes_get_size(profile) : 0,
                                .comment_size = comment ? (guint32)g_bytes_get_size(comment) : 0};

  gc_writer_put(writer, &header, sizeof header);
  if (profile)
    gc_writer_put_bytes(writer, profile);
  if (comment)
    gc_writer_put_bytes(writer, comment);
  for (size_t i = 0; is_half(page) && i < count_samples(page); i++)
    gc_pack(page->pixels + 2 * i, 2, G_BYTE_ORDER == G_BIG_ENDIAN,
            gc_float_to_half(((const float *)page->pixels)[i]));
  gc_writer_put(writer, page->pixels,
                count_samples(page) * (size_t)gc_type_bytes(header.format.type));
  return page->index > 0 || write_carrier(writer, page, error);
}

const GcCodec gc_spool_codec = {.open = open_spool, .decode = decode, .encode = encode};
