#include "batch/direct/convert.h"

#include "batch/direct/census.h"
#include "batch/direct/filter.h"
#include "batch/direct/fit.h"
#include "batch/direct/metadata.h"
#include "batch/direct/samples.h"
#include "batch/direct/server-engine.h"
#include "batch/direct/stated-colours.h"
#include "batch/direct/vips.h"
#include "batch/jobs/files.h"
#include "batch/jobs/histogram-sum.h"
#include "batch/jobs/output.h"
#include "batch/jobs/protocol.h"
#include "batch/jobs/stack.h"
#include "engine/job/chain.h"
#include "plot/export.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <math.h>

typedef struct {
  GcFileRequest *request;
  GcDocument *source;
  const GcRecipe *recipe;
  GcWriter *writer; /* NULL if only a histogram is written */
  GcHistogram *histogram;
  GBytes *trailer; /* what is to follow the pictures; may be NULL */
} Conversion;

const GcDirectFormat *gc_direct_target(const GcFileRequest *request, const GcDocument *source) {
  if (!request->image)
    return NULL;
  return request->convert ? gc_direct_format_find(gc_file_extension(request->image))
                          : source->format;
}

gboolean gc_document_check_memory(const GcDocument *document, const GcDirectFormat *target,
                                  const GcRecipe *recipe, const GcDelivery *delivery, int limit_mb,
                                  GError **error) {
  for (int i = 0; i < (int)document->pages->len; i++) {
    g_autoptr(GcPage) page = gc_page_describe_work(gc_document_page(document, i), delivery);
    GcPage result = *page;

    gc_recipe_result_size(recipe, &result.width, &result.height, NULL);

    double encoder = target ? (double)target->encoder_bytes * result.width * result.height : 0;
    double mb =
        ceil((MAX(gc_page_peak_bytes(page), gc_page_peak_bytes(&result)) + encoder) / (1 << 20));

    if (mb > limit_mb)
      return gc_fail(error, GC_ERROR_MEMORY,
                     _("Its %d x %d pixels need %.0f MB of memory, but only %d MB are free"),
                     MAX(page->width, result.width), MAX(page->height, result.height), mb,
                     limit_mb);
  }
  return TRUE;
}

/* A filter may take hours, so it is given time for as long as it works. */
static gboolean keep_alive(double fraction G_GNUC_UNUSED, gpointer data) {
  gint64 *last = data, now = g_get_monotonic_time();

  if (now - *last >= 250 * G_TIME_SPAN_MILLISECOND) {
    gc_protocol_send(gc_protocol_parent(), "{'kind': <'alive'>}");
    *last = now;
  }
  return TRUE;
}

/* The page upright, with the metadata that the result should have. */
static GcPage *load_page(const Conversion *conversion, int index, GError **error) {
  g_autoptr(GcPage) page = gc_document_decode(conversion->source, index, error);
  const GcWriter *writer = conversion->writer;
  const GcDelivery *delivery = &conversion->request->delivery;

  if (!page)
    return NULL;

  int orientation = page->orientation;

  if ((delivery->srgb || delivery->use_profile) && gc_page_is_hdr(page)) {
    gc_fail(error, GC_ERROR_FAILED,
            _("It has an HDR curve, which --srgb and --use-profile cannot follow"));
    return NULL;
  }
  if (!gc_census_prepare(page, delivery, writer && writer->same_codec, NULL))
    gc_page_remove(page, GC_BLOCK_ATTACHMENT);
  if (!gc_vips_turn(page, orientation, error) || !gc_page_fit_filters(page, error))
    return NULL;
  /* Counts that only happen to be stored with a sign. */
  if (page->kind == GC_SIGNED && delivery->depth && (int)delivery->depth != page->bits &&
      !gc_samples_any_negative(page))
    page->kind = GC_UNSIGNED;
  return g_steal_pointer(&page);
}

static void describe_reshaped(GcPage *description, const GcPage *page) {
  description->extra_bands = 0;
  gc_metadata_set_size(description, page->width, page->height);
  gc_page_remove(description, GC_BLOCK_ATTACHMENT);
}

static gboolean filter_page(const Conversion *conversion, GcPage *page, const GcProgress *progress,
                            GError **error) {
  const GcDelivery *delivery = &conversion->request->delivery;
  gboolean light = conversion->writer && conversion->writer->format->traits & GC_NEEDS_LIGHT;
  g_autoptr(GcPage) input = gc_page_copy(page);
  GcColorSpace space;

  if (conversion->recipe) {
    if (page->model == GC_GREY && page->bits > 8 && !gc_page_block(page, GC_BLOCK_PROFILE))
      gc_file_request_warn_of_curve(conversion->recipe, page->linear);
    if (!gc_page_fit_work(page, delivery, error))
      return FALSE;
    gc_page_find_space(page, delivery, &space);
    if (!gc_page_filter(page, &space, gc_server_engine(), conversion->recipe, progress, error))
      return FALSE;
  }
  if (page->width != input->width || page->height != input->height) {
    describe_reshaped(input, page);
    describe_reshaped(page, page);
  }
  return gc_page_fit_delivery(page, input, delivery, light, conversion->request->notes, error);
}

static gboolean count_page(Conversion *conversion, const GcPage *page, const GcProgress *progress,
                           GError **error) {
  GcColorSpace space;

  gc_page_find_space(page, &conversion->request->delivery, &space);

  GcHistogram *histogram = gc_page_histogram(
      page, &space, gc_server_engine(), conversion->request->delivery.binning, progress, error);

  if (histogram)
    gc_histogram_accumulate(&conversion->histogram, histogram);
  return histogram != NULL;
}

/* A failure to write is the cause of whatever else the codec says. */
static gboolean check_written(const Conversion *conversion, gboolean encoded, GError **error) {
  if (!conversion->writer->write_errno)
    return encoded;
  g_clear_error(error);
  errno = conversion->writer->write_errno;
  return gc_fail_on_file(error, _("Cannot write \"%s\""), conversion->request->image);
}

static void keep_trailer(Conversion *conversion, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    /* The source keeps these bytes. */
    if (block->id == GC_TRAILER_ID)
      conversion->trailer = gc_writer_stored(conversion->writer, block);
  }
}

static gboolean convert_page(Conversion *conversion, int index, GError **error) {
  const GcPage *stored = gc_document_page(conversion->source, index);
  double pixels = (double)stored->width * stored->height;
  GcWriter *writer = conversion->writer;
  gint64 last = g_get_monotonic_time();
  const GcProgress progress = {.report = keep_alive, .data = &last};

  gc_file_request_stage(
      _("loading"), (double)conversion->source->size / conversion->source->pages->len + pixels / 4,
      0);

  g_autoptr(GcPage) page = load_page(conversion, index, error);

  if (!page)
    return FALSE;
  gc_file_request_stage(_("filtering"), 0, pixels);
  if (!filter_page(conversion, page, &progress, error))
    return FALSE;
  if (conversion->request->histogram && !count_page(conversion, page, &progress, error))
    return FALSE;
  if (!writer)
    return TRUE;
  gc_file_request_stage(_("saving"), 0, pixels);
  keep_trailer(conversion, page);
  if (!gc_page_fit_format(page, writer, error))
    return FALSE;
  return check_written(conversion, writer->format->codec->encode(writer, page, error), error);
}

static gboolean finish_image(const Conversion *conversion, GError **error) {
  GcWriter *writer = conversion->writer;
  const GcCodec *codec = writer->format->codec;
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", writer->fd);
  gboolean finished = !codec->finish || codec->finish(writer, error);

  if (conversion->trailer)
    gc_writer_put_bytes(writer, conversion->trailer);
  if (!check_written(conversion, finished, error))
    return FALSE;
  return gc_census_check(conversion->source, path, conversion->recipe,
                         &conversion->request->delivery, conversion->request->notes, error);
}

static GcHistogram *count_for_stack(gpointer data, int index, const GcRecipe *before,
                                    GcFormat *stored, GError **error) {
  const Conversion *conversion = data;
  const GcDelivery *delivery = &conversion->request->delivery;
  const GcPage *listed = gc_document_page(conversion->source, index);
  gint64 last = g_get_monotonic_time();
  g_auto(GcPageSource) source = {0};
  GcColorSpace space;

  gc_file_request_stage(_("filtering"), 0, (double)listed->width * listed->height);

  g_autoptr(GcPage) page = load_page(conversion, index, error);

  if (!page || !gc_page_fit_work(page, delivery, error))
    return NULL;
  gc_page_find_space(page, delivery, &space);
  if (!gc_page_source_init(&source, page, &space, error))
    return NULL;
  *stored = source.memory.source.format;
  return gc_engine_count(gc_server_engine(), before, &source.memory.source, GC_HISTOGRAM_MIN_BINS,
                         TRUE, &(GcProgress){keep_alive, &last}, error);
}

/* A decoder goes through its pages only once, so each pass has a document of its own. */
static GcHistogram *count_in_order(gpointer data, int index, const GcRecipe *before,
                                   GcFormat *stored, GError **error) {
  Conversion *survey = data;

  if (index == 0) {
    g_clear_pointer(&survey->source, gc_document_free);
    survey->source = gc_document_open(survey->request->input, error);
  }
  return survey->source && index < (int)survey->source->pages->len
             ? count_for_stack(survey, index, before, stored, error)
             : NULL;
}

static GcRecipe *settle_stack(const Conversion *conversion, GError **error) {
  Conversion survey = {.request = conversion->request};
  const GcStack stack = {(int)conversion->source->pages->len, count_in_order, &survey};
  GcRecipe *recipe = gc_stack_settle(&stack, conversion->recipe, error);

  g_clear_pointer(&survey.source, gc_document_free);
  if (!recipe && !*error)
    gc_fail_cut_short(error);
  return recipe;
}

static gboolean write_drafts(Conversion *conversion, GError **error) {
  g_autoptr(GcRecipe) settled = NULL;

  if (conversion->recipe && conversion->request->delivery.stack &&
      conversion->source->pages->len > 1) {
    conversion->recipe = settled = settle_stack(conversion, error);
    if (!settled)
      return FALSE;
  }
  for (int i = 0; i < (int)conversion->source->pages->len; i++)
    if (!convert_page(conversion, i, error))
      return FALSE;
  if (conversion->writer && !finish_image(conversion, error))
    return FALSE;
  if (!conversion->histogram)
    return TRUE;

  g_autofree char *path = gc_file_request_histogram_draft(conversion->request);

  return gc_histogram_export(conversion->histogram, NULL, path, error);
}

static gboolean check_pages_fit(const GcWriter *writer, GError **error) {
  const GcDocument *source = writer->source;
  int holders = GC_HOLDS_PAGES | (source->animated ? GC_HOLDS_FRAMES : 0);

  if (source->pages->len == 1 || writer->same_codec || writer->format->traits & holders)
    return TRUE;
  return gc_fail(error, GC_ERROR_FAILED,
                 _("It has %u pages or frames, which %s cannot hold. Use --format tif."),
                 source->pages->len, gc_direct_format_name(writer->format));
}

static gboolean check_depth_fits(const GcWriter *writer, GError **error) {
  const GcDirectFormat *format = writer->format;
  GcDepth depth = writer->delivery.depth;
  gboolean fits = depth == GC_DEPTH_FLOAT
                      ? (format->traits & GC_HOLDS_FLOAT) != 0
                      : format->max_bits >= (int)depth && !(format->traits & GC_NEEDS_LIGHT);

  /* Such a result is its source with other pixels. */
  if (writer->same_codec && format->codec == &gc_fits_codec)
    fits = FALSE;
  return !depth || fits || gc_fail_at_depth(gc_direct_format_name(format), depth, error);
}

gboolean gc_direct_convert(GcFileRequest *request, GcDocument *source, const GcRecipe *recipe,
                           GError **error) {
  Conversion conversion = {.request = request, .source = source, .recipe = recipe};
  g_auto(GcDraft) draft = -1;
  g_auto(GcWriter)
      writer = {.source = source, .delivery = request->delivery, .notes = request->notes};

  if (request->image) {
    writer.format = gc_direct_target(request, source);
    if (!writer.format)
      return gc_fail(error, GC_ERROR_FAILED,
                     _("Its format is not one that is written. Choose one with --format."));
    writer.same_codec = writer.format->codec == source->format->codec;
    if (!check_pages_fit(&writer, error) || !check_depth_fits(&writer, error))
      return FALSE;
    writer.fd = draft = gc_output_open(request->image, error);
    if (draft < 0)
      return FALSE;
    conversion.writer = &writer;
  }

  gboolean drafted = write_drafts(&conversion, error);

  gc_histogram_free(conversion.histogram);
  if (!drafted)
    return FALSE;
  if (source->doubt)
    gc_note(request->notes, GC_NOTE_LOSS, "%s", source->doubt);
  return gc_file_request_deliver(request, draft, error);
}
