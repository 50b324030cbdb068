#include "batch/picture/fit.h"

#include "batch/picture/bands.h"
#include "batch/picture/colour.h"
#include "batch/picture/measured.h"
#include "batch/picture/stated-colours.h"
#include "icc/profiles.h"

#include <math.h>

gboolean gc_page_fit_filters(GcPage *page, GError **error) {
  if (page->model == GC_INDEXED)
    return gc_page_expand_palette(page, error);
  page->bits = MAX(page->bits, 8);
  if (page->model == GC_GREY || page->model == GC_RGB)
    return TRUE;

  g_autoptr(GcPage) to = gc_page_copy(page);

  to->model = GC_RGB;
  to->linear = FALSE;
  gc_page_remove(to, GC_BLOCK_PROFILE);
  return gc_page_convert(page, to, error);
}

static void fit_bands(GcPage *to, int traits) {
  if (traits & GC_NEEDS_GREY)
    to->model = GC_GREY;
  if (!(traits & GC_HOLDS_GREY))
    to->model = GC_RGB;
  if (!(traits & GC_HOLDS_BANDS))
    to->extra_bands = 0;
  if (!(traits & GC_HOLDS_ALPHA))
    to->alpha = FALSE;
  /* Only TIFF can state either straight or premultiplied alpha. */
  if (traits & GC_NEEDS_PREMULTIPLIED)
    to->premultiplied = to->alpha;
  else if (!(traits & GC_HOLDS_BANDS))
    to->premultiplied = FALSE;
}

static void fit_samples(GcPage *to, const GcFileFormat *format) {
  if (format->traits & GC_NEEDS_LIGHT) {
    /* Of these formats only OpenEXR, the premultiplied one, has half floats. */
    gboolean half =
        format->traits & GC_NEEDS_PREMULTIPLIED && to->bits <= (to->kind == GC_FLOATING ? 16 : 8);

    to->bits = half ? 16 : 32;
    to->kind = GC_FLOATING;
    return;
  }
  if (to->kind == GC_FLOATING && format->traits & GC_HOLDS_FLOAT) {
    to->bits = format->traits & GC_HOLDS_SIGNED ? to->bits : MIN(to->bits, 32);
    return;
  }
  if (!(format->traits & GC_HOLDS_SIGNED))
    to->kind = GC_UNSIGNED;
  to->bits = MIN(to->bits, format->max_bits);
}

static void set_profile(GcPage *page, GBytes *profile) {
  gc_page_remove(page, GC_BLOCK_PROFILE);
  if (profile)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL, profile);
}

/* Linear light in few bits would band the shadows. */
static gboolean needs_curve(const GcPage *to, const GcPage *from) {
  return from->linear && to->kind != GC_FLOATING &&
         (from->kind == GC_FLOATING || to->bits < from->bits);
}

static void set_srgb_curve(GcPage *to) {
  GBytes *profile = gc_page_data(to, GC_BLOCK_PROFILE);

  to->linear = FALSE;
  set_profile(to, profile ? gc_profile_with_curve(profile, to->model == GC_GREY, FALSE) : NULL);
}

/* A file without a profile is taken for sRGB, or for linear sRGB if its format holds light.
 * Measurements stay the numbers that they are. */
static void fit_colours(GcPage *to, const GcPage *from, int traits) {
  GBytes *profile = gc_page_data(from, GC_BLOCK_PROFILE);

  if (!(traits & GC_HOLDS_PROFILE) || to->model != from->model) {
    set_profile(to, NULL);
    to->linear = traits & GC_HOLDS_SIGNED || from->meaning != GC_PHOTOGRAPH
                     ? from->linear
                     : (traits & GC_NEEDS_LIGHT) != 0;
  } else if (needs_curve(to, from)) {
    set_srgb_curve(to);
  } else if (from->linear && !profile) {
    set_profile(to, gc_profile_with_curve(NULL, to->model == GC_GREY, TRUE));
  }
}

static gboolean has_same_pixels(const GcPage *a, const GcPage *b) {
  GBytes *profile = gc_page_data(a, GC_BLOCK_PROFILE);

  return gc_page_type(a) == gc_page_type(b) && a->kind == b->kind && a->model == b->model &&
         gc_page_bands(a) == gc_page_bands(b) && a->premultiplied == b->premultiplied &&
         a->linear == b->linear && (!profile || profile == gc_page_data(b, GC_BLOCK_PROFILE));
}

/* @to may be left with @page's old description. */
static gboolean convert_to(GcPage *page, GcPage *to, GError **error) {
  if (has_same_pixels(page, to)) {
    to->pixels = g_steal_pointer(&page->pixels);
    gc_page_swap(page, to);
    return TRUE;
  }

  g_autofree guint8 *marks =
      gc_page_bands(page) == gc_page_bands(to) ? gc_page_mark_no_data(page) : NULL;

  if (!gc_page_convert(page, to, error))
    return FALSE;
  if (marks && page->has_no_data)
    gc_page_keep_data_apart(page, marks);
  return TRUE;
}

/* Whether a format takes the palette or the few bits that @page may have. Only TIFF holds bands. */
static gboolean holds_pixel_layout(const GcPage *page, int traits) {
  if (page->model == GC_INDEXED)
    return traits & GC_HOLDS_PALETTE &&
           (traits & GC_HOLDS_BANDS || (page->bits <= 8 && gc_page_bands(page) == 1)) &&
           (traits & GC_HOLDS_PROFILE || !gc_page_block(page, GC_BLOCK_PROFILE)) &&
           (!(traits & GC_HOLDS_BANDS) || page->alpha || !gc_page_has_transparency(page));
  return page->bits >= 8 || traits & (GC_HOLDS_FEW_BITS | GC_NEEDS_TWO_COLOURS);
}

gboolean gc_page_fit_format(GcPage *page, const GcFileFormat *format, GError **error) {
  if (!holds_pixel_layout(page, format->traits) && !gc_page_fit_filters(page, error))
    return FALSE;
  if (page->model == GC_INDEXED)
    return TRUE;

  g_autoptr(GcPage) to = gc_page_copy(page);

  fit_bands(to, format->traits);
  fit_samples(to, format);
  fit_colours(to, page, format->traits);
  return convert_to(page, to, error);
}

void gc_page_set_depth(GcPage *page, GcDepth depth) {
  gboolean floating = depth == GC_DEPTH_FLOAT;

  if (!depth || page->meaning == GC_FLAGS ||
      (page->bits == (int)depth && floating == (page->kind == GC_FLOATING)))
    return;
  page->bits = (int)depth;
  page->kind = floating ? GC_FLOATING : GC_UNSIGNED;
}

GcPage gc_page_describe_result(const GcPage *page, GcDepth depth, const GcFileFormat *format) {
  GcPage result = {.kind = page->kind, .bits = page->bits, .meaning = page->meaning};

  gc_page_set_depth(&result, depth);
  if (format)
    fit_samples(&result, format);
  return result;
}

gboolean gc_page_fit_work(GcPage *page, GcDepth depth, const GcPage *result, GError **error) {
  const gboolean widens = page->kind == GC_FLOATING
                              ? depth == GC_DEPTH_FLOAT && page->bits < 32
                              : (int)depth > page->bits || depth == GC_DEPTH_FLOAT;

  if (page->kind != GC_FLOATING)
    page->levels = (float)(ldexp(1, page->bits - (page->kind == GC_SIGNED)) - 1);
  if (page->kind == GC_SIGNED && result->kind != GC_SIGNED &&
      (page->bits <= 16 || result->kind == GC_FLOATING)) {
    page->levels = 2 * page->levels + 1;
    return gc_page_signed_to_float(page, error);
  }
  if (!widens)
    return TRUE;

  g_autoptr(GcPage) work = gc_page_copy(page);

  gc_page_set_depth(work, depth);
  return convert_to(page, work, error);
}

void gc_page_declare_srgb(GcPage *page) {
  page->linear = FALSE;
  set_profile(page, gc_profile_with_curve(NULL, page->model == GC_GREY, FALSE));
}

gboolean gc_page_fit_output(GcPage *page, GcDepth depth, gboolean srgb, gboolean light,
                            GError **error) {
  g_autoptr(GcPage) to = gc_page_copy(page);
  g_autoptr(GBytes) stated = srgb ? gc_page_stated_profile(page) : NULL;
  const gboolean converts = stated || (srgb && page->linear);

  gc_page_set_depth(to, depth);
  if (converts && light)
    set_profile(to, NULL);
  else if (converts)
    gc_page_declare_srgb(to);
  else if (needs_curve(to, page))
    set_srgb_curve(to);
  return convert_to(page, to, error);
}
