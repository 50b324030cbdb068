#include "batch/direct/delivery.h"

#include "batch/direct/file.h"
#include "batch/direct/load.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* Below this, anyone sees the compression. */
enum { POOR_QUALITY = 50 };

typedef struct {
  GcFileRequest *request;
  const GcRecipe *recipe;
  GcFilePlan *first;
  gboolean is_first_used;
  GcKeptPages kept;
} Delivery;

static void delivery_clear(Delivery *self) {
  g_clear_pointer(&self->kept.filtered, gc_page_free);
  g_clear_pointer(&self->kept.fitted, gc_page_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

static gboolean is_one_photograph(const GcFilePlan *plan) {
  const GcPage *page = plan->pages->pdata[0];

  return plan->pages->len == 1 && page->meaning == GC_PHOTOGRAPH && page->extra_bands == 0 &&
         !plan->copies && !gc_file_plan_keeps_labels(plan, page);
}

gboolean gc_delivery_plan(GcFilePlan *plan, GcFileRequest *request, GcDocument *source,
                          const GcRecipe *recipe, GError **error) {
  const GcOutputOptions *options = &request->output;
  g_autoptr(GcRecipe) sized = gc_recipe_with_size(recipe, request->size);

  if (!gc_file_plan_init(plan, request, source, sized, error))
    return FALSE;
  plan->keeps_pages = (options->n_sizes > 1 || options->max_kb) && is_one_photograph(plan);
  if (plan->codec == &gc_spool_codec && (options->n_sizes > 1 || options->max_kb))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("%s cannot be written in several sizes, or within a limit"),
                   plan->target->name);
  return TRUE;
}

/* A document is decoded once and a plan holds one quality, so each later draft gets its own. */
static GcDraft make_draft(Delivery *self, GError **error) {
  g_autoptr(GcDocument) source = self->is_first_used ? gc_reopen_source(self->first, error) : NULL;
  g_auto(GcFilePlan) later = {0};
  GcFilePlan *plan = self->is_first_used ? &later : self->first;

  if (self->is_first_used &&
      !(source && gc_delivery_plan(plan, self->request, source, self->recipe, error)))
    return -1;
  self->is_first_used = TRUE;
  plan->kept = plan->keeps_pages ? &self->kept : NULL;
  return gc_direct_draft(plan, error);
}

static gint64 count_kb(GcDraft draft) {
  return (lseek(draft, 0, SEEK_END) + 999) / 1000;
}

static void swap_drafts(GcDraft *a, GcDraft *b) {
  const GcDraft old = *a;

  *a = *b;
  *b = old;
}

/* Replaces @draft, which is too large, by the best one that is not. */
static gboolean lower_quality(Delivery *self, GcDraft *draft, GError **error) {
  GcOutputOptions *options = &self->request->output;
  const int asked = options->quality;
  int fits = 0, too_large = asked ? asked : GC_DEFAULT_QUALITY + 1;
  gint64 kb = count_kb(*draft);

  if (!(self->first->target->traits & GC_HAS_QUALITY))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It has %.0f kB as %s, which has no quality to lower for --max-kb. Use "
                     "--format jpg, or a smaller size."),
                   (double)kb, self->first->target->name);
  while (too_large - fits > 1) {
    options->quality = (fits + too_large) / 2;

    g_auto(GcDraft) attempt = make_draft(self, error);

    if (attempt < 0)
      return FALSE;
    kb = count_kb(attempt);
    *(kb > options->max_kb ? &too_large : &fits) = options->quality;
    if (kb <= options->max_kb)
      swap_drafts(draft, &attempt);
  }
  options->quality = asked;
  if (fits < POOR_QUALITY)
    gc_note(self->request->notes, GC_NOTE_LOSS, _("fits its limit only at quality %d"), fits);
  return fits > 0 || gc_fail(error, GC_ERROR_FAILED,
                             _("Even at quality 1 it has %.0f kB, which is more than --max-kb. "
                               "Choose a smaller size, or add --strip."),
                             (double)kb);
}

static gboolean deliver_size(Delivery *self, GError **error) {
  GcFileRequest *request = self->request;
  g_autoptr(GError) cause = NULL;
  g_auto(GcDraft) draft = make_draft(self, &cause);

  if (cause) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  if (request->image && request->output.max_kb && count_kb(draft) > request->output.max_kb &&
      !lower_quality(self, &draft, error))
    return FALSE;
  return request->exported || gc_file_request_commit(request, draft, error);
}

gboolean gc_deliver(GcFilePlan *first, const GcRecipe *recipe, GError **error) {
  g_auto(Delivery) self = {first->request, recipe, first, .kept.recipe = recipe};

  do {
    g_clear_pointer(&self.kept.fitted, gc_page_free);
    if (!deliver_size(&self, error))
      return FALSE;
  } while (gc_file_request_next_size(self.request));
  return TRUE;
}
