#include "batch/direct/plan.h"

#include "batch/metadata/rights.h"
#include "batch/metadata/rules.h"
#include "batch/picture/fit.h"
#include "batch/picture/stated-colours.h"

#include <glib/gi18n-lib.h>

static gboolean choose_target(GcFilePlan *plan, GError **error) {
  const GcFileRequest *request = plan->request;

  if (!request->image)
    return TRUE;
  plan->target = request->convert ? gc_file_format_find(gc_file_extension(request->image))
                                  : plan->source->format;
  if (!plan->target || !gc_file_format_is_written(plan->target))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("Its format cannot be written. Choose one with --format."));
  if (plan->target->traits & GC_EXPORTED && !request->export)
    return gc_fail(error, GC_ERROR_UNAVAILABLE, _("--via %s cannot write %s"), "direct",
                   plan->target->name);
  plan->codec = plan->target->traits & GC_EXPORTED ? &gc_spool_codec : gc_codec_of(plan->target);
  return TRUE;
}

static gboolean gains_alpha(const GcFilePlan *plan) {
  return gc_recipe_adds_alpha(plan->recipe) && !gc_document_page(plan->source, 0)->alpha;
}

gboolean gc_file_plan_has_same_codec(const GcFilePlan *plan) {
  return plan->codec == plan->source->codec && !plan->source->hides_losses &&
         (!gains_alpha(plan) ||
          (plan->target->traits & (GC_HOLDS_ALPHA | GC_NEEDS_PREMULTIPLIED)) == GC_HOLDS_ALPHA);
}

const GcFileFormat *gc_file_plan_new_format(const GcFilePlan *plan) {
  return gc_file_plan_has_same_codec(plan) && plan->target == plan->source->format ? NULL
                                                                                   : plan->target;
}

static gboolean holds_all_pages(const GcFilePlan *plan) {
  const int holders = GC_HOLDS_PAGES | (plan->source->animated ? GC_HOLDS_FRAMES : 0);

  return !plan->target || plan->source->pages->len == 1 || gc_file_plan_has_same_codec(plan) ||
         plan->target->traits & holders;
}

static gboolean check_depth(const GcFilePlan *plan, GError **error) {
  const GcFileFormat *format = plan->target;
  const GcDepth depth = plan->request->output.depth;

  if (!format || !depth)
    return TRUE;

  const gboolean holds = depth == GC_DEPTH_FLOAT ? (format->traits & GC_HOLDS_FLOAT) != 0
                                                 : format->max_bits >= (int)depth;

  /* FITS to FITS reuses the header, whose units hold only at the old depth. */
  if (!holds || (gc_file_plan_has_same_codec(plan) && plan->codec == &gc_fits_codec))
    return gc_fail_at_depth(format->name, depth, error);
  return TRUE;
}

gboolean gc_file_plan_wants_srgb(const GcFilePlan *plan) {
  return plan->request->output.srgb || (plan->target && !(plan->target->traits & GC_HOLDS_HDR) &&
                                        gc_page_is_hdr(gc_document_page(plan->source, 0)));
}

gboolean gc_file_plan_changes_colours(const GcFilePlan *plan, const GcPage *page) {
  g_autoptr(GBytes) stated = gc_file_plan_wants_srgb(plan) ? gc_page_stated_profile(page) : NULL;

  return stated || (plan->request->output.srgb && (page->linear || page->model > GC_INDEXED));
}

static gboolean changes_depth(const GcFilePlan *plan, const GcPage *page) {
  const GcPage result = gc_page_describe_result(page, plan->request->output.depth, NULL);

  return result.bits != page->bits || result.kind != page->kind;
}

static gboolean only_picks_pixels(const GcStep *step) {
  const int method = gc_filter_find_param(step->filter, "method");
  g_autofree char *text = method < 0 ? NULL : gc_step_get_text(step, method);

  return step->filter->picks_pixels && (!text || g_str_equal(text, "nearest"));
}

gboolean gc_file_plan_keeps_labels(const GcFilePlan *plan, const GcPage *page) {
  if (page->meaning == GC_FLAGS)
    return TRUE;
  if (page->model != GC_INDEXED && (page->model != GC_GREY || page->bits >= 8 || page->alpha))
    return FALSE;
  for (guint i = 0; plan->recipe && i < plan->recipe->len; i++)
    if (!only_picks_pixels(plan->recipe->pdata[i]))
      return FALSE;
  return !changes_depth(plan, page) && !gc_file_plan_changes_colours(plan, page);
}

/* A HEIF's items can be replaced but not added, and a JPEG XL may have no boxes at all. */
static gboolean needs_new_items(const GcFilePlan *plan) {
  const GcRights *rights = &plan->request->output.rights;
  const GcPage *page = gc_document_page(plan->source, 0);

  return (rights->copyright || rights->artist) &&
         (plan->codec == &gc_heic_codec || plan->codec == &gc_avif_codec ||
          plan->target->codec == GC_JXL_CODEC) &&
         !(gc_page_block(page, GC_BLOCK_EXIF) && gc_page_block(page, GC_BLOCK_XMP));
}

static gboolean can_copy(const GcFilePlan *plan) {
  const GcOutputOptions *options = &plan->request->output;
  const gboolean recodes_jpeg =
      plan->codec == &gc_jpeg_codec && (options->progressive || options->subsampling);

  if (!plan->target || plan->recipe || options->quality || recodes_jpeg ||
      !plan->source->copyable || gc_file_plan_new_format(plan))
    return FALSE;
  for (guint i = 0; i < plan->source->pages->len; i++)
    if (changes_depth(plan, plan->source->pages->pdata[i]) ||
        gc_file_plan_changes_colours(plan, plan->source->pages->pdata[i]))
      return FALSE;
  return TRUE;
}

static void decide_meaning(const GcFilePlan *plan, GcPage *page) {
  const GcOutputOptions *options = &plan->request->output;

  if (options->use_profile && page->meaning == GC_MEASUREMENT)
    page->meaning = GC_PHOTOGRAPH;
  if (options->stack || plan->source->animated)
    page->series = 1;
  else
    page->series = page->meaning == GC_MEASUREMENT ? MAX(page->series, 1) : 0;
}

/* A format's own colour tags become an ICC profile where the colours or the format change. */
static void plan_colours(const GcFilePlan *plan, GcPage *page) {
  const gboolean is_new =
      gc_file_plan_new_format(plan) ||
      (changes_depth(plan, page) && page->linear && plan->target->traits & GC_HOLDS_PROFILE);

  if (gc_file_plan_changes_colours(plan, page) || (is_new && !gc_page_is_hdr(page)))
    gc_page_state_by_profile(page);
}

/* The pixels are decoded to the full range. */
static void mark_full_range(const GcPage *page) {
  GcBlock *points = gc_page_find(page, GC_ID_CODE_POINTS);
  guint8 full[4] = {0};

  if (!page->narrow_range || !points)
    return;
  memcpy(full, g_bytes_get_data(points->data, NULL), 2);
  full[3] = TRUE;
  gc_block_replace(points, g_bytes_new(full, sizeof full));
}

static void plan_blocks(const GcFilePlan *plan, GcPage *page) {
  const GcOutputOptions *options = &plan->request->output;
  const GcEdit edit = {.geometry = &page->geometry,
                       .recipe = plan->recipe,
                       .new_pixels = !plan->copies,
                       .depth = changes_depth(plan, page) ? options->depth : GC_DEPTH_OWN,
                       .new_bands = gains_alpha(plan) || (!plan->copies && page->model > GC_RGB &&
                                                          !gc_file_plan_keeps_labels(plan, page)),
                       .to_srgb = gc_file_plan_changes_colours(plan, page),
                       .strip = options->strip,
                       .strip_gps = options->strip_gps,
                       .keeps_attachments = options->keep_attachments || plan->copies,
                       .notes = plan->request->notes};

  if (!plan->copies)
    mark_full_range(page);
  plan_colours(plan, page);
  if (!gc_file_plan_has_same_codec(plan))
    for (guint i = 0; i < page->blocks->len; i++)
      g_clear_pointer(&((GcBlock *)page->blocks->pdata[i])->stored, g_bytes_unref);
  else if (plan->codec->follow && !plan->copies)
    plan->codec->follow(page, &edit);
  gc_metadata_follow(page, edit);
  if (plan->pages->len == 1 || !plan->source->animated)
    gc_metadata_add_rights(page, plan->target, options->rights, plan->request->notes);
}

static gboolean plan_page(const GcFilePlan *plan, const GcPage *stored, GError **error) {
  GcPage *page = gc_page_copy(stored);

  g_ptr_array_add(plan->pages, page);
  decide_meaning(plan, page);
  if (!gc_geometry_init(&page->geometry, page->width, page->height,
                        plan->copies ? GC_UPRIGHT : page->orientation, plan->recipe, error))
    return FALSE;
  if (plan->target)
    plan_blocks(plan, page);
  return TRUE;
}

gboolean gc_file_plan_init(GcFilePlan *plan, GcFileRequest *request, GcDocument *source,
                           const GcRecipe *recipe, GError **error) {
  *plan = (GcFilePlan){.request = request,
                       .source = source,
                       .recipe = recipe ? gc_recipe_copy(recipe) : NULL,
                       .pages = g_ptr_array_new_with_free_func((GDestroyNotify)gc_page_free)};
  if (!choose_target(plan, error) || !check_depth(plan, error))
    return FALSE;
  plan->copies = can_copy(plan);
  if (plan->copies && needs_new_items(plan)) {
    plan->copies = FALSE;
    gc_note(request->notes, GC_NOTE_LOSS, _("encoded again, to make room for its new metadata"));
  }
  if (!holds_all_pages(plan) && !source->primary)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It has %u pages or frames, which %s cannot hold. Use --format tif."),
                   source->pages->len, plan->target->name);
  if (!holds_all_pages(plan)) {
    gc_note(request->notes, GC_NOTE_LOSS, _("lost its %s"), _("further pictures"));
    return plan_page(plan, source->primary, error);
  }
  for (guint i = 0; i < source->pages->len; i++)
    if (!plan_page(plan, source->pages->pdata[i], error))
      return FALSE;
  return TRUE;
}

void gc_file_plan_clear(GcFilePlan *plan) {
  g_clear_pointer(&plan->recipe, g_ptr_array_unref);
  g_clear_pointer(&plan->pages, g_ptr_array_unref);
}
