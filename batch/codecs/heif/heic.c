/* The pixels of HEIC, through libheif. */
#include "batch/codecs/heif/heif.h"
#include "batch/picture/samples.h"
#include "batch/picture/stated-colours.h"
#include "engine/base/source.h"

#include <glib/gi18n-lib.h>
#include <libheif/heif.h>

typedef struct heif_context Context;
typedef struct heif_image_handle Handle;
typedef struct heif_image Image;
typedef struct heif_encoder Encoder;
typedef struct heif_encoding_options Options;
typedef struct heif_color_profile_nclx Nclx;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handle, heif_image_handle_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, heif_image_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, heif_encoder_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, heif_encoding_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nclx, heif_nclx_color_profile_free)

typedef struct {
  GcHeif *heif;
  GBytes *file;
  Context *context;
  GHashTable *shown; /* each page's GcRect, by its item */
} Decoder;

static gboolean recognise(const GcDocument *document) {
  return gc_heif_has_brand(document, "mif1 msf1 heic heix");
}

static void decoder_free(gpointer data) {
  Decoder *decoder = data;

  heif_context_free(decoder->context);
  g_hash_table_unref(decoder->shown);
  g_bytes_unref(decoder->file);
  gc_heif_free(decoder->heif);
  g_free(decoder);
}

static gboolean check_read(struct heif_error result, GError **error) {
  if (result.subcode == heif_suberror_End_of_data)
    return gc_fail_cut_short(error);
  return result.code == heif_error_Ok || gc_fail_to_decode(error, result.message);
}

/* A tiled picture may state its colours only in its tiles. */
static void read_colours(GcDocument *document, GcPage *page, const GcHeifItem *item) {
  const guint8 *file = document->data;
  const GcHeifItem *own = item->first_input && gc_heif_property(item, "colr").at ==
                                                   gc_heif_property(item->first_input, "colr").at
                              ? item->first_input
                              : item;
  GcCursor points = {0};

  for (guint i = 0; i < own->properties->len; i++) {
    const GcBox box = g_array_index(own->properties, GcHeifProperty, i).box;
    GcCursor cursor = gc_cursor_in(file, box);

    if (!gc_box_is(box, "colr"))
      continue;
    if (gc_cursor_take(&cursor, 4) == gc_unpack("nclx", 4, TRUE))
      points = cursor;
    else if (!cursor.overran && !gc_page_block(page, GC_BLOCK_PROFILE))
      gc_page_add(page, GC_BLOCK_PROFILE, NULL,
                  gc_document_slice(document, cursor.at, cursor.end - cursor.at));
  }
  if (!points.file)
    return;

  const int primaries = (int)gc_cursor_take(&points, 2), curve = (int)gc_cursor_take(&points, 2);

  document->lossless = gc_cursor_take(&points, 2) == heif_matrix_coefficients_RGB_GBR;
  if (!gc_page_block(page, GC_BLOCK_PROFILE))
    gc_page_add_code_points(page, primaries, curve);
}

static gboolean add_page(GcDocument *document, GcHeifItem *item, GError **error) {
  const Decoder *decoder = document->state;
  GcPage *page = gc_document_add_page(document);
  g_autoptr(Handle) handle = NULL;

  if (!check_read(heif_context_get_image_handle(decoder->context, item->id, &handle), error))
    return FALSE;
  page->width = heif_image_handle_get_width(handle);
  page->height = heif_image_handle_get_height(handle);
  page->bits = CLAMP(heif_image_handle_get_luma_bits_per_pixel(handle), 8, 16);
  page->model = GC_RGB;
  page->alpha = heif_image_handle_has_alpha_channel(handle);
  page->premultiplied = page->alpha && heif_image_handle_is_premultiplied_alpha(handle);
  read_colours(document, page, item);

  const GcRect shown = gc_heif_crop_page(decoder->heif, item, page);

  g_hash_table_insert(decoder->shown, GUINT_TO_POINTER(item->id), g_memdup2(&shown, sizeof shown));
  if (item == decoder->heif->primary)
    document->primary = page;
  return TRUE;
}

static gboolean open_heic(GcDocument *document, GError **error) {
  GcHeif *heif = gc_heif_open(document, error);

  if (!heif)
    return FALSE;

  Decoder *decoder = document->state = g_new(Decoder, 1);

  *decoder = (Decoder){heif, gc_heif_simplify(heif), heif_context_alloc(),
                       g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  document->free_state = decoder_free;
  if (heif->movie.end)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It is a burst or a video in HEIF, whose frames would be lost"));
  if (!check_read(heif_context_read_from_memory_without_copy(decoder->context,
                                                             g_bytes_get_data(decoder->file, NULL),
                                                             g_bytes_get_size(decoder->file), NULL),
                  error))
    return FALSE;
  for (guint i = 0; i < heif->items->len; i++)
    if (gc_heif_is_page(heif, heif->items->pdata[i]) &&
        !add_page(document, heif->items->pdata[i], error))
      return FALSE;
  if (document->pages->len > 0)
    gc_heif_add_blocks(heif, document);
  return TRUE;
}

static enum heif_chroma interleaving(const GcPage *page) {
  if (page->bits == 8)
    return page->alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
  return page->alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  Decoder *decoder = document->state;
  g_autoptr(Handle) handle = NULL;
  g_autoptr(Image) image = NULL;
  const GcRect *shown = g_hash_table_lookup(decoder->shown, GUINT_TO_POINTER(page->item));
  int stride = 0;

  if (!check_read(heif_context_get_image_handle(decoder->context, page->item, &handle), error))
    return FALSE;
  if (!check_read(heif_decode_image(handle, &image, heif_colorspace_RGB, interleaving(page), NULL),
                  error))
    return FALSE;

  const guint8 *rows = heif_image_get_plane_readonly(image, heif_channel_interleaved, &stride);

  if (!rows || heif_image_get_width(image, heif_channel_interleaved) < shown->x + shown->w ||
      heif_image_get_height(image, heif_channel_interleaved) < shown->y + shown->h)
    return gc_fail_to_decode(error, _("its data is damaged"));
  rows += (size_t)shown->y * (size_t)stride +
          gc_page_row_bytes(page) / (size_t)page->width * (size_t)shown->x;
  gc_copy_rows(page->pixels, gc_page_row_bytes(page), rows, (size_t)stride, gc_page_row_bytes(page),
               page->height);
  if (page->bits > 8) {
    gc_samples_swap_order(page, TRUE);
    gc_samples_rescale(page, (1u << page->bits) - 1, G_MAXUINT16);
  }
  return TRUE;
}

static gboolean check_written(struct heif_error result, GError **error) {
  return result.code == heif_error_Ok || gc_fail_to_encode(error, result.message);
}

static Nclx *describe_colours(const GcWriter *writer, const GcPage *page) {
  Nclx *nclx = heif_nclx_color_profile_alloc();
  int primaries = 0, curve = 0;

  gc_heif_choose_code_points(page, &primaries, &curve);
  nclx->color_primaries = primaries;
  nclx->transfer_characteristics = curve;
  nclx->matrix_coefficients = gc_writer_keeps_lossless(writer)
                                  ? heif_matrix_coefficients_RGB_GBR
                                  : heif_matrix_coefficients_ITU_R_BT_601_6;
  nclx->full_range_flag = TRUE;
  return nclx;
}

/* Changes the page's pixels. */
static Image *make_image(const GcPage *page, int bits, const Nclx *nclx, GError **error) {
  int stride = 0;
  GBytes *profile = gc_page_data(page, GC_BLOCK_PROFILE);
  g_autoptr(Image) image = NULL;

  if (!check_written(heif_image_create(page->width, page->height, heif_colorspace_RGB,
                                       interleaving(page), &image),
                     error) ||
      !check_written(
          heif_image_add_plane(image, heif_channel_interleaved, page->width, page->height, bits),
          error))
    return NULL;
  if (bits > 8) {
    gc_samples_rescale(page, G_MAXUINT16, (1u << bits) - 1);
    gc_samples_swap_order(page, TRUE);
  }

  guint8 *rows = heif_image_get_plane(image, heif_channel_interleaved, &stride);

  gc_copy_rows(rows, (size_t)stride, page->pixels, gc_page_row_bytes(page), gc_page_row_bytes(page),
               page->height);
  heif_image_set_premultiplied_alpha(image, page->premultiplied);
  heif_image_set_nclx_color_profile(image, nclx);
  if (profile)
    heif_image_set_raw_color_profile(image, "prof", g_bytes_get_data(profile, NULL),
                                     g_bytes_get_size(profile));
  return g_steal_pointer(&image);
}

/* Reads the source's subsampling from hvcC, since libheif 1.15 does not report it. */
static const char *choose_subsampling(const GcWriter *writer, const GcPage *page) {
  enum { CHROMA_AT = 16 };
  const Decoder *source = gc_writer_source_state(writer);

  if (!source)
    return "420";

  GcCursor cursor = gc_cursor_in(source->heif->file,
                                 gc_heif_property(gc_heif_item(source->heif, page->item), "hvcC"));

  cursor.at += CHROMA_AT;
  return gc_writer_keeps_lossless(writer)
             ? "444"
             : (const char *[]){"420", "420", "422", "444"}[gc_cursor_take(&cursor, 1) & 3];
}

static Encoder *make_encoder(const GcWriter *writer, const GcPage *page, GError **error) {
  Encoder *encoder = NULL;

  if (!check_written(
          heif_context_get_encoder_for_format(writer->state, heif_compression_HEVC, &encoder),
          error))
    return NULL;
  heif_encoder_set_lossy_quality(
      encoder, gc_writer_keeps_lossless(writer) ? 100 : gc_writer_quality(writer));
  heif_encoder_set_lossless(encoder, gc_writer_keeps_lossless(writer));
  heif_encoder_set_parameter_string(encoder, "chroma", choose_subsampling(writer, page));
  return encoder;
}

static void add_metadata(Context *context, const Handle *handle, const GcBlock *block) {
  gsize size = 0;
  const void *data = g_bytes_get_data(block->data, &size);

  if (block->kind == GC_BLOCK_EXIF)
    heif_context_add_exif_metadata(context, handle, data, (int)size);
  else if (block->kind == GC_BLOCK_XMP)
    heif_context_add_XMP_metadata(context, handle, data, (int)size);
  else if (block->kind == GC_BLOCK_IPTC)
    heif_context_add_generic_metadata(context, handle, data, (int)size, "iptc", NULL);
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  const Decoder *source = gc_writer_source_state(writer);

  if (!writer->state) {
    writer->state = heif_context_alloc();
    writer->free_state = (GDestroyNotify)heif_context_free;
  }

  int bits = page->bits == 8 ? 8 : page->bits <= 10 ? 10 : 12;
  g_autoptr(Nclx) nclx = describe_colours(writer, page);
  g_autoptr(Options) options = heif_encoding_options_alloc();
  g_autoptr(Image) image = make_image(page, bits, nclx, error);
  g_autoptr(Encoder) encoder = image ? make_encoder(writer, page, error) : NULL;
  g_autoptr(Handle) handle = NULL;

  options->output_nclx_profile = nclx;
  options->macOS_compatibility_workaround_no_nclx_profile = FALSE;
  options->save_two_colr_boxes_when_ICC_and_nclx_available = TRUE;
  if (!encoder ||
      !check_written(heif_context_encode_image(writer->state, image, encoder, options, &handle),
                     error))
    return FALSE;
  for (guint i = 0; i < page->blocks->len; i++)
    add_metadata(writer->state, handle, page->blocks->pdata[i]);
  if (source && source->heif->primary && page->item == source->heif->primary->id)
    heif_context_set_primary_image(writer->state, handle);
  return TRUE;
}

static struct heif_error write_bytes(Context *context G_GNUC_UNUSED, const void *data, size_t size,
                                     void *writer) {
  gc_writer_put(writer, data, size);
  return (struct heif_error){.code = heif_error_Ok, .message = ""};
}

static gboolean finish(GcWriter *writer, GError **error) {
  struct heif_writer sink = {.writer_api_version = 1, .write = write_bytes};

  return check_written(heif_context_write(writer->state, &sink, writer), error);
}

const GcCodec gc_heic_codec = {.recognise = recognise,
                               .open = open_heic,
                               .decode = decode,
                               .encode = encode,
                               .finish = finish,
                               .copy = gc_heif_copy};
