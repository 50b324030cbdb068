#include "batch/direct/page-steps.h"

#include "batch/codecs/vips.h"
#include "batch/direct/card-codec.h"
#include "batch/direct/census.h"
#include "batch/direct/filter.h"
#include "batch/direct/reduction.h"
#include "batch/metadata/exif.h"
#include "batch/picture/fit.h"
#include "batch/picture/samples.h"
#include "batch/picture/stated-colours.h"
#include "batch/server/engine.h"
#include "batch/server/histogram-sum.h"
#include "batch/server/protocol.h"
#include "engine/job/chain.h"

#include <glib/gi18n-lib.h>

/* The recipe that takes pixels to the card or from it, and changes none. */
#define UNCHANGED "crop"

/* A filter may take hours, so it is given time for as long as it works. */
static gboolean keep_alive(double fraction G_GNUC_UNUSED, gpointer data) {
  gint64 *last = data, now = g_get_monotonic_time();

  if (now - *last >= 250 * G_TIME_SPAN_MILLISECOND) {
    gc_protocol_send(gc_protocol_parent(), "{'kind': <'alive'>}");
    *last = now;
  }
  return TRUE;
}

/* Gives it the size and the metadata that the upright result should have. */
static gboolean prepare_page(const GcConversion *conversion, GcPage *page, GError **error) {
  const GcWriter *writer = conversion->writer;
  const GcDelivery *delivery = &conversion->request->delivery;

  if ((delivery->srgb || delivery->use_profile) && gc_page_is_hdr(page))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It has an HDR curve, which --srgb and --use-profile cannot follow"));
  if (!gc_census_prepare(page, delivery, writer && writer->same_codec, NULL))
    gc_page_remove(page, GC_BLOCK_ATTACHMENT);
  return TRUE;
}

static GcPage *load_page(const GcConversion *conversion, int index, int divisor, GError **error) {
  g_autoptr(GcPage) page = gc_document_decode_reduced(conversion->source, index, divisor, error);
  const GcDelivery *delivery = &conversion->request->delivery;
  int orientation = gc_document_page(conversion->source, index)->orientation;

  if (!page || !prepare_page(conversion, page, error))
    return NULL;
  if (!gc_vips_turn(page, orientation, error) || !gc_page_fit_filters(page, error))
    return NULL;
  /* Counts that only happen to be stored with a sign. */
  if (page->kind == GC_SIGNED && delivery->depth && (int)delivery->depth != page->bits &&
      !gc_samples_any_negative(page))
    page->kind = GC_UNSIGNED;
  return g_steal_pointer(&page);
}

static gboolean is_filtered_as_bytes(const GcPage *page, const GcDelivery *delivery) {
  g_autoptr(GcPage) work = gc_page_describe_work(page, delivery);

  return gc_page_is_plain_bytes(work);
}

/* A page without pixels, which @picture has in its place; or NULL. */
static GcPage *load_on_card(const GcConversion *conversion, int index, GcCardPicture *picture) {
  g_autoptr(GcPage) page = gc_page_copy(gc_document_page(conversion->source, index));
  const GcDelivery *delivery = &conversion->request->delivery;

  if (conversion->source->format->codec != &gc_jpeg_codec ||
      !prepare_page(conversion, page, NULL) || !is_filtered_as_bytes(page, delivery) ||
      !gc_card_decode(picture, conversion->source, delivery->codec))
    return NULL;
  return g_steal_pointer(&page);
}

/* Whether the filtered pixels are needed for nothing but to be encoded. */
static gboolean is_final(const GcConversion *conversion, const GcPage *input) {
  const GcDelivery *delivery = &conversion->request->delivery;
  g_autoptr(GBytes) foreign = delivery->srgb ? gc_page_stated_profile(input) : NULL;

  return conversion->writer && !conversion->request->histogram && !foreign &&
         gc_page_is_plain_bytes(input);
}

/* With @encodes the result may go to the writer instead, and leave the page without pixels. */
static gboolean apply(const GcConversion *conversion, GcPage *page, GcCardPicture *picture,
                      const GcRecipe *recipe, gboolean encodes, const GcProgress *progress,
                      GError **error) {
  GcSource *source = &picture->source;
  g_auto(GcPageSource) on_host = {0};

  gc_page_find_space(page, &conversion->request->delivery, &source->format.space);
  if (page->pixels) {
    if (!gc_page_source_init(&on_host, page, &source->format.space, error))
      return FALSE;
    source = &on_host.memory;
  }
  if (!encodes || !gc_card_may_encode(conversion->writer, page) ||
      !gc_card_encode(conversion->writer, page, source, recipe, progress))
    return gc_page_filter(page, source, gc_server_engine(), recipe, progress, error);
  g_clear_pointer(&page->pixels, g_free);
  return gc_recipe_result_size(recipe, &page->width, &page->height, error);
}

static void describe_reshaped(GcPage *description, const GcPage *page) {
  description->extra_bands = 0;
  gc_metadata_set_size(description, page->width, page->height);
  gc_page_remove(description, GC_BLOCK_ATTACHMENT);
}

static gboolean filter_page(const GcConversion *conversion, GcPage *page, GcCardPicture *picture,
                            const GcRecipe *recipe, const GcProgress *progress, GError **error) {
  const GcDelivery *delivery = &conversion->request->delivery;
  gboolean light = conversion->writer && conversion->writer->format->traits & GC_NEEDS_LIGHT;
  g_autoptr(GcPage) input = gc_page_copy(page);
  g_autoptr(GcRecipe) unchanged = recipe || page->pixels ? NULL : gc_recipe_parse(UNCHANGED, NULL);

  if (recipe && page->model == GC_GREY && page->bits > 8 && !gc_page_block(page, GC_BLOCK_PROFILE))
    gc_file_request_warn_of_curve(recipe, page->linear);
  if (recipe && !gc_page_fit_work(page, delivery, error))
    return FALSE;
  if ((recipe || unchanged) && !apply(conversion, page, picture, recipe ? recipe : unchanged,
                                      is_final(conversion, input), progress, error))
    return FALSE;
  if (page->width != input->width || page->height != input->height) {
    describe_reshaped(input, page);
    describe_reshaped(page, page);
  }
  return gc_page_fit_delivery(page, input, delivery, light, conversion->request->notes, error);
}

static gboolean count_page(GcConversion *conversion, const GcPage *page, const GcProgress *progress,
                           GError **error) {
  GcColorSpace space;

  gc_page_find_space(page, &conversion->request->delivery, &space);

  GcHistogram *histogram = gc_page_histogram(
      page, &space, gc_server_engine(), conversion->request->delivery.binning, progress, error);

  if (histogram)
    gc_histogram_accumulate(&conversion->histogram, histogram);
  return histogram != NULL;
}

static void keep_trailer(GcConversion *conversion, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    /* The source keeps these bytes. */
    if (block->id == GC_TRAILER_ID)
      conversion->trailer = gc_writer_stored(conversion->writer, block);
  }
}

/* For pixels that the CPU has had the last word on. */
static void try_card_encoder(GcWriter *writer, const GcPage *page, const GcProgress *progress) {
  g_auto(GcPageSource) source = {0};

  if (!gc_card_may_encode(writer, page) || !gc_page_source_init(&source, page, &GC_SRGB, NULL))
    return;

  g_autoptr(GcRecipe) unchanged = gc_recipe_parse(UNCHANGED, NULL);

  gc_card_encode(writer, page, &source.memory, unchanged, progress);
}

static gboolean save_page(GcConversion *conversion, GcPage *page, const GcProgress *progress,
                          GError **error) {
  GcWriter *writer = conversion->writer;

  keep_trailer(conversion, page);
  if (!gc_page_fit_format(page, writer, error))
    return FALSE;
  if (!writer->encoded)
    try_card_encoder(writer, page, progress);
  if (writer->format->codec == &gc_jpeg_codec)
    conversion->request->encoder = writer->encoded ? GC_CODEC_GPU : GC_CODEC_CPU;
  return writer->format->codec->encode(writer, page, error);
}

gboolean gc_conversion_do_page(GcConversion *conversion, int index, GError **error) {
  GcDocument *source = conversion->source;
  const GcPage *stored = gc_document_page(source, index);
  double pixels = (double)stored->width * stored->height;
  gint64 last = g_get_monotonic_time();
  const GcProgress progress = {.report = keep_alive, .data = &last};
  g_auto(GcCardPicture) picture = {0};
  int divisor = 1;

  gc_file_request_stage(_("loading"), (double)source->size / source->pages->len + pixels / 4, 0);

  g_autoptr(GcPage) page = load_on_card(conversion, index, &picture);
  g_autoptr(GcRecipe) reduced =
      page ? NULL : gc_reduce_recipe(source, conversion->recipe, &divisor);

  if (!page && !(page = load_page(conversion, index, divisor, error)))
    return FALSE;
  gc_file_request_stage(_("filtering"), 0, pixels);
  if (!filter_page(conversion, page, &picture, reduced ? reduced : conversion->recipe, &progress,
                   error))
    return FALSE;
  if (source->format->codec == &gc_jpeg_codec)
    conversion->request->decoder = picture.document && !picture.lost ? GC_CODEC_GPU : GC_CODEC_CPU;
  if (conversion->request->histogram && !count_page(conversion, page, &progress, error))
    return FALSE;
  if (!conversion->writer)
    return TRUE;
  gc_file_request_stage(_("saving"), 0, pixels);
  return save_page(conversion, page, &progress, error);
}

GcHistogram *gc_conversion_count(const GcConversion *conversion, int index, const GcRecipe *before,
                                 GcFormat *stored, GError **error) {
  const GcDelivery *delivery = &conversion->request->delivery;
  const GcPage *listed = gc_document_page(conversion->source, index);
  gint64 last = g_get_monotonic_time();
  g_auto(GcPageSource) source = {0};
  GcColorSpace space;

  gc_file_request_stage(_("filtering"), 0, (double)listed->width * listed->height);

  g_autoptr(GcPage) page = load_page(conversion, index, 1, error);

  if (!page || !gc_page_fit_work(page, delivery, error))
    return NULL;
  gc_page_find_space(page, delivery, &space);
  if (!gc_page_source_init(&source, page, &space, error))
    return NULL;
  *stored = source.memory.format;
  return gc_engine_count(gc_server_engine(), before, &source.memory, GC_HISTOGRAM_MIN_BINS, TRUE,
                         &(GcProgress){keep_alive, &last}, error);
}
