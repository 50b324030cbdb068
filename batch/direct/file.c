#include "batch/direct/file.h"

#include "batch/direct/card-codec.h"
#include "batch/direct/census.h"
#include "batch/direct/filter.h"
#include "batch/direct/page-steps.h"
#include "batch/picture/fit.h"
#include "batch/plan/files.h"
#include "batch/server/output.h"
#include "batch/server/stack.h"
#include "engine/job/chain.h"
#include "plot/export.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <math.h>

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

/* A failure to write is the cause of whatever else the codec says. */
static gboolean check_written(const GcConversion *conversion, gboolean encoded, GError **error) {
  if (!conversion->writer || !conversion->writer->write_errno)
    return encoded;
  g_clear_error(error);
  errno = conversion->writer->write_errno;
  return gc_fail_on_file(error, _("Cannot write \"%s\""), conversion->request->image);
}

static gboolean finish_image(const GcConversion *conversion, GError **error) {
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

/* A decoder goes through its pages only once, so each pass has a document of its own. */
static GcHistogram *count_in_order(gpointer data, int index, const GcRecipe *before,
                                   GcFormat *stored, GError **error) {
  GcConversion *survey = data;

  if (index == 0) {
    g_clear_pointer(&survey->source, gc_document_free);
    survey->source = gc_document_open(survey->request->input, error);
  }
  return survey->source && index < (int)survey->source->pages->len
             ? gc_conversion_count(survey, index, before, stored, error)
             : NULL;
}

static GcRecipe *settle_stack(const GcConversion *conversion, GError **error) {
  GcConversion survey = {.request = conversion->request};
  const GcStack stack = {(int)conversion->source->pages->len, count_in_order, &survey};
  GcRecipe *recipe = gc_stack_settle(&stack, conversion->recipe, error);

  g_clear_pointer(&survey.source, gc_document_free);
  if (!recipe && !*error)
    gc_fail_cut_short(error);
  return recipe;
}

static gboolean write_drafts(GcConversion *conversion, GError **error) {
  g_autoptr(GcRecipe) settled = NULL;

  if (conversion->recipe && conversion->request->delivery.stack &&
      conversion->source->pages->len > 1) {
    conversion->recipe = settled = settle_stack(conversion, error);
    if (!settled)
      return FALSE;
  }
  for (int i = 0; i < (int)conversion->source->pages->len; i++)
    if (!check_written(conversion, gc_conversion_do_page(conversion, i, error), error))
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
  GcConversion conversion = {.request = request, .source = source, .recipe = recipe};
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
  if ((source->format->codec == &gc_jpeg_codec ||
       (writer.format && writer.format->codec == &gc_jpeg_codec)) &&
      !gc_card_codec_check(request->delivery.codec, error))
    return FALSE;

  gboolean drafted = write_drafts(&conversion, error);

  gc_histogram_free(conversion.histogram);
  if (!drafted)
    return FALSE;
  if (source->doubt)
    gc_note(request->notes, GC_NOTE_LOSS, "%s", source->doubt);
  return gc_file_request_deliver(request, draft, error);
}
