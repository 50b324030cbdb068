#include "batch/direct/page-steps.h"

#include "batch/direct/card-codec.h"
#include "batch/direct/costs.h"
#include "batch/direct/filter.h"
#include "batch/direct/load.h"
#include "batch/direct/reduction.h"
#include "batch/direct/stream.h"
#include "batch/picture/fit.h"
#include "batch/picture/shaper.h"

#include <glib/gi18n-lib.h>

/* Adds a step to @recipe if that can make the colours sRGB. Returns whether they are then final. */
static gboolean add_conversion(const GcFilePlan *plan, const GcPage *page, GcRecipe *recipe) {
  if (!gc_file_plan_changes_colours(plan, page))
    return TRUE;

  GcStep *step =
      plan->target && plan->target->traits & GC_NEEDS_LIGHT ? NULL : gc_shaper_step_new(page);

  if (step)
    g_ptr_array_add(recipe, step);
  return step != NULL;
}

static gboolean is_as_stored(const GcPageSource *source) {
  return !source->floats && !source->recurved;
}

static gboolean may_stay_on_card(const GcResults *results, const GcPage *page,
                                 const GcRecipe *recipe) {
  return results->writer && !gc_recipe_adds_alpha(recipe) && !results->plan->request->histogram &&
         gc_card_may_encode(results->writer, page);
}

static void describe_result_on_card(GcPage *page, const GcRecipe *recipe) {
  g_clear_pointer(&page->pixels, g_free);
  gc_recipe_result_size(recipe, &page->width, &page->height, NULL);
}

/* The colours stay as they are until the page has been fitted to a size. */
static gboolean filter_to_keep(const GcResults *results, GcPage *page, const GcPageSource *source,
                               const GcRecipe *asked, GError **error) {
  GcKeptPages *kept = results->plan->kept;
  g_autoptr(GcRecipe) recipe = gc_recipe_or_copying(asked), conversion = gc_recipe_new();

  if (kept->is_lost || !is_as_stored(source) || !add_conversion(results->plan, page, conversion) ||
      !may_stay_on_card(results, page, recipe) || !gc_card_keep(kept, source->source, recipe))
    return gc_page_filter_source(page, source, recipe, error);
  describe_result_on_card(page, recipe);
  return TRUE;
}

/* The result may go straight to the writer, which leaves the page without pixels. */
static gboolean filter_on_card(const GcResults *results, GcPage *page, const GcPageSource *source,
                               const GcRecipe *asked, GError **error) {
  g_autoptr(GcRecipe) recipe = gc_recipe_or_copying(asked);
  const guint n_steps = recipe->len;

  if (is_as_stored(source) && add_conversion(results->plan, page, recipe) &&
      may_stay_on_card(results, page, recipe) &&
      gc_card_encode(results->writer, source->source, recipe))
    describe_result_on_card(page, recipe);
  else if (!gc_page_filter_source(page, source, recipe, error))
    return FALSE;
  if (recipe->len > n_steps)
    gc_page_declare_srgb(page);
  return TRUE;
}

static gboolean filter(const GcResults *results, GcPage *page, GcCardPicture *picture,
                       const GcRecipe *recipe, GError **error) {
  g_auto(GcPageSource) source = {.source = &picture->source};

  if (page->pixels && !(recipe && results->writer && gc_card_may_encode(results->writer, page)))
    return gc_page_filter(results->plan, page, results->stacks, recipe, error);
  return (!page->pixels || gc_page_source_init(&source, page, recipe, NULL, error)) &&
         (results->plan->kept ? filter_to_keep : filter_on_card)(results, page, &source, recipe,
                                                                 error);
}

/* The page after @recipe. With a writer in @results, its pixels may have stayed on the card. */
static GcPage *load_and_filter(const GcResults *results, int index, const GcRecipe *recipe,
                               GError **error) {
  const GcFilePlan *plan = results->plan;
  GcDocument *source = plan->source;
  const int *size = ((const GcPage *)plan->pages->pdata[index])->geometry.stored;
  const double pixels = (double)size[0] * size[1];
  g_auto(GcCardPicture) picture = {0};
  int divisor = 1;

  gc_file_request_stage(_("loading"), (double)source->size / source->pages->len + pixels / 4, 0);

  g_autoptr(GcPage) page = gc_card_load_page(&picture, plan);

  if (!page && source->presumes_end) {
    gc_fail(error, GC_ERROR_DECLINED, "its end is not known");
    return NULL;
  }
  source->presumes_end = FALSE;

  g_autoptr(GcRecipe) reduced = page ? NULL : gc_reduce_recipe(source, recipe, &divisor);

  if (!page && !(page = gc_load_page(plan, source, index, divisor, error)))
    return NULL;
  gc_file_request_stage(_("filtering"), 0, pixels);
  if (!filter(results, page, &picture, reduced ? reduced : recipe, error))
    return NULL;
  if (source->codec->on_card)
    plan->request->decoder = picture.plan && !picture.fallback ? GC_CODEC_GPU : GC_CODEC_CPU;
  return g_steal_pointer(&page);
}

/* @kept without its pixels, and with @plan's own metadata. */
static GcPage *describe_kept(const GcFilePlan *plan, const GcPage *kept, GError **error) {
  GcPage *page = gc_describe_loaded(plan, 0, error);

  if (page) {
    page->width = kept->width;
    page->height = kept->height;
    page->alpha = kept->alpha;
  }
  return page;
}

static GcPage *fit_kept(const GcFilePlan *plan, GcKeptPages *kept, GError **error) {
  g_autoptr(GcRecipe) fit = gc_recipe_with_size(NULL, plan->request->size);
  g_auto(GcPageSource) source = {0};

  if (!fit)
    return g_steal_pointer(&kept->filtered);

  g_autoptr(GcPage) page = describe_kept(plan, kept->filtered, error);

  return page && gc_page_source_init(&source, kept->filtered, fit, NULL, error) &&
                 gc_page_filter_source(page, &source, fit, error)
             ? g_steal_pointer(&page)
             : NULL;
}

static GcPage *fit_on_card(const GcResults *results, GcKeptPages *kept, GError **error) {
  g_autoptr(GcRecipe) fit = gc_recipe_with_size(NULL, results->plan->request->size);
  g_autoptr(GcPage) page = describe_kept(results->plan, kept->filtered, error);

  return page && filter_on_card(results, page, &(GcPageSource){.source = &kept->source}, fit, error)
             ? g_steal_pointer(&page)
             : NULL;
}

/* The recipe runs once for all sizes, and on the host the resize runs once for all qualities. */
static GcPage *use_kept_pages(const GcResults *results, GError **error) {
  const GcFilePlan *plan = results->plan;
  GcKeptPages *kept = plan->kept;

  if (!kept->fitted) {
    if (!kept->filtered && !(kept->filtered = load_and_filter(results, 0, kept->recipe, error)))
      return NULL;
    if (kept->source.on_card)
      return fit_on_card(results, kept, error);
    if (!(kept->fitted = fit_kept(plan, kept, error)))
      return NULL;
  }

  g_autoptr(GcPage) page = describe_kept(plan, kept->fitted, error);

  if (!page || !gc_page_allocate(page, error))
    return NULL;
  memcpy(page->pixels, kept->fitted->pixels, gc_page_row_bytes(page) * (size_t)page->height);
  return g_steal_pointer(&page);
}

gboolean gc_page_steps_run(GcResults *results, int index, GError **error) {
  const GcFilePlan *plan = results->plan;

  if (gc_file_plan_count_streamed_rows(plan, index) > 0)
    return gc_stream_page(results, index, error);

  g_autoptr(GcPage) page = plan->kept ? use_kept_pages(results, error)
                                      : load_and_filter(results, index, plan->recipe, error);

  return page && gc_results_add_page(results, page, error);
}
