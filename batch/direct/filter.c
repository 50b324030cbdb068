#include "batch/direct/filter.h"

#include "batch/picture/samples.h"
#include "engine/job/chain.h"
#include "engine/render/binning.h"

/* The page as the engine takes it: unsigned or floating, with straight alpha and nothing more. */
static GcPage describe_plain(const GcPage *page) {
  GcPage plain = *page;

  plain.extra_bands = 0;
  plain.premultiplied = FALSE;
  if (page->kind == GC_SIGNED)
    plain.kind = GC_UNSIGNED;
  if (page->premultiplied || (page->kind == GC_SIGNED && page->bits > 16)) {
    plain.kind = GC_FLOATING;
    plain.bits = page->bits > 16 && gc_page_type(page) != GC_FLOAT ? 64 : 32;
  }
  return plain;
}

static gboolean is_plain(const GcPage *page) {
  return page->extra_bands == 0 && !page->premultiplied && page->kind != GC_SIGNED;
}

/* Copies the bands that both have. Any others of @to keep their very bits. */
static void copy_bands(const GcPage *from, const GcPage *to) {
  g_autofree double *in = gc_samples_new_row(from), *out = gc_samples_new_row(to);
  g_autofree guint8 *stored = g_malloc(gc_page_row_bytes(to));
  size_t in_bands = (size_t)gc_page_bands(from), out_bands = (size_t)gc_page_bands(to);
  size_t shared = MIN(in_bands, out_bands), bytes = (size_t)gc_type_bytes(gc_page_type(to));
  GcPage row = *to;

  row.pixels = stored;
  memset(out, 0, (size_t)to->width * out_bands * sizeof *out);
  for (int y = 0; y < from->height; y++) {
    gc_samples_load(from, y, in);
    gc_copy_rows(out, out_bands * sizeof *out, in, in_bands * sizeof *in, shared * sizeof *in,
                 from->width);
    gc_samples_store(&row, 0, out);
    gc_copy_rows(gc_page_row(to, y), out_bands * bytes, stored, out_bands * bytes, shared * bytes,
                 from->width);
  }
}

gboolean gc_page_source_init(GcPageSource *source, const GcPage *page, const GcColorSpace *space,
                             GError **error) {
  GcPage plain = describe_plain(page);
  const GcFormat format = {.type = gc_page_type(&plain),
                           .channels = gc_page_bands(&plain),
                           .alpha = plain.alpha,
                           .linear = plain.linear,
                           .space = *space};

  if (!is_plain(page)) {
    if (!gc_page_allocate(&plain, error))
      return FALSE;
    source->copy = plain.pixels;
    copy_bands(page, &plain);
  }
  gc_memory_source_init(&source->memory, &format, page->width, page->height, plain.pixels);
  return TRUE;
}

void gc_page_source_clear(GcPageSource *source) {
  g_free(source->copy);
}

/* Gives @page room for pixels of the size of @like. */
static gboolean reshape(GcPage *page, const GcPage *like, GError **error) {
  if (page->width == like->width && page->height == like->height)
    return TRUE;
  g_clear_pointer(&page->pixels, g_free);
  page->width = like->width;
  page->height = like->height;
  page->extra_bands = 0;
  return gc_page_allocate(page, error);
}

gboolean gc_page_filter(GcPage *page, GcSource *source, GcEngine *engine, const GcRecipe *recipe,
                        const GcProgress *progress, GError **error) {
  GcPage result = describe_plain(page);
  GcMemorySink sink;

  if (!gc_recipe_result_size(recipe, &result.width, &result.height, error) ||
      !gc_page_allocate(&result, error))
    return FALSE;

  const GcRect all = {0, 0, result.width, result.height};
  g_autofree guint8 *filtered = result.pixels;

  gc_memory_sink_init(&sink, &source->format, all, filtered);
  if (!gc_engine_apply(engine, recipe, source, all, &sink.sink, progress, error))
    return FALSE;
  if (!is_plain(page)) {
    if (!reshape(page, &result, error))
      return FALSE;
    copy_bands(&result, page);
    return TRUE;
  }
  g_free(page->pixels);
  *page = result;
  filtered = NULL;
  return TRUE;
}

GcHistogram *gc_page_histogram(const GcPage *page, const GcColorSpace *space, GcEngine *engine,
                               GcBinning binning, const GcProgress *progress, GError **error) {
  g_auto(GcPageSource) source = {0};

  if (!gc_page_source_init(&source, page, space, error))
    return NULL;
  gc_samples_find_units(page, &binning.black, &binning.white);
  return gc_engine_bin(engine, &source.memory, &binning, progress, error);
}

double gc_page_peak_bytes(const GcPage *page) {
  GcPage plain = describe_plain(page);
  double rows = is_plain(page) ? 0 : (double)gc_page_row_bytes(page);

  /* The input and the result, and half as much again for a codec's or the engine's own. */
  return (rows + 2.5 * (double)gc_page_row_bytes(&plain)) * page->height;
}
