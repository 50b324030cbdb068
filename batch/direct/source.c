#include "batch/direct/source.h"

#include "batch/picture/measured.h"
#include "batch/picture/samples.h"
#include "batch/picture/stated-colours.h"
#include "icc/profiles.h"

/* The engine has no HDR curves. For averaging, sRGB's curve is near enough to them. */
static GBytes *profile_of(const GcPage *page) {
  return page->meaning == GC_PHOTOGRAPH && !gc_page_is_hdr(page) ? gc_page_stated_profile(page)
                                                                 : NULL;
}

gboolean gc_page_format(const GcPage *page, GcFormat *format) {
  g_autoptr(GBytes) profile = profile_of(page);

  *format = (GcFormat){.type = gc_page_type(page),
                       .channels = gc_page_bands(page),
                       .alpha = page->alpha,
                       .linear = page->linear && page->meaning == GC_PHOTOGRAPH,
                       .space = GC_MEASURED,
                       .levels = page->levels,
                       .is_signed = page->kind == GC_SIGNED};
  return page->meaning != GC_PHOTOGRAPH || gc_profile_describe(profile, format);
}

static gboolean needs_floats(const GcPage *page) {
  return page->premultiplied || page->kind == GC_SIGNED || page->has_no_data ||
         (page->meaning != GC_PHOTOGRAPH && gc_page_type(page) == GC_U32);
}

static int float_bits(const GcPage *page) {
  return page->bits > 16 && gc_page_type(page) != GC_FLOAT ? 64 : 32;
}

/* Colour without alpha is light that is added, as from a flame, and stays as it is. */
static void convert_samples(const GcPage *from, const GcPage *to, const guint8 *holes) {
  const size_t colours = (size_t)gc_page_colours(from),
               count = (size_t)from->width * (size_t)from->height;
  const size_t from_bands = (size_t)gc_page_bands(from), to_bands = (size_t)gc_page_bands(to);
  const double from_white = gc_samples_white(from), to_white = gc_samples_white(to);

  for (size_t i = 0; i < count; i++) {
    const double alpha =
        from->alpha ? gc_sample_get(from, i * from_bands + colours) / from_white : 1;
    const double weight = alpha == 0            ? 1
                          : from->premultiplied ? 1 / alpha
                          : to->premultiplied   ? alpha
                                                : 1;

    for (size_t c = 0; c < colours; c++)
      gc_sample_set(to, i * to_bands + c,
                    gc_sample_get(from, i * from_bands + c) / from_white * weight * to_white);
    if (to->alpha)
      gc_sample_set(to, i * to_bands + colours, holes && holes[i] ? 0 : alpha * to_white);
  }
}

static void copy_colours(const GcPage *page, size_t from, size_t to) {
  const size_t bytes = gc_page_row_bytes(page) / (size_t)page->width;

  memcpy(page->pixels + to * bytes, page->pixels + from * bytes,
         bytes - bytes / (size_t)gc_page_bands(page));
}

/* Not every filter weighs by alpha, so a hole gets the colour of a pixel near it that has data.
 * Each sweep spreads colours from the pixels that it has passed. */
static void fill_holes(const GcPage *page, const guint8 *holes) {
  const size_t width = (size_t)page->width, count = width * (size_t)page->height;
  g_autofree guint8 *distances = g_malloc(count);

  for (size_t i = 0; i < count; i++)
    distances[i] = holes[i] ? G_MAXUINT8 : 0;
  for (size_t step = 0; step < 2 * count; step++) {
    const gboolean back = step >= count;
    const size_t i = back ? 2 * count - 1 - step : step;
    const size_t horizontal = back ? i + 1 : i - 1, vertical = back ? i + width : i - width;
    const gboolean has_horizontal = (back ? horizontal : i) % width != 0;

    for (int k = !has_horizontal; k < 2 && distances[i]; k++) {
      const size_t other = k ? vertical : horizontal;

      if (other < count && distances[other] < distances[i] - (distances[i] < G_MAXUINT8)) {
        copy_colours(page, other, i);
        distances[i] = (guint8)MIN(distances[other] + 1, G_MAXUINT8 - 1);
      }
    }
  }
}

static GcPage *make_floats(const GcPage *page, const guint8 *holes, GError **error) {
  g_autoptr(GcPage) floats = gc_page_copy(page);

  floats->kind = GC_FLOATING;
  floats->bits = float_bits(page);
  floats->premultiplied = floats->has_no_data = FALSE;
  floats->alpha |= holes != NULL;
  if (!gc_page_allocate(floats, error))
    return NULL;
  convert_samples(page, floats, holes);
  if (holes)
    fill_holes(floats, holes);
  return g_steal_pointer(&floats);
}

/* Floats that are counts have a level of 1. Smaller numbers count as 8 bits across their range. */
static float count_levels(const GcPage *page) {
  GcSpread spread = GC_EMPTY_SPREAD;

  gc_spread_add(&spread, page);
  return spread.high > spread.low
             ? (float)CLAMP(G_MAXUINT8 / (spread.high - spread.low), 1, FLT_MAX)
             : 1;
}

gboolean gc_page_is_source_by_rows(const GcPage *page) {
  return !needs_floats(page) && (page->meaning == GC_PHOTOGRAPH || page->kind != GC_FLOATING);
}

gboolean gc_page_source_init(GcPageSource *source, const GcPage *page, const GcRecipe *recipe,
                             GcStack *stack, GError **error) {
  GcFormat format;
  g_autoptr(GBytes) profile = gc_page_format(page, &format) ? NULL : profile_of(page);

  if (recipe && page->meaning != GC_PHOTOGRAPH && page->levels == 0)
    format.levels = count_levels(page);
  source->holes = gc_page_find_holes(page);
  if (source->holes || needs_floats(page)) {
    page = source->floats = make_floats(page, source->holes, error);
    if (!page)
      return FALSE;
    format.type = gc_page_type(page);
    format.channels = gc_page_bands(page);
    format.alpha = page->alpha;
  }
  gc_memory_source_init(&source->memory, &format, page->width, page->height, page->pixels);
  source->memory.stack = stack;
  source->recurved = gc_recurved_new(&source->memory, profile, recipe);
  source->source = gc_recurved_source(source->recurved, &source->memory);
  return TRUE;
}

void gc_page_source_clear(GcPageSource *source) {
  g_clear_pointer(&source->recurved, gc_recurved_free);
  g_clear_pointer(&source->floats, gc_page_free);
  g_clear_pointer(&source->holes, g_free);
}

gboolean gc_page_source_take(const GcPageSource *source, GcPage *page, GcPage *result,
                             gboolean keeps_alpha, GError **error) {
  const int old_width = page->width;

  if (!source->floats) {
    gc_page_swap(page, result);
    return TRUE;
  }
  g_clear_pointer(&page->pixels, g_free);
  page->width = result->width;
  page->height = result->height;
  page->alpha |= keeps_alpha;
  if (!gc_page_allocate(page, error))
    return FALSE;
  convert_samples(result, page, NULL);
  if (source->holes)
    gc_page_restore_holes(page, source->holes, old_width);
  return TRUE;
}

double gc_page_peak_bytes(const GcPage *page) {
  const int bands = gc_page_bands(page) + (page->model == GC_INDEXED ? 3 : 0);
  const double own = bands * gc_type_bytes(gc_page_type(page));
  const double floats = (gc_page_colours(page) + 1) * float_bits(page) / 8.0;

  /* The input and the result, and half as much again for a codec's or the engine's own. */
  return needs_floats(page) ? 1.5 * own + 2.5 * floats : 2.5 * own;
}
