#include "batch/picture/measured.h"

#include "batch/picture/samples.h"
#include "batch/picture/stated-colours.h"

#include <glib/gi18n-lib.h>
#include <math.h>

gboolean gc_page_looks_measured(const GcPage *page) {
  const gboolean grey = page->model == GC_GREY;

  if ((!grey && page->model != GC_RGB) || gc_page_states_colours(page))
    return FALSE;
  return page->kind != GC_UNSIGNED || page->bits > 16 ||
         (grey && (page->bits > 8 || page->extra_bands > 0));
}

static size_t count_pixels(const GcPage *page) {
  return (size_t)page->width * (size_t)page->height;
}

static gboolean is_alpha(const GcPage *page, size_t index) {
  return page->alpha && index % (size_t)gc_page_bands(page) == (size_t)gc_page_colours(page);
}

static gboolean holds_no_data(const GcPage *page, double number) {
  return isnan(number) || (page->has_no_data && number == page->no_data);
}

void gc_spread_add(GcSpread *spread, const GcPage *page) {
  for (size_t i = 0, n = count_pixels(page) * (size_t)gc_page_bands(page); i < n; i++) {
    const double number = gc_sample_get(page, i);

    if (isinf(number) || holds_no_data(page, number) || is_alpha(page, i))
      continue;
    spread->low = MIN(spread->low, number);
    spread->high = MAX(spread->high, number);
    spread->count++;
    spread->n_outside += number < 0 || number > 1;
  }
}

gboolean gc_page_needs_spread(const GcPage *page, const GcPage *result) {
  return page->meaning != GC_PHOTOGRAPH && result->kind == GC_UNSIGNED && result->bits <= 16 &&
         (page->kind != GC_UNSIGNED || page->bits > 16);
}

/* Makes floats in which the numbers @low and @high are 0 and 1. */
static gboolean scale_to_float(GcPage *page, double low, double high, GError **error) {
  g_autoptr(GcPage) result = gc_page_copy(page);
  const double white = gc_samples_white(page);

  result->kind = GC_FLOATING;
  result->bits = 32;
  result->no_data = (float)((page->no_data - low) / (high - low));
  if (!gc_page_allocate(result, error))
    return FALSE;
  for (size_t i = 0, n = count_pixels(page) * (size_t)gc_page_bands(page); i < n; i++) {
    const double number = gc_sample_get(page, i);

    gc_sample_set(result, i, is_alpha(page, i) ? number / white : (number - low) / (high - low));
  }
  gc_page_swap(page, result);
  return TRUE;
}

gboolean gc_page_signed_to_float(GcPage *page, GError **error) {
  return scale_to_float(page, 0, ldexp(1, page->bits) - 1, error);
}

gboolean gc_page_restore_counts(GcPage *page, GError **error) {
  return scale_to_float(page, 0, 1 / (double)page->levels, error);
}

gboolean gc_page_fit_spread(GcPage *page, const GcSpread *spread, gboolean is_toned, GcNotes *notes,
                            GError **error) {
  /* Sharpening and bright highlights pass 1, but stay far below this. */
  enum { BRIGHTEST_PICTURE = 16 };
  const double low = spread->low, high = spread->high;
  const double unit = page->kind == GC_FLOATING && page->levels > 0 ? page->levels : 1;

  if (page->kind == GC_FLOATING) {
    if (spread->n_outside <= spread->count / 2 && high >= 1.0 / G_MAXUINT16 &&
        (is_toned || high <= BRIGHTEST_PICTURE))
      return TRUE;
  } else if (low >= 0 && high <= G_MAXUINT16) {
    return scale_to_float(page, 0, G_MAXUINT16, error);
  } else if (low >= 0 && high > gc_samples_white(page) / 2) {
    return TRUE;
  }
  if (!(low < high))
    return TRUE;
  gc_note(notes, GC_NOTE_LOSS, _("scaled its values, so that %g is black and %g is white"),
          low * unit, high * unit);
  return scale_to_float(page, low, high, error);
}

static gboolean is_hole(const GcPage *page, size_t first) {
  gboolean all = TRUE;

  for (size_t i = first; i < first + (size_t)gc_page_colours(page); i++) {
    const double number = gc_sample_get(page, i);

    if (isnan(number))
      return TRUE;
    all &= holds_no_data(page, number);
  }
  return all;
}

guint8 *gc_page_find_holes(const GcPage *page) {
  const size_t count = count_pixels(page), bands = (size_t)gc_page_bands(page);
  guint8 *holes = page->has_no_data ? g_malloc0(count) : NULL;

  /* A page that is streamed has no pixels, and its floats were integers. */
  if (!holes && (page->kind != GC_FLOATING || page->meaning == GC_PHOTOGRAPH || !page->pixels))
    return NULL;
  for (size_t i = 0; i < count; i++)
    if (is_hole(page, i * bands)) {
      holes = holes ? holes : g_malloc0(count);
      holes[i] = TRUE;
    }
  return holes;
}

/* The number nearest to the no-data value that the page can hold. */
static double next_to_no_data(const GcPage *page) {
  const double inwards = page->no_data > 0 ? -INFINITY : INFINITY;

  if (page->kind != GC_FLOATING)
    return page->no_data + copysign(1, inwards);
  return page->bits > 32 ? nextafter(page->no_data, inwards)
                         : nextafterf((float)page->no_data, (float)inwards);
}

guint8 *gc_page_mark_no_data(const GcPage *page) {
  const size_t count = count_pixels(page) * (size_t)gc_page_bands(page);
  guint8 *marks = page->has_no_data ? g_malloc(count) : NULL;

  for (size_t i = 0; marks && i < count; i++)
    marks[i] = holds_no_data(page, gc_sample_get(page, i));
  return marks;
}

void gc_page_keep_data_apart(const GcPage *page, const guint8 *marks) {
  for (size_t i = 0, n = count_pixels(page) * (size_t)gc_page_bands(page); i < n; i++)
    if (!marks[i] && !is_alpha(page, i) && gc_sample_get(page, i) == page->no_data)
      gc_sample_set(page, i, next_to_no_data(page));
}

void gc_page_restore_holes(const GcPage *page, const guint8 *holes, int width) {
  const size_t colours = (size_t)gc_page_colours(page), bands = (size_t)gc_page_bands(page);
  size_t first = 0;

  for (int y = 0; y < page->height; y++) {
    const guint8 *row = holes + (size_t)gc_geometry_nearest(&page->geometry, 1, y) * (size_t)width;

    for (int x = 0; x < page->width; x++, first += bands) {
      const gboolean hole = row[gc_geometry_nearest(&page->geometry, 0, x)];

      if (!hole && !(page->has_no_data && is_hole(page, first)))
        continue;
      for (size_t c = 0; c < colours; c++)
        gc_sample_set(page, first + c,
                      !hole               ? next_to_no_data(page)
                      : page->has_no_data ? page->no_data
                                          : NAN);
    }
  }
}
