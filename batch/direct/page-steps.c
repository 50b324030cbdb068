#include "batch/direct/page-steps.h"

#include "batch/direct/card-codec.h"
#include "batch/direct/filter.h"
#include "batch/direct/load.h"
#include "batch/direct/reduction.h"
#include "batch/picture/bands.h"
#include "batch/picture/fit.h"
#include "batch/picture/measured.h"
#include "batch/picture/samples.h"
#include "batch/picture/stated-colours.h"
#include "batch/server/engine.h"
#include "batch/server/histogram-sum.h"

#include <glib/gi18n-lib.h>

/* The recipe that takes pixels to the card or from it, and changes none. */
#define UNCHANGED "crop"

void gc_page_steps_init(GcPageSteps *steps, const GcFilePlan *plan, GcWriter *writer) {
  *steps = (GcPageSteps){.plan = plan,
                         .writer = writer,
                         .stacks = gc_stacks_new(plan),
                         .spreads = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void gc_page_steps_clear(GcPageSteps *steps) {
  g_clear_pointer(&steps->stacks, gc_stacks_free);
  g_clear_pointer(&steps->spreads, g_hash_table_unref);
  gc_histogram_free(steps->histogram);
}

/* Decodes into @picture on the card, and returns the page without pixels. NULL if it cannot. */
static GcPage *load_on_card(const GcFilePlan *plan, int index, GcCardPicture *picture) {
  g_autoptr(GcPage) page = gc_describe_page(plan, index);
  const GcOutputOptions *options = &plan->request->output;
  GcFormat format;

  if (!plan->source->codec->on_card || plan->copies || options->depth > GC_DEPTH_8 ||
      !gc_page_is_plain_bytes(page) || !gc_page_format(page, &format) ||
      !gc_card_decode(picture, plan->source, options->codec))
    return NULL;
  picture->source.format = format;
  return g_steal_pointer(&page);
}

/* Whether the filtered pixels are needed for nothing but to be encoded on the card. */
static gboolean goes_to_card_encoder(const GcPageSteps *steps, const GcPage *page) {
  const gboolean srgb = gc_file_plan_wants_srgb(steps->plan);
  g_autoptr(GBytes) stated = srgb ? gc_page_stated_profile(page) : NULL;

  return steps->writer && !steps->plan->request->histogram && !stated && !(srgb && page->linear) &&
         gc_card_may_encode(steps->writer, page);
}

/* The result may go straight to the writer, which leaves the page without pixels. */
static gboolean filter_for_card(const GcPageSteps *steps, GcPage *page, GcCardPicture *picture,
                                const GcRecipe *recipe, GError **error) {
  g_autoptr(GcRecipe) unchanged = recipe ? NULL : gc_recipe_parse(UNCHANGED, NULL);
  g_auto(GcPageSource) source = {.source = &picture->source};

  recipe = recipe ? recipe : unchanged;
  if (page->pixels && !gc_page_source_init(&source, page, recipe, NULL, error))
    return FALSE;
  if (source.floats || source.recurved || !goes_to_card_encoder(steps, page) ||
      !gc_card_encode(steps->writer, page, source.source, recipe, &gc_server_progress))
    return gc_page_filter_source(page, &source, recipe, error);
  g_clear_pointer(&page->pixels, g_free);
  return gc_recipe_result_size(recipe, &page->width, &page->height, error);
}

static gboolean filter_on_host(const GcPageSteps *steps, GcPage *page, const GcRecipe *recipe,
                               GError **error) {
  if (gc_file_plan_keeps_labels(steps->plan, page))
    return gc_page_pick_nearest(page, error);
  return !recipe || gc_page_filter(page, steps->stacks, recipe, error);
}

/* A stack gets one scale, so its slices are first filtered to find the range of values. */
static gboolean measure_results(const GcPageSteps *steps, const GArray *members, GcSpread *spread,
                                GError **error) {
  g_autoptr(GcDocument) document = gc_reopen_source(steps->plan, error);

  for (guint i = 0; document && i < members->len; i++) {
    g_autoptr(GcPage) page =
        gc_load_page(steps->plan, document, g_array_index(members, int, i), 1, error);

    if (!page || !filter_on_host(steps, page, steps->plan->recipe, error))
      return FALSE;
    gc_file_request_stage(_("filtering"), 0, (double)page->width * page->height);
    gc_spread_add(spread, page);
  }
  return document != NULL;
}

/* Whether a step has chosen what is black and what is white. */
static gboolean sets_tones(const GcRecipe *recipe) {
  static const char *const toning[] = {"stretch", "equalize", "threshold",       "levels",
                                       "curves",  "lut",      "match-histogram", NULL};

  for (guint i = 0; recipe && i < recipe->len; i++)
    if (g_strv_contains(toning, ((const GcStep *)recipe->pdata[i])->filter->name))
      return TRUE;
  return FALSE;
}

/* Whether the integers of @stored are quantities, and not tones. Only a map has a GPS block. */
static gboolean holds_quantities(const GcPage *stored) {
  return stored->kind != GC_FLOATING &&
         (stored->kind == GC_SIGNED || stored->bits > 16 || stored->has_no_data ||
          gc_page_block(stored, GC_BLOCK_GPS));
}

static gboolean fit_spread(const GcPageSteps *steps, GcPage *page, GError **error) {
  const GArray *members = gc_stacks_members(steps->stacks, page->index);
  GcSpread *spread = g_hash_table_lookup(steps->spreads, members);

  if (!spread) {
    spread = g_memdup2(&GC_EMPTY_SPREAD, sizeof *spread);
    g_hash_table_insert(steps->spreads, (gpointer)members, spread);
    if (members->len == 1)
      gc_spread_add(spread, page);
    else if (!measure_results(steps, members, spread, error))
      return FALSE;
  }
  return gc_page_fit_spread(page, spread, sets_tones(steps->plan->recipe),
                            steps->plan->request->notes, error);
}

static gboolean fit_result(const GcPageSteps *steps, GcPage *page, GError **error) {
  const GcFilePlan *plan = steps->plan;
  const GcDepth depth = plan->request->output.depth;
  const GcPage result = gc_page_describe_result(page, depth, gc_file_plan_new_format(plan));

  if (gc_page_needs_spread(page, &result) && !fit_spread(steps, page, error))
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

  g_autoptr(GcRecipe) unchanged = gc_recipe_parse(UNCHANGED, NULL);

  gc_memory_source_init(&source, &(GcFormat){GC_U8, gc_page_bands(page), .space = GC_SRGB},
                        page->width, page->height, page->pixels);
  gc_card_encode(writer, page, &source, unchanged, &gc_server_progress);
}

static gboolean save_page(const GcPageSteps *steps, GcPage *page, GError **error) {
  const GcFileFormat *format = gc_file_plan_new_format(steps->plan);
  GcWriter *writer = steps->writer;

  if (format && !gc_page_fit_format(page, format, error))
    return FALSE;
  if (!writer->encoded)
    upload_and_encode(writer, page);
  if (writer->codec->on_card)
    steps->plan->request->encoder = writer->encoded ? GC_CODEC_GPU : GC_CODEC_CPU;
  return writer->codec->encode(writer, page, error);
}

gboolean gc_page_steps_run(GcPageSteps *steps, int index, GError **error) {
  const GcFilePlan *plan = steps->plan;
  GcDocument *source = plan->source;
  const int *size = ((const GcPage *)plan->pages->pdata[index])->geometry.stored;
  const double pixels = (double)size[0] * size[1];
  g_auto(GcCardPicture) picture = {0};
  int divisor = 1;

  gc_file_request_stage(_("loading"), (double)source->size / source->pages->len + pixels / 4, 0);

  g_autoptr(GcPage) page = load_on_card(plan, index, &picture);
  g_autoptr(GcRecipe) reduced = page ? NULL : gc_reduce_recipe(source, plan->recipe, &divisor);
  const GcRecipe *recipe = reduced ? reduced : plan->recipe;

  if (!page && !(page = gc_load_page(plan, source, index, divisor, error)))
    return FALSE;
  gc_file_request_stage(_("filtering"), 0, pixels);

  const gboolean uses_card = !page->pixels || (recipe && goes_to_card_encoder(steps, page));

  if (uses_card ? !filter_for_card(steps, page, &picture, recipe, error)
                : !filter_on_host(steps, page, recipe, error))
    return FALSE;
  if (source->codec->on_card)
    plan->request->decoder = picture.document && !picture.fallback ? GC_CODEC_GPU : GC_CODEC_CPU;
  if (!fit_result(steps, page, error))
    return FALSE;
  if (plan->request->histogram) {
    GcHistogram *histogram = gc_page_histogram(page, plan->request->output.binning, error);

    if (!histogram)
      return FALSE;
    gc_histogram_accumulate(&steps->histogram, histogram);
  }
  if (!steps->writer)
    return TRUE;
  gc_file_request_stage(_("saving"), 0, pixels);
  return save_page(steps, page, error);
}
