/* HEIF and AVIF, through libheif. */
#include "batch/codecs/codec.h"
#include "batch/metadata/exif.h"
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

#define XMP_TYPE "application/rdf+xml"

/* The primaries and the curve, as H.273 numbers them. */
enum { CODE_POINTS = 2, BRANDS_BYTES = 256 };

typedef struct {
  Context *context;
  heif_item_id *ids; /* of the pages */
  heif_item_id primary;
} Decoder;

static gboolean has_brand(const GcDocument *document, const char *brand) {
  int size = (int)MIN(document->size, BRANDS_BYTES);

  return heif_has_compatible_brand(document->data, size, brand) == 1 ||
         heif_read_main_brand(document->data, size) == heif_fourcc_to_brand(brand);
}

static gboolean is_av1(const GcDocument *document) {
  return has_brand(document, "avif") || has_brand(document, "avis");
}

static gboolean recognise(const GcDocument *document) {
  return is_av1(document) || has_brand(document, "mif1") || has_brand(document, "msf1") ||
         has_brand(document, "heic") || has_brand(document, "heix");
}

static void decoder_free(gpointer data) {
  Decoder *decoder = data;

  heif_context_free(decoder->context);
  g_free(decoder->ids);
  g_free(decoder);
}

static gboolean check_read(struct heif_error result, GError **error) {
  if (result.subcode == heif_suberror_End_of_data)
    return gc_fail_cut_short(error);
  return result.code == heif_error_Ok || gc_fail_to_decode(error, result.message);
}

static gboolean read_metadata(GcPage *page, const Handle *handle, heif_item_id id, GError **error) {
  size_t size = heif_image_handle_get_metadata_size(handle, id);
  void *data = g_malloc(size + 1);
  g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
  const char *type = heif_image_handle_get_metadata_type(handle, id);

  if (!check_read(heif_image_handle_get_metadata(handle, id, data), error))
    return FALSE;
  if (g_str_equal(type, "Exif"))
    gc_page_add(page, GC_BLOCK_EXIF, NULL, gc_exif_from_box(bytes));
  else if (g_str_equal(heif_image_handle_get_metadata_content_type(handle, id), XMP_TYPE))
    gc_page_add(page, GC_BLOCK_XMP, NULL, g_bytes_ref(bytes));
  else if (g_str_equal(type, "iptc"))
    gc_page_add(page, GC_BLOCK_IPTC, NULL, g_bytes_ref(bytes));
  else
    gc_page_add(page, GC_BLOCK_METADATA, _("private metadata"), g_bytes_ref(bytes));
  return TRUE;
}

static void read_colours(GcDocument *document, GcPage *page, const Handle *handle) {
  size_t size = heif_image_handle_get_raw_color_profile_size(handle);
  g_autofree void *profile = g_malloc(size);
  g_autoptr(Nclx) nclx = NULL;

  if (size > 0 && heif_image_handle_get_raw_color_profile(handle, profile).code == heif_error_Ok)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL, g_bytes_new(profile, size));
  if (heif_image_handle_get_nclx_color_profile(handle, &nclx).code != heif_error_Ok)
    return;

  const guint8 points[CODE_POINTS] = {nclx->color_primaries, nclx->transfer_characteristics};

  document->lossless = nclx->matrix_coefficients == heif_matrix_coefficients_RGB_GBR;
  /* sRGB, or nothing stated, is what every format assumes. */
  if (points[0] > heif_color_primaries_unspecified ||
      (points[1] != heif_transfer_characteristic_IEC_61966_2_1 &&
       points[1] != heif_transfer_characteristic_unspecified))
    gc_page_add_stored(page, GC_BLOCK_COLOUR, _("color description"), GC_ID_CODE_POINTS,
                       g_bytes_new(points, sizeof points));
}

static gboolean add_page(GcDocument *document, const Handle *handle, GError **error) {
  GcPage *page = gc_document_add_page(document);
  int count = heif_image_handle_get_number_of_metadata_blocks(handle, NULL);
  g_autofree heif_item_id *ids = g_new(heif_item_id, count);

  page->width = heif_image_handle_get_width(handle);
  page->height = heif_image_handle_get_height(handle);
  page->bits = CLAMP(heif_image_handle_get_luma_bits_per_pixel(handle), 8, 16);
  page->model = GC_RGB;
  page->alpha = heif_image_handle_has_alpha_channel(handle);
  page->premultiplied = page->alpha && heif_image_handle_is_premultiplied_alpha(handle);
  /* libheif turns the picture as the container says, and EXIF only repeats that. */
  page->orientation = GC_UPRIGHT;
  read_colours(document, page, handle);
  if (heif_image_handle_get_number_of_auxiliary_images(handle,
                                                       LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA) ||
      heif_image_handle_has_depth_image(handle))
    gc_page_add(page, GC_BLOCK_ATTACHMENT, _("depth or gain map"), g_bytes_new(NULL, 0));
  count = heif_image_handle_get_list_of_metadata_block_IDs(handle, NULL, ids, count);
  for (int i = 0; i < count; i++)
    if (!read_metadata(page, handle, ids[i], error))
      return FALSE;
  return TRUE;
}

static gboolean open_heif(GcDocument *document, GError **error) {
  Decoder *decoder = g_new0(Decoder, 1);

  document->state = decoder;
  document->free_state = decoder_free;
  document->format = gc_direct_format_find(is_av1(document) ? "avif" : "heic");
  decoder->context = heif_context_alloc();
  if (has_brand(document, "msf1") || has_brand(document, "avis"))
    return gc_fail_animated(document, error);
  if (!check_read(heif_context_read_from_memory_without_copy(decoder->context, document->data,
                                                             document->size, NULL),
                  error))
    return FALSE;

  int count = heif_context_get_number_of_top_level_images(decoder->context);

  decoder->ids = g_new(heif_item_id, count);
  count = heif_context_get_list_of_top_level_image_IDs(decoder->context, decoder->ids, count);
  heif_context_get_primary_image_ID(decoder->context, &decoder->primary);
  for (int i = 0; i < count; i++) {
    g_autoptr(Handle) handle = NULL;

    if (!check_read(heif_context_get_image_handle(decoder->context, decoder->ids[i], &handle),
                    error) ||
        !add_page(document, handle, error))
      return FALSE;
  }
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
  int stride = 0;

  if (!check_read(
          heif_context_get_image_handle(decoder->context, decoder->ids[page->index], &handle),
          error))
    return FALSE;
  if (!check_read(heif_decode_image(handle, &image, heif_colorspace_RGB, interleaving(page), NULL),
                  error))
    return FALSE;

  const guint8 *rows = heif_image_get_plane_readonly(image, heif_channel_interleaved, &stride);

  if (!rows || heif_image_get_width(image, heif_channel_interleaved) != page->width ||
      heif_image_get_height(image, heif_channel_interleaved) != page->height)
    return gc_fail_to_decode(error, _("its data is damaged"));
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

static gboolean is_lossless(const GcWriter *writer) {
  return writer->same_codec && writer->source->lossless && !writer->delivery.quality;
}

/* It is written beside a profile too: without it, readers guess how colours became luma. */
static Nclx *describe_colours(const GcWriter *writer, const GcPage *page) {
  const GcBlock *block = gc_page_block(page, GC_BLOCK_COLOUR);
  GBytes *stored = block ? gc_writer_stored(writer, block) : NULL;
  const guint8 *points = stored ? g_bytes_get_data(stored, NULL) : NULL;
  gboolean profiled = gc_page_block(page, GC_BLOCK_PROFILE) != NULL;
  Nclx *nclx = heif_nclx_color_profile_alloc();

  nclx->color_primaries = points     ? points[0]
                          : profiled ? heif_color_primaries_unspecified
                                     : heif_color_primaries_ITU_R_BT_709_5;
  nclx->transfer_characteristics = points     ? points[1]
                                   : profiled ? heif_transfer_characteristic_unspecified
                                              : heif_transfer_characteristic_IEC_61966_2_1;
  nclx->matrix_coefficients = is_lossless(writer) ? heif_matrix_coefficients_RGB_GBR
                                                  : heif_matrix_coefficients_ITU_R_BT_601_6;
  nclx->full_range_flag = TRUE;
  return nclx;
}

/* It changes the page's pixels. */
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

/* The source's, from its first codec configuration box. libheif 1.15 does not pass that on. */
static const char *find_subsampling(const GcDocument *source) {
  enum { AV1_AT = 6, AV1_ACROSS = 8, AV1_DOWN = 4, HEVC_AT = 20 };
  gboolean av1 = is_av1(source);
  const guint8 *box = memmem(source->data, source->size, av1 ? "av1C" : "hvcC", 4);

  if (!box || !gc_document_holds(source, (guint64)(box - source->data), HEVC_AT + 1))
    return "420";
  if (av1)
    return box[AV1_AT] & AV1_DOWN ? "420" : box[AV1_AT] & AV1_ACROSS ? "422" : "444";
  return (const char *[]){"420", "420", "422", "444"}[box[HEVC_AT] & 3];
}

/* libheif 1.15 gives AV1 of 10 bits a profile that allows only 4:2:2, and its encoder aborts. */
static gboolean needs_422(const GcWriter *writer, int bits) {
  return heif_get_version_number() < 0x01110000 && g_str_equal(writer->format->extension, "avif") &&
         bits > 8 && bits <= 10;
}

static Encoder *make_encoder(const GcWriter *writer, const GcPage *page, GError **error) {
  const char *subsampling = writer->same_codec ? find_subsampling(writer->source) : "420";
  gboolean av1 = g_str_equal(writer->format->extension, "avif");
  Encoder *encoder = NULL;

  if (!check_written(
          heif_context_get_encoder_for_format(
              writer->state, av1 ? heif_compression_AV1 : heif_compression_HEVC, &encoder),
          error))
    return NULL;
  heif_encoder_set_lossy_quality(encoder, is_lossless(writer) ? 100 : gc_writer_quality(writer));
  heif_encoder_set_lossless(encoder, is_lossless(writer));
  if (!is_lossless(writer) && needs_422(writer, page->bits)) {
    if (g_str_equal(subsampling, "444"))
      gc_note(writer->notes, GC_NOTE_LOSS,
              _("its color is subsampled to 4:2:2, for libheif's sake"));
    subsampling = "422";
  }
  heif_encoder_set_parameter_string(encoder, "chroma", is_lossless(writer) ? "444" : subsampling);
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
  const Decoder *source = writer->same_codec ? writer->source->state : NULL;

  if (!writer->state) {
    writer->state = heif_context_alloc();
    writer->free_state = (GDestroyNotify)heif_context_free;
  }

  int bits = page->bits == 8 ? 8 : page->bits <= 10 ? 10 : 12;

  if (is_lossless(writer) && needs_422(writer, bits))
    bits = 12;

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
  if (source && source->ids[page->index] == source->primary)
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

const GcCodec gc_heif_codec = {.recognise = recognise,
                               .open = open_heif,
                               .decode = decode,
                               .encode = encode,
                               .finish = finish};
