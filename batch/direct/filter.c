#include "batch/direct/filter.h"

#include "batch/picture/bands.h"
#include "batch/picture/colour.h"
#include "batch/picture/fit.h"
#include "batch/picture/samples.h"
#include "batch/server/engine.h"

#include <glib/gi18n-lib.h>

gboolean gc_page_filter_source(GcPage *page, const GcPageSource *source, const GcRecipe *recipe,
                               GError **error) {
  g_autoptr(GcPage) result = gc_page_copy(source->floats ? source->floats : page);
  const GcFormat format = gc_recipe_result_format(
      recipe, source->recurved ? &source->memory.format : &source->source->format);
  GcMemorySink sink;

  result->alpha = format.alpha;
  if (!gc_recipe_result_size(recipe, &result->width, &result->height, error) ||
      !gc_page_allocate(result, error))
    return FALSE;

  const GcRect all = {0, 0, result->width, result->height};

  gc_memory_sink_init(&sink, &format, all, result->pixels);
  return gc_engine_apply(gc_server_engine(), recipe, source->source, all,
                         gc_recurved_sink(source->recurved, &sink.sink), &gc_server_progress,
                         error) &&
         gc_page_source_take(source, page, result, gc_recipe_adds_alpha(recipe), error);
}

static gboolean filter_bands(GcPage *bands, GcStack *stack, const GcRecipe *recipe,
                             GError **error) {
  g_auto(GcPageSource) source = {0};

  if (bands->meaning == GC_FLAGS)
    return gc_page_pick_nearest(bands, error);
  return recipe->len == 0 || (gc_page_source_init(&source, bands, recipe, stack, error) &&
                              gc_page_filter_source(bands, &source, recipe, error));
}

gboolean gc_page_filter(const GcFilePlan *plan, GcPage *page, GcStacks *stacks,
                        const GcRecipe *recipe, GError **error) {
  if (gc_file_plan_keeps_labels(plan, page))
    return gc_page_pick_nearest(page, error);
  if (!recipe)
    return TRUE;
  if (page->extra_bands == 0)
    return filter_bands(page, gc_stacks_find(stacks, page->index, -1), recipe, error);

  g_autoptr(GcRecipe) geometry = gc_recipe_geometry(recipe);
  g_autoptr(GcPage) result = gc_page_copy(page);

  if (gc_recipe_adds_alpha(recipe))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("It has further bands, so it cannot be made transparent"));
  if (!gc_recipe_result_size(recipe, &result->width, &result->height, error) ||
      !gc_page_allocate(result, error))
    return FALSE;
  for (int extra = -1; extra < page->extra_bands; extra++) {
    g_autoptr(GcPage) bands = gc_page_extract(page, extra, error);
    const gboolean only_moves = extra >= 0 && page->meaning == GC_PHOTOGRAPH;

    if (!bands || !filter_bands(bands, gc_stacks_find(stacks, page->index, extra),
                                only_moves ? geometry : recipe, error))
      return FALSE;
    gc_page_insert(result, extra, bands);
  }
  gc_page_swap(page, result);
  return TRUE;
}

GcRecipe *gc_recipe_or_copying(const GcRecipe *recipe) {
  return recipe ? gc_recipe_copy(recipe) : gc_recipe_parse("crop", NULL);
}

/* Signed samples of up to 16 bits map to 0..1 as unsigned ones do, level for level. */
GcPage *gc_page_to_count(const GcPage *page, GError **error) {
  g_autoptr(GcPage) plain = gc_page_extract(page, -1, error);

  if (!plain || !gc_page_fit_filters(plain, error))
    return NULL;
  plain->meaning = GC_PHOTOGRAPH;

  g_autoptr(GcPage) to = gc_page_copy(plain);

  to->kind = plain->bits > 16 ? GC_FLOATING : GC_UNSIGNED;
  to->bits = plain->bits > 16 ? 64 : plain->bits;
  if (plain->kind == GC_SIGNED && !gc_page_convert(plain, to, error))
    return NULL;
  return g_steal_pointer(&plain);
}

GcHistogram *gc_page_histogram(const GcPage *page, GcBinning binning, GError **error) {
  const gboolean is_plain = page->meaning == GC_PHOTOGRAPH && page->kind != GC_SIGNED &&
                            page->extra_bands == 0 && page->model <= GC_RGB;
  g_autoptr(GcPage) copy = is_plain ? NULL : gc_page_to_count(page, error);
  g_auto(GcPageSource) source = {0};

  if ((!is_plain && !copy) || !gc_page_source_init(&source, copy ? copy : page, NULL, NULL, error))
    return NULL;
  gc_samples_find_units(page->model == GC_INDEXED ? copy : page, &binning.black, &binning.white);
  return gc_engine_bin(gc_server_engine(), source.source, &binning, &gc_server_progress, error);
}
