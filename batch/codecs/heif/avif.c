/* The pixels of AVIF, still and animated, through libavif. */
#include "batch/codecs/heif/heif.h"
#include "batch/picture/stated-colours.h"
#include "engine/base/source.h"

#include <avif/avif.h>
#include <glib/gi18n-lib.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(avifImage, avifImageDestroy)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(avifRWData, avifRWDataFree)

/* The speed is avifenc's default. The frames are an hour's at 60 a second. */
enum { SPEED = 6, MAX_FRAMES = 3600 * 60, MS_PER_SECOND = 1000 };

/* How long browsers show a frame whose delay is 0. */
enum { UNSTATED_DELAY_MS = 100 };

typedef struct {
  avifDecoder *avif;
  GBytes *file;
  GcRect shown;
} Decoder;

static gboolean recognise(const GcDocument *document) {
  return gc_heif_has_brand(document, "avif avis");
}

static void decoder_free(gpointer data) {
  Decoder *decoder = data;

  avifDecoderDestroy(decoder->avif);
  g_bytes_unref(decoder->file);
  g_free(decoder);
}

static gboolean check_read(const Decoder *decoder, avifResult result, GError **error) {
  if (result == AVIF_RESULT_TRUNCATED_DATA)
    return gc_fail_cut_short(error);
  if (result != AVIF_RESULT_OK)
    return gc_fail_to_decode(error, *decoder->avif->diag.error ? decoder->avif->diag.error
                                                               : avifResultToString(result));
  return TRUE;
}

/* libavif takes the colours from the AV1 stream where the container states none. */
static void describe(GcPage *page, const avifDecoder *avif) {
  const avifImage *image = avif->image;

  page->width = (int)image->width;
  page->height = (int)image->height;
  page->bits = (int)CLAMP(image->depth, 8, 16);
  page->model = GC_RGB;
  page->alpha = avif->alphaPresent;
  if (image->icc.size > 0)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL, g_bytes_new(image->icc.data, image->icc.size));
  else
    gc_page_add_code_points(page, image->colorPrimaries, image->transferCharacteristics);
}

static avifImageTiming timing_of(const Decoder *decoder, int index) {
  avifImageTiming timing = {0};

  avifDecoderNthImageTiming(decoder->avif, (guint32)index, &timing);
  return timing;
}

static gboolean open_avif(GcDocument *document, GError **error) {
  g_autoptr(GcHeif) heif = gc_heif_open(document, error);

  if (!heif)
    return FALSE;

  Decoder *decoder = document->state = g_new(Decoder, 1);
  GcPage *first = gc_document_add_page(document);

  *decoder = (Decoder){.avif = avifDecoderCreate(), .file = gc_heif_simplify(heif)};
  document->free_state = decoder_free;
  decoder->avif->strictFlags = AVIF_STRICT_DISABLED;
  decoder->avif->ignoreExif = decoder->avif->ignoreXMP = AVIF_TRUE;
  decoder->avif->imageCountLimit = MAX_FRAMES;
  decoder->avif->requestedSource =
      heif->movie.end ? AVIF_DECODER_SOURCE_TRACKS : AVIF_DECODER_SOURCE_PRIMARY_ITEM;
  avifDecoderSetIOMemory(decoder->avif, g_bytes_get_data(decoder->file, NULL),
                         g_bytes_get_size(decoder->file));
  if (!check_read(decoder, avifDecoderParse(decoder->avif), error))
    return FALSE;
  describe(first, decoder->avif);
  decoder->shown = gc_heif_crop_page(heif, heif->primary, first);
  document->lossless =
      decoder->avif->image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY;
  document->animated = decoder->avif->imageCount > 1;
  document->plays = gc_heif_plays(heif);
  for (int i = 0; document->animated && i < decoder->avif->imageCount; i++)
    (i > 0 ? gc_document_add_like(document, first) : first)->delay_ms =
        (int)fmin(round(timing_of(decoder, i).duration * MS_PER_SECOND), G_MAXINT);
  gc_heif_add_blocks(heif, document);
  return TRUE;
}

/* FALSE if the rows are too long for libavif. */
static gboolean point_to_pixels(avifRGBImage *rgb, const avifImage *image, const GcPage *page) {
  avifRGBImageSetDefaults(rgb, image);
  rgb->depth = page->bits > 8 ? 16 : 8;
  rgb->format = page->alpha ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
  rgb->pixels = page->pixels;
  rgb->rowBytes = (guint32)gc_page_row_bytes(page);
  return gc_page_row_bytes(page) <= G_MAXUINT32;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  const Decoder *decoder = document->state;
  const GcRect shown = decoder->shown;
  g_autoptr(GcPage) coded = gc_page_copy(page);
  avifRGBImage rgb;

  if (!check_read(decoder, avifDecoderNthImage(decoder->avif, (guint32)page->index), error))
    return FALSE;
  coded->width = (int)decoder->avif->image->width;
  coded->height = (int)decoder->avif->image->height;
  if (shown.x + shown.w > coded->width || shown.y + shown.h > coded->height)
    return gc_fail_to_decode(error, _("its data is damaged"));
  if (!gc_page_allocate(coded, error))
    return FALSE;
  if (!check_read(decoder,
                  point_to_pixels(&rgb, decoder->avif->image, coded)
                      ? avifImageYUVToRGB(decoder->avif->image, &rgb)
                      : AVIF_RESULT_INVALID_ARGUMENT,
                  error))
    return FALSE;
  gc_copy_rows(page->pixels, gc_page_row_bytes(page), gc_page_pixel_at(coded, shown.x, shown.y),
               gc_page_row_bytes(coded), gc_page_row_bytes(page), page->height);
  return TRUE;
}

static gboolean check_written(avifResult result, GError **error) {
  return result == AVIF_RESULT_OK || gc_fail_to_encode(error, avifResultToString(result));
}

static avifEncoder *make_encoder(const GcWriter *writer) {
  const Decoder *source = gc_writer_source_state(writer);
  avifEncoder *encoder = avifEncoderCreate();
  const int quality = gc_writer_keeps_lossless(writer) ? 100 : gc_writer_quality(writer);

  encoder->speed = SPEED;
  encoder->timescale = source && writer->source->animated ? source->avif->timescale : MS_PER_SECOND;
#if AVIF_VERSION_MAJOR >= 1
  encoder->quality = quality;
  encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
  encoder->repetitionCount = writer->source->plays - 1;
#else
  encoder->minQuantizer = encoder->maxQuantizer =
      ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
#endif
  return encoder;
}

/* A grey source may have gained colours. */
static avifPixelFormat choose_subsampling(const GcWriter *writer) {
  const Decoder *source = gc_writer_source_state(writer);
  const avifPixelFormat own = source ? source->avif->image->yuvFormat : AVIF_PIXEL_FORMAT_YUV420;

  return gc_writer_keeps_lossless(writer)  ? AVIF_PIXEL_FORMAT_YUV444
         : own == AVIF_PIXEL_FORMAT_YUV400 ? AVIF_PIXEL_FORMAT_YUV420
                                           : own;
}

static avifImage *make_image(const GcWriter *writer, const GcPage *page) {
  avifImage *image = avifImageCreate((guint32)page->width, (guint32)page->height,
                                     page->bits <= 8    ? 8
                                     : page->bits <= 10 ? 10
                                                        : 12,
                                     choose_subsampling(writer));
  GBytes *profile = gc_page_data(page, GC_BLOCK_PROFILE), *exif = gc_page_data(page, GC_BLOCK_EXIF),
         *xmp = gc_page_data(page, GC_BLOCK_XMP);
  int primaries = 0, curve = 0;

  gc_heif_choose_code_points(page, &primaries, &curve);
  image->colorPrimaries = (avifColorPrimaries)primaries;
  image->transferCharacteristics = (avifTransferCharacteristics)curve;
  image->matrixCoefficients = gc_writer_keeps_lossless(writer) ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
                                                               : AVIF_MATRIX_COEFFICIENTS_BT601;
  if (profile)
    avifImageSetProfileICC(image, g_bytes_get_data(profile, NULL), g_bytes_get_size(profile));
  if (exif && (gc_bytes_start_with(exif, "II*", 4) || gc_bytes_start_with(exif, "MM\0*", 4)))
    avifImageSetMetadataExif(image, g_bytes_get_data(exif, NULL), g_bytes_get_size(exif));
  if (xmp)
    avifImageSetMetadataXMP(image, g_bytes_get_data(xmp, NULL), g_bytes_get_size(xmp));
  return image;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  g_autoptr(avifImage) image = make_image(writer, page);
  const Decoder *source = gc_writer_source_state(writer);
  const guint64 duration = source
                               ? timing_of(source, page->index).durationInTimescales
                               : (guint64)(page->delay_ms > 0 ? page->delay_ms : UNSTATED_DELAY_MS);
  avifRGBImage rgb;

  if (!writer->state) {
    writer->state = make_encoder(writer);
    writer->free_state = (GDestroyNotify)avifEncoderDestroy;
  }
  if (!check_written(point_to_pixels(&rgb, image, page) ? avifImageRGBToYUV(image, &rgb)
                                                        : AVIF_RESULT_INVALID_ARGUMENT,
                     error))
    return FALSE;
  return check_written(avifEncoderAddImage(writer->state, image, MAX(duration, 1),
                                           writer->planned->len > 1 ? AVIF_ADD_IMAGE_FLAG_NONE
                                                                    : AVIF_ADD_IMAGE_FLAG_SINGLE),
                       error);
}

static gboolean finish(GcWriter *writer, GError **error) {
  g_auto(avifRWData) file = AVIF_DATA_EMPTY;

  if (!check_written(avifEncoderFinish(writer->state, &file), error))
    return FALSE;
  gc_writer_put(writer, file.data, file.size);
  return TRUE;
}

const GcCodec gc_avif_codec = {.recognise = recognise,
                               .open = open_avif,
                               .decode = decode,
                               .encode = encode,
                               .finish = finish,
                               .copy = gc_heif_copy};
