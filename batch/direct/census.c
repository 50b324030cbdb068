#include "batch/direct/census.h"

#include "batch/codecs/tiff/tiff.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/strip-gps.h"
#include "batch/picture/fit.h"
#include "batch/picture/stated-colours.h"
#include "engine/job/chain.h"

#include <glib/gi18n-lib.h>
#include <math.h>

typedef struct {
  const GcPage *before, *after;
  const char *format; /* the result's name */
  const GcDelivery *delivery;
  GcNotes *notes;
} Pair;

/* Its profile then says what the colours are to be converted from, and nothing else does. */
static void prepare_for_srgb(GcPage *page) {
  GBytes *profile = gc_page_stated_profile(page);

  if (!profile)
    return;
  gc_page_remove(page, GC_BLOCK_COLOUR);
  gc_page_remove(page, GC_BLOCK_PROFILE);
  gc_page_add(page, GC_BLOCK_PROFILE, NULL, profile);
  gc_metadata_say_srgb(page);
}

/* Where only EXIF told the colour space, a profile takes over. */
static void strip(GcPage *page) {
  g_autoptr(GBytes) before =
      gc_page_block(page, GC_BLOCK_PROFILE) ? NULL : gc_page_stated_profile(page);

  gc_metadata_strip(page);
  if (!before)
    return;

  g_autoptr(GBytes) after = gc_page_stated_profile(page);

  if (!after)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL, g_steal_pointer(&before));
}

gboolean gc_census_prepare(GcPage *page, const GcDelivery *delivery, gboolean same_codec,
                           GcNotes *notes) {
  gboolean valid = same_codec && !delivery->strip && page->orientation == GC_UPRIGHT;

  gc_metadata_make_upright(page);
  if (delivery->srgb)
    prepare_for_srgb(page);
  if (delivery->strip)
    strip(page);
  if (delivery->strip_gps)
    gc_place_remove(page, notes);
  if (!valid && gc_page_block(page, GC_BLOCK_ATTACHMENT))
    gc_metadata_forget_attachments(page);
  return valid;
}

static void compare_samples(const Pair *pair) {
  const GcPage *before = pair->before, *after = pair->after;

  if (after->bits < before->bits && after->kind != GC_FLOATING)
    gc_note(pair->notes, GC_NOTE_LOSS, _("reduced to %d bits for %s"), after->bits, pair->format);
  else if (before->kind == GC_FLOATING && after->kind != GC_FLOATING)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted to integers for %s"), pair->format);
  else if (after->bits < before->bits)
    gc_note(pair->notes, GC_NOTE_LOSS, _("reduced to %d-bit floats for %s"), after->bits,
            pair->format);
  else if (after->kind == GC_FLOATING && before->kind != GC_FLOATING)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted to floats for %s"), pair->format);
  else if (after->bits > before->bits)
    gc_note(pair->notes, before->bits < 8 ? GC_NOTE_CHANGE : GC_NOTE_LOSS, _("widened to %d bits"),
            after->bits);
  if (before->kind == GC_SIGNED && after->kind == GC_UNSIGNED)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted to unsigned samples for %s"), pair->format);
}

static void compare_bands(const Pair *pair) {
  const GcPage *before = pair->before, *after = pair->after;

  if (before->model == GC_CMYK && after->model != GC_CMYK)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted from CMYK to RGB"));
  if (before->model == GC_LAB && after->model != GC_LAB)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted from Lab to RGB"));
  if (before->model == GC_INDEXED && after->model == GC_RGB)
    gc_note(pair->notes, GC_NOTE_CHANGE, _("converted from indexed colours to RGB"));
  if (before->model != GC_GREY && after->model == GC_GREY)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted to grey for %s"), pair->format);
  if (before->model == GC_GREY && after->model != GC_GREY)
    gc_note(pair->notes, GC_NOTE_CHANGE, _("converted from grey to RGB for %s"), pair->format);
  if (after->extra_bands < before->extra_bands)
    gc_note(pair->notes, GC_NOTE_LOSS, _("left out its extra channels"));
  else if (before->extra_bands > 0)
    gc_note(pair->notes, GC_NOTE_CHANGE, _("kept its extra channels unfiltered"));
}

static double per_inch(GcRational rational, GcResolutionUnit unit) {
  return gc_rational_value(rational) * (unit == GC_PER_CENTIMETRE ? 2.54 : 1);
}

static gboolean is_near(double a, double b) {
  return fabs(a - b) <= 1e-3 * a;
}

/* Square pixels without a unit, which is what writers put for no resolution. */
static gboolean says_nothing(const GcResolution *resolution) {
  return !gc_resolution_is_set(resolution) ||
         (resolution->unit == GC_NO_UNIT && gc_rational_value(resolution->x) == 1 &&
          gc_rational_value(resolution->y) == 1);
}

static void compare_resolution(const Pair *pair) {
  const GcResolution *before = &pair->before->resolution, *after = &pair->after->resolution;

  if (says_nothing(before) && says_nothing(after))
    return;
  if (says_nothing(after))
    gc_note(pair->notes, GC_NOTE_LOSS, _("lost its resolution"));
  else if (says_nothing(before))
    gc_note(pair->notes, GC_NOTE_LOSS, _("gained a resolution"));
  else if ((before->unit == GC_NO_UNIT) != (after->unit == GC_NO_UNIT) ||
           !is_near(per_inch(before->x, before->unit), per_inch(after->x, after->unit)) ||
           !is_near(per_inch(before->y, before->unit), per_inch(after->y, after->unit)))
    gc_note(pair->notes, GC_NOTE_LOSS, _("its resolution changed"));
}

static gboolean has_same_value(const GcTag *a, const GcTag *b) {
  if (a->type != b->type || a->count != b->count)
    return FALSE;
  for (guint64 i = 0; a->big_endian != b->big_endian && i < 2 * a->count; i++)
    if (gc_tag_number(a, i) != gc_tag_number(b, i))
      return FALSE;
  return a->big_endian != b->big_endian || g_bytes_equal(a->value, b->value);
}

/* A TIFF holds EXIF among its own tags, so EXIF is compared tag by tag. */
static guint count_lost_tags(const GcIfd *before, const GcIfd *after, gboolean top) {
  guint lost = 0;

  for (guint i = 0; i < before->len; i++) {
    const GcTag *tag = before->pdata[i], *other = gc_ifd_find(after, tag->id);

    if (top && (gc_tiff_is_layout(tag->id) || tag->id == TIFFTAG_ORIENTATION))
      continue;
    if (tag->child)
      lost += count_lost_tags(tag->child, other ? other->child : NULL, FALSE);
    else if (tag == gc_ifd_find(before, tag->id))
      lost += !other || !has_same_value(tag, other);
  }
  return lost;
}

static void compare_exif(const Pair *pair) {
  g_autoptr(GcIfd) before = gc_ifd_parse(gc_page_data(pair->before, GC_BLOCK_EXIF));
  g_autoptr(GcIfd) after = gc_ifd_parse(gc_page_data(pair->after, GC_BLOCK_EXIF));
  guint lost = count_lost_tags(before, after, TRUE);

  if (lost > 0 && after->len == 0)
    gc_note(pair->notes, GC_NOTE_LOSS, _("lost its %s"), "EXIF");
  else if (lost > 0)
    gc_note(pair->notes, GC_NOTE_LOSS, _("EXIF tags that were lost or changed: %u"), lost);
  else if (pair->before->maker_note_at != pair->after->maker_note_at)
    gc_note(pair->notes, GC_NOTE_LOSS, _("its maker note moved, and may be unreadable"));
}

static gboolean holds(const GcPage *page, const GcBlock *wanted) {
  g_autoptr(GBytes) data = gc_bytes_unpadded(wanted->data);

  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];
    g_autoptr(GBytes) other = gc_bytes_unpadded(block->data);

    if (block->kind == wanted->kind && g_strcmp0(block->name, wanted->name) == 0 &&
        g_bytes_equal(data, other))
      return TRUE;
    /* A TIFF takes a comment for its description. */
    if (wanted->kind == GC_BLOCK_COMMENT && block->kind == GC_BLOCK_EXIF &&
        memmem(g_bytes_get_data(other, NULL), g_bytes_get_size(other), g_bytes_get_data(data, NULL),
               g_bytes_get_size(data)))
      return TRUE;
  }
  return FALSE;
}

static void compare_profile(const Pair *pair) {
  GBytes *before = gc_page_data(pair->before, GC_BLOCK_PROFILE);
  GBytes *after = gc_page_data(pair->after, GC_BLOCK_PROFILE);
  g_autoptr(GBytes) stated = pair->delivery->srgb ? gc_page_stated_profile(pair->after) : NULL;

  /* Formats for light have no curve. */
  if (pair->delivery->srgb && (!stated || (pair->after->linear && !after)))
    return;
  if (pair->delivery->srgb)
    gc_note(pair->notes, GC_NOTE_LOSS, _("its colors are not in sRGB"));
  else if (before && !after)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted to sRGB, and lost its color profile"));
  else if (after && !before)
    gc_note(pair->notes, GC_NOTE_LOSS, _("gained a color profile"));
  else if (before && !g_bytes_equal(before, after))
    gc_note(pair->notes, GC_NOTE_LOSS, _("its color profile changed"));
}

static void compare_blocks(const Pair *pair) {
  const GcBlock *exif = gc_page_block(pair->before, GC_BLOCK_EXIF);

  for (guint i = 0; i < pair->before->blocks->len; i++) {
    const GcBlock *block = pair->before->blocks->pdata[i];

    if (block == exif || block->kind == GC_BLOCK_PROFILE || block->kind == GC_BLOCK_RESOLUTION ||
        block->kind == GC_BLOCK_HINT)
      continue;
    if (block->kind == GC_BLOCK_THUMBNAIL)
      gc_note(pair->notes, GC_NOTE_CHANGE, _("left out its thumbnail"));
    else if (!holds(pair->after, block))
      gc_note(pair->notes, GC_NOTE_LOSS, _("lost its %s"), gc_block_name(block));
    else if (block->kind == GC_BLOCK_ATTACHMENT)
      gc_note(pair->notes, GC_NOTE_CHANGE, _("kept its %s unfiltered"), gc_block_name(block));
  }
}

static gboolean has_alpha(const GPtrArray *pages) {
  for (guint i = 0; i < pages->len; i++)
    if (((const GcPage *)pages->pdata[i])->alpha)
      return TRUE;
  return FALSE;
}

static void compare_timing(const GcDocument *source, const GcDocument *result, GcNotes *notes) {
  if (!source->animated)
    return;
  if (!result->animated) {
    gc_note(notes, GC_NOTE_LOSS, _("its frames became pages, without their timing"));
    return;
  }
  if (source->plays != result->plays)
    gc_note(notes, GC_NOTE_LOSS, _("it no longer plays as often as it did"));
  for (int i = 0; i < (int)source->pages->len; i++)
    if (gc_document_page(source, i)->delay_ms != gc_document_page(result, i)->delay_ms)
      gc_note(notes, GC_NOTE_LOSS, _("its timing changed"));
}

static gboolean compare(const GcDocument *source, const GPtrArray *expected,
                        const GcDocument *result, const GcDelivery *delivery, GcNotes *notes,
                        GError **error) {
  const char *format = gc_direct_format_name(result->format);

  if (result->pages->len != expected->len)
    return gc_fail(error, GC_ERROR_FAILED, _("It has %u pictures, but the result would have %u"),
                   expected->len, result->pages->len);
  for (guint i = 0; i < expected->len; i++) {
    const Pair pair = {.before = expected->pdata[i],
                       .after = result->pages->pdata[i],
                       .format = format,
                       .delivery = delivery,
                       .notes = notes};

    if (pair.before->width != pair.after->width || pair.before->height != pair.after->height)
      return gc_fail(error, GC_ERROR_FAILED,
                     _("Its picture %u is %d x %d, but would be %d x %d in the result"), i + 1,
                     pair.before->width, pair.before->height, pair.after->width,
                     pair.after->height);
    if (delivery->strip_gps && gc_place_is_told(pair.after))
      return gc_fail(error, GC_ERROR_FAILED,
                     _("The result would still tell the place. --strip leaves out all metadata."));
    if (pair.after->orientation != GC_UPRIGHT)
      gc_note(notes, GC_NOTE_LOSS, _("its orientation changed"));
    compare_profile(&pair);
    compare_samples(&pair);
    compare_bands(&pair);
    compare_resolution(&pair);
    compare_exif(&pair);
    compare_blocks(&pair);
  }
  /* WebP and GIF drop an alpha channel that hides nothing. */
  if (has_alpha(expected) && !(result->format->traits & GC_HOLDS_ALPHA))
    gc_note(notes, GC_NOTE_LOSS, _("laid on white, as %s has no transparency"), format);
  else if (has_alpha(expected) && !has_alpha(result->pages) && !source->animated)
    gc_note(notes, GC_NOTE_CHANGE, _("has no alpha channel any more"));
  compare_timing(source, result, notes);
  return TRUE;
}

/* GeoTIFF's tags, or the reference pixel of a FITS header. */
static gboolean has_coordinates(const GcDocument *source, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (source->format->codec == &gc_tiff_codec
            ? block->kind == GC_BLOCK_PLACE
            : source->format->codec == &gc_fits_codec &&
                  memmem(g_bytes_get_data(block->data, NULL), g_bytes_get_size(block->data),
                         "CRPIX", 5))
      return TRUE;
  }
  return FALSE;
}

static void expect_size(const GcDocument *source, GcPage *page, const GcRecipe *recipe,
                        GcNotes *notes) {
  int width = page->width, height = page->height;

  gc_recipe_result_size(recipe, &width, &height, NULL);
  if (width == page->width && height == page->height)
    return;
  gc_metadata_set_size(page, width, height);
  if (has_coordinates(source, page))
    gc_note(notes, GC_NOTE_LOSS, _("its map or sky coordinates are still those of its old size"));
}

gboolean gc_census_check(const GcDocument *source, const char *path, const GcRecipe *recipe,
                         const GcDelivery *delivery, GcNotes *notes, GError **error) {
  g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func((GDestroyNotify)gc_page_free);
  g_autoptr(GcDocument) result = gc_document_open(path, error);

  if (!result) {
    g_prefix_error(error, _("The result cannot be read back: "));
    return FALSE;
  }
  for (guint i = 0; i < source->pages->len; i++) {
    GcPage *page = gc_page_copy(source->pages->pdata[i]);

    gc_census_prepare(page, delivery, result->format->codec == source->format->codec, notes);
    expect_size(source, page, recipe, notes);
    /* No depth has a sign, but to lose one shifts the numbers, which nobody asked for. */
    if (page->kind != GC_SIGNED)
      gc_page_set_depth(page, delivery->depth);
    g_ptr_array_add(expected, page);
  }
  return compare(source, expected, result, delivery, notes, error);
}
