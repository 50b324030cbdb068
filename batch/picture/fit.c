#include "batch/picture/fit.h"

#include "batch/picture/colour.h"
#include "batch/picture/samples.h"
#include "batch/picture/stated-colours.h"
#include "icc/profiles.h"

#include <glib/gi18n-lib.h>

gboolean gc_page_fit_filters(GcPage *page, GError **error) {
  page->bits = MAX(page->bits, 8);
  if (page->model == GC_INDEXED)
    page->model = GC_RGB;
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
  /* Of the formats that need not have it so, only TIFF says whether alpha is multiplied in. */
  if (traits & GC_NEEDS_PREMULTIPLIED)
    to->premultiplied = to->alpha;
  else if (!(traits & GC_HOLDS_BANDS))
    to->premultiplied = FALSE;
}

static void fit_samples(GcPage *to, const GcDirectFormat *format) {
  if (format->traits & GC_NEEDS_LIGHT) {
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

static void give_curve(GcPage *to) {
  GBytes *profile = gc_page_data(to, GC_BLOCK_PROFILE);

  to->linear = FALSE;
  set_profile(to, profile ? gc_profile_with_curve(profile, to->model == GC_GREY, FALSE) : NULL);
}

/* A file without a profile is taken for sRGB, or for linear sRGB if its format holds light. */
static void fit_colours(GcPage *to, const GcPage *from, int traits) {
  GBytes *profile = gc_page_data(from, GC_BLOCK_PROFILE);
  gboolean grey = to->model == GC_GREY;

  if (!(traits & GC_HOLDS_PROFILE) || to->model != from->model) {
    set_profile(to, NULL);
    /* Measurements stay the numbers that they are. */
    to->linear = traits & GC_HOLDS_SIGNED ? from->linear : (traits & GC_NEEDS_LIGHT) != 0;
  } else if (needs_curve(to, from)) {
    give_curve(to);
  } else if (from->linear && !profile) {
    set_profile(to, gc_profile_with_curve(NULL, grey, TRUE));
  }
}

static gboolean has_same_pixels(const GcPage *a, const GcPage *b) {
  GBytes *profile = gc_page_data(a, GC_BLOCK_PROFILE);

  return gc_page_type(a) == gc_page_type(b) && a->kind == b->kind && a->model == b->model &&
         gc_page_bands(a) == gc_page_bands(b) && a->premultiplied == b->premultiplied &&
         a->linear == b->linear && (!profile || profile == gc_page_data(b, GC_BLOCK_PROFILE));
}

/* It may take @to's description. */
static gboolean become(GcPage *page, GcPage *to, GError **error) {
  if (!has_same_pixels(page, to))
    return gc_page_convert(page, to, error);

  GcPage old = *page;

  *page = *to;
  page->pixels = g_steal_pointer(&old.pixels);
  *to = old;
  return TRUE;
}

gboolean gc_page_fit_format(GcPage *page, const GcWriter *writer, GError **error) {
  const GcDirectFormat *format = writer->format;

  /* A format holds whatever it was read from. */
  if (format == writer->source->format)
    return TRUE;
  if (page->kind == GC_SIGNED && !(format->traits & GC_HOLDS_SIGNED) &&
      !gc_samples_any_negative(page))
    page->kind = GC_UNSIGNED;

  g_autoptr(GcPage) to = gc_page_copy(page);

  fit_bands(to, format->traits);
  fit_samples(to, format);
  fit_colours(to, page, format->traits);
  return become(page, to, error);
}

void gc_page_set_depth(GcPage *page, GcDepth depth) {
  gboolean floating = depth == GC_DEPTH_FLOAT;

  if (!depth || (page->bits == (int)depth && floating == (page->kind == GC_FLOATING)))
    return;
  page->bits = (int)depth;
  page->kind = floating ? GC_FLOATING : GC_UNSIGNED;
}

gboolean gc_page_find_space(const GcPage *page, const GcDelivery *delivery, GcColorSpace *space) {
  g_autoptr(GBytes) profile = delivery->use_profile ? gc_page_stated_profile(page) : NULL;

  *space = GC_SRGB;
  if (!profile)
    return TRUE;
  if (!gc_profile_is_matrix(profile))
    return FALSE;
  if (!page->linear && gc_profile_space(profile, space))
    return TRUE;

  /* Linear light is seen through sRGB's curve, as it is without a profile. */
  g_autoptr(GBytes) curved = gc_profile_with_curve(profile, page->model == GC_GREY, FALSE);

  return gc_profile_space(curved, space) && page->linear;
}

GcPage *gc_page_describe_work(const GcPage *page, const GcDelivery *delivery) {
  GcPage *work = gc_page_copy(page);
  GcColorSpace space;

  if ((int)delivery->depth > page->bits &&
      (page->kind != GC_FLOATING || delivery->depth == GC_DEPTH_FLOAT))
    gc_page_set_depth(work, delivery->depth);
  if (!gc_page_find_space(page, delivery, &space)) {
    gc_page_set_depth(work, GC_DEPTH_FLOAT);
    give_curve(work);
  }
  return work;
}

gboolean gc_page_fit_work(GcPage *page, const GcDelivery *delivery, GError **error) {
  g_autoptr(GBytes) profile = delivery->use_profile ? gc_page_stated_profile(page) : NULL;

  if (profile && !gc_profile_is_matrix(profile))
    return gc_fail_at_profile(error);

  g_autoptr(GcPage) work = gc_page_describe_work(page, delivery);

  return become(page, work, error);
}

static void remove_blocks_of_depth(GcPage *page) {
  for (guint i = page->blocks->len; i-- > 0;)
    if (((const GcBlock *)page->blocks->pdata[i])->of_depth)
      g_ptr_array_remove_index(page->blocks, i);
}

gboolean gc_page_fit_delivery(GcPage *page, const GcPage *input, const GcDelivery *delivery,
                              gboolean light, GcNotes *notes, GError **error) {
  g_autoptr(GcPage) to = gc_page_copy(input);
  g_autoptr(GBytes) stated = delivery->srgb ? gc_page_stated_profile(input) : NULL;

  gc_page_set_depth(to, delivery->depth);
  if (to->bits != input->bits || to->kind != input->kind)
    remove_blocks_of_depth(to);
  if (stated) {
    to->linear = light && input->linear;
    set_profile(to, light ? NULL : gc_profile_with_curve(NULL, to->model == GC_GREY, FALSE));
  } else if (needs_curve(to, input)) {
    give_curve(to);
  }
  if (input->kind == GC_FLOATING && to->kind != GC_FLOATING && gc_samples_any_out_of_range(page))
    gc_note(notes, GC_NOTE_LOSS, _("clipped its values to the range from 0 to 1"));
  return become(page, to, error);
}
