#include "batch/direct/inventory.h"

#include "batch/codecs/tiff/tiff.h"
#include "batch/direct/leaks.h"
#include "batch/metadata/photoshop.h"
#include "batch/metadata/xmp.h"
#include "batch/picture/fit.h"
#include "batch/picture/stated-colours.h"

#include <glib/gi18n-lib.h>
#include <math.h>

typedef struct {
  const GcPage *before, *after;
  const char *format; /* the name of the result's format */
  const GcFilePlan *plan;
  GcNotes *notes;
} Pair;

static void compare_samples(const Pair *pair) {
  const GcPage *before = pair->before, *after = pair->after;

  if (before->has_no_data && !after->has_no_data && after->kind != GC_FLOATING)
    gc_note(pair->notes, GC_NOTE_LOSS, _("lost its %s"), _("no-data value"));
  /* A palette's bits are not those of its colours. */
  if (before->model == GC_INDEXED && before->bits <= 8 && after->bits <= 8)
    return;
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
  else if (before->extra_bands > 0 && before->meaning == GC_PHOTOGRAPH && pair->plan->recipe)
    gc_note(pair->notes, GC_NOTE_CHANGE, _("kept its extra channels unfiltered"));
}

static double per_inch(GcRational rational, GcResolutionUnit unit) {
  return gc_rational_value(rational) * (unit == GC_PER_CENTIMETRE ? 2.54 : 1);
}

static gboolean is_near(double a, double b) {
  return fabs(a - b) <= 1e-3 * a;
}

/* Square pixels without a unit, which is what writers put for no resolution. */
static gboolean is_unstated(const GcResolution *resolution) {
  return !gc_resolution_is_set(resolution) ||
         (resolution->unit == GC_NO_UNIT && gc_rational_value(resolution->x) == 1 &&
          gc_rational_value(resolution->y) == 1);
}

static void compare_resolution(const Pair *pair) {
  const GcResolution *before = &pair->before->resolution, *after = &pair->after->resolution;

  if (is_unstated(before) && is_unstated(after))
    return;
  if (is_unstated(after))
    gc_note(pair->notes, GC_NOTE_LOSS, _("lost its resolution"));
  else if (is_unstated(before))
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

static gboolean has_block(const GcPage *page, const GcBlock *wanted) {
  g_autoptr(GBytes) data = gc_bytes_unpadded(wanted->data);

  if (wanted->kind == GC_BLOCK_COMMENT && g_bytes_get_size(data) == 0)
    return TRUE;
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];
    g_autoptr(GBytes) other = gc_bytes_unpadded(block->data);

    if (block->kind == wanted->kind && g_strcmp0(block->name, wanted->name) == 0 &&
        (g_bytes_equal(data, other) || (block->kind == GC_BLOCK_XMP && gc_xmp_equal(data, other))))
      return TRUE;
    /* A TIFF takes a comment for its description. */
    if (wanted->kind == GC_BLOCK_COMMENT && block->kind == GC_BLOCK_EXIF &&
        gc_bytes_contain(other, g_bytes_get_data(data, NULL), g_bytes_get_size(data)))
      return TRUE;
  }
  return FALSE;
}

static void compare_profile(const Pair *pair) {
  GBytes *before = gc_page_data(pair->before, GC_BLOCK_PROFILE);
  GBytes *after = gc_page_data(pair->after, GC_BLOCK_PROFILE);
  const gboolean srgb = gc_file_plan_wants_srgb(pair->plan);
  g_autoptr(GBytes) stated = srgb ? gc_page_stated_profile(pair->after) : NULL;

  if (srgb && !pair->plan->request->output.srgb)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted from HDR to sRGB for %s"), pair->format);
  else if (stated && !(pair->after->linear && !after))
    gc_note(pair->notes, GC_NOTE_LOSS, _("its colours are not in sRGB"));
  else if (srgb)
    return;
  else if (before && !after)
    gc_note(pair->notes, GC_NOTE_LOSS, _("converted to sRGB, and lost its colour profile"));
  else if (after && !before)
    gc_note(pair->notes, GC_NOTE_LOSS, _("gained a colour profile"));
  else if (before && !g_bytes_equal(before, after))
    gc_note(pair->notes, GC_NOTE_LOSS, _("its colour profile changed"));
}

static void compare_blocks(const Pair *pair) {
  const GcBlock *exif = gc_page_block(pair->before, GC_BLOCK_EXIF);

  for (guint i = 0; i < pair->before->blocks->len; i++) {
    const GcBlock *block = pair->before->blocks->pdata[i];

    /* These kinds are compared elsewhere, by what they mean. */
    if (block == exif || block->kind == GC_BLOCK_PROFILE || block->kind == GC_BLOCK_PALETTE ||
        block->kind == GC_BLOCK_RESOLUTION || block->kind == GC_BLOCK_HINT ||
        (block->kind == GC_BLOCK_PHOTOSHOP && !gc_photoshop_has_own(block->data)))
      continue;
    if (!has_block(pair->after, block))
      gc_note(pair->notes, GC_NOTE_LOSS, _("lost its %s"), gc_block_name(block));
  }
}

static gboolean has_alpha(const GPtrArray *pages) {
  for (guint i = 0; i < pages->len; i++)
    if (gc_page_has_transparency(pages->pdata[i]))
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
    gc_note(notes, GC_NOTE_LOSS, _("its loop count changed"));
  for (int i = 0; i < (int)source->pages->len; i++)
    if (gc_document_page(source, i)->delay_ms != gc_document_page(result, i)->delay_ms)
      gc_note(notes, GC_NOTE_LOSS, _("its timing changed"));
}

static gboolean compare_page(const GcFilePlan *plan, const GcDocument *result, guint index,
                             GError **error) {
  GcPage before = *(const GcPage *)plan->pages->pdata[index];
  const Pair pair = {&before, result->pages->pdata[index], plan->target->name, plan,
                     plan->request->notes};

  gc_page_set_depth(&before, plan->request->output.depth);
  if (before.width != pair.after->width || before.height != pair.after->height)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("Its picture %u is %d x %d, but would be %d x %d in the result"), index + 1,
                   before.width, before.height, pair.after->width, pair.after->height);
  if (pair.after->orientation != before.orientation)
    gc_note(pair.notes, GC_NOTE_LOSS, _("its orientation changed"));
  compare_profile(&pair);
  compare_samples(&pair);
  compare_bands(&pair);
  /* Some simple formats always state a resolution. */
  if (!result->hides_losses)
    compare_resolution(&pair);
  compare_exif(&pair);
  compare_blocks(&pair);
  return TRUE;
}

gboolean gc_inventory_check(const GcFilePlan *plan, const char *path, GError **error) {
  g_autoptr(GcDocument) result = gc_document_open_as(path, plan->codec, plan->target, error);
  const GPtrArray *planned = plan->pages;
  GcNotes *notes = plan->request->notes;

  if (!result) {
    g_prefix_error(error, _("The result cannot be read back: "));
    return FALSE;
  }
  if (result->pages->len != planned->len)
    return gc_fail(error, GC_ERROR_FAILED, _("It has %u pictures, but the result would have %u"),
                   planned->len, result->pages->len);
  for (guint i = 0; i < planned->len; i++)
    if (!compare_page(plan, result, i, error))
      return FALSE;
  /* WebP and GIF drop an alpha channel that hides nothing. */
  if ((has_alpha(planned) || gc_recipe_adds_alpha(plan->recipe)) &&
      !(plan->target->traits & GC_HOLDS_ALPHA))
    gc_note(notes, GC_NOTE_LOSS, _("laid on white, as %s has no transparency"), plan->target->name);
  else if (has_alpha(planned) && !has_alpha(result->pages) && !plan->source->animated)
    gc_note(notes, GC_NOTE_CHANGE, _("has no alpha channel any more"));
  compare_timing(plan->source, result, notes);
  return gc_check_for_leaks(plan, result, error);
}
