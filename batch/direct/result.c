#include "batch/direct/result.h"

#include "batch/direct/card-codec.h"
#include "batch/direct/filter.h"
#include "batch/direct/load.h"
#include "batch/picture/fit.h"
#include "batch/picture/measured.h"
#include "batch/picture/samples.h"
#include "batch/server/histogram-sum.h"

#include <glib/gi18n-lib.h>

void gc_results_init(GcResults *results, const GcFilePlan *plan, GcWriter *writer) {
  *results = (GcResults){.plan = plan,
                         .writer = writer,
                         .stacks = gc_stacks_new(plan),
                         .spreads = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void gc_results_clear(GcResults *results) {
  g_clear_pointer(&results->stacks, gc_stacks_free);
  g_clear_pointer(&results->spreads, g_hash_table_unref);
  gc_histogram_free(results->histogram);
}

/* A stack gets one scale, so its slices are first filtered to find the range of values. */
static gboolean measure_results(const GcResults *results, const GArray *members, GcSpread *spread,
                                GError **error) {
  g_autoptr(GcDocument) document = gc_reopen_source(results->plan, error);

  for (guint i = 0; document && i < members->len; i++) {
    g_autoptr(GcPage) page =
        gc_load_page(results->plan, document, g_array_index(members, int, i), 1, error);

    if (!page ||
        !gc_page_filter(results->plan, page, results->stacks, results->plan->recipe, error))
      return FALSE;
    gc_file_request_stage(_("filtering"), 0, (double)page->width * page->height);
    gc_spread_add(spread, page);
  }
  return document != NULL;
}

static gboolean sets_tones(const GcRecipe *recipe) {
  for (guint i = 0; recipe && i < recipe->len; i++)
    if (((const GcStep *)recipe->pdata[i])->filter->sets_tones)
      return TRUE;
  return FALSE;
}

/* Whether the integers of @stored are quantities, and not tones. Only a map has a GPS block. */
static gboolean holds_quantities(const GcPage *stored) {
  return stored->kind != GC_FLOATING &&
         (stored->kind == GC_SIGNED || stored->bits > 16 || stored->has_no_data ||
          gc_page_block(stored, GC_BLOCK_GPS));
}

static gboolean fit_spread(const GcResults *results, GcPage *page, GError **error) {
  const GArray *members = gc_stacks_members(results->stacks, page->index);
  GcSpread *spread = g_hash_table_lookup(results->spreads, members);

  if (!spread) {
    spread = g_memdup2(&GC_EMPTY_SPREAD, sizeof *spread);
    g_hash_table_insert(results->spreads, (gpointer)members, spread);
    if (members->len == 1)
      gc_spread_add(spread, page);
    else if (!measure_results(results, members, spread, error))
      return FALSE;
  }
  return gc_page_fit_spread(page, spread, sets_tones(results->plan->recipe),
                            results->plan->request->notes, error);
}

static gboolean fit_result(const GcResults *results, GcPage *page, GError **error) {
  const GcFilePlan *plan = results->plan;
  const GcDepth depth = plan->request->output.depth;
  const GcPage result = gc_page_describe_result(page, depth, gc_file_plan_new_format(plan));

  if (gc_page_needs_spread(page, &result) && !fit_spread(results, page, error))
    return FALSE;
  if (page->meaning == GC_MEASUREMENT && page->kind == GC_FLOATING && result.kind == GC_FLOATING &&
      holds_quantities(gc_document_page(plan->source, page->index)) &&
      !gc_page_restore_counts(page, error))
    return FALSE;
  if (page->kind == GC_FLOATING && result.kind != GC_FLOATING && gc_samples_any_out_of_range(page))
    gc_note(plan->request->notes, GC_NOTE_LOSS, _("clipped its values to the range from 0 to 1"));
  return gc_file_plan_keeps_labels(plan, page) ||
         gc_page_fit_output(page, depth, gc_file_plan_wants_srgb(plan),
                            plan->target && plan->target->traits & GC_NEEDS_LIGHT, error);
}

static void upload_and_encode(GcWriter *writer, const GcPage *page) {
  GcSource source;

  if (!gc_card_may_encode(writer, page))
    return;

  g_autoptr(GcRecipe) copying = gc_recipe_or_copying(NULL);

  gc_memory_source_init(&source, &(GcFormat){GC_U8, gc_page_bands(page), .space = GC_SRGB},
                        page->width, page->height, page->pixels);
  gc_card_encode(writer, &source, copying);
}

/* @page may be only some rows of one that has @height. */
static gboolean start_saving(const GcResults *results, GcPage *page, int height, GError **error) {
  const GcFileFormat *format = gc_file_plan_new_format(results->plan);

  gc_file_request_stage(_("saving"), 0, (double)page->width * height);
  return !format || gc_page_fit_format(page, format, error);
}

static gboolean save_page(const GcResults *results, GcPage *page, GError **error) {
  GcWriter *writer = results->writer;

  if (!start_saving(results, page, page->height, error))
    return FALSE;
  if (!writer->encoded)
    upload_and_encode(writer, page);
  if (writer->codec->on_card)
    results->plan->request->encoder = writer->encoded ? GC_CODEC_GPU : GC_CODEC_CPU;
  return writer->codec->encode(writer, page, error);
}

gboolean gc_results_add_page(GcResults *results, GcPage *page, GError **error) {
  const GcFileRequest *request = results->plan->request;

  if (!fit_result(results, page, error))
    return FALSE;
  if (request->histogram) {
    GcHistogram *histogram = gc_page_histogram(page, request->output.binning, error);

    if (!histogram)
      return FALSE;
    gc_histogram_accumulate(&results->histogram, histogram);
  }
  return !results->writer || save_page(results, page, error);
}

gboolean gc_results_add_rows(GcResults *results, GcPage *rows, int top, int height,
                             GError **error) {
  return fit_result(results, rows, error) && start_saving(results, rows, height, error) &&
         results->writer->codec->encode_rows(results->writer, rows, top, height, error);
}
