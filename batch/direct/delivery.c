#include "batch/direct/delivery.h"

#include "batch/direct/file.h"
#include "batch/direct/load.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <unistd.h>

/* Below this, anyone sees the compression. */
enum { POOR_QUALITY = 50 };
/* Below this, a JPEG's bytes are better spent on brightness than on the colour's detail. */
enum { FULL_COLOUR_QUALITY = 75 };
/* Guessing mostly finds a quality in three or four drafts. If it has not, halving takes over. */
enum { MOST_GUESSES = 5 };
#define USUAL_POWER 0.75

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
static GcDraft plan_and_draft(Delivery *self, GError **error) {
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

/* If the card loses the filtered picture, it is made again and kept on the host. */
static GcDraft make_draft(Delivery *self, GError **error) {
  const GcDraft draft = plan_and_draft(self, error);

  if (!self->kept.is_lost || !self->kept.source.on_card)
    return draft;
  g_clear_error(error);
  self->kept.source.on_card = FALSE;
  delivery_clear(self);
  return plan_and_draft(self, error);
}

static gint64 count_kb(GcDraft draft) {
  return (lseek(draft, 0, SEEK_END) + 999) / 1000;
}

static void swap_drafts(GcDraft *a, GcDraft *b) {
  const GcDraft old = *a;

  *a = *b;
  *b = old;
}

typedef struct {
  int quality;
  gint64 kb;
} Trial;

/* The logarithm of how fine a JPEG's steps are at @quality, and its inverse. */
static double to_fineness(int quality) {
  return log(quality < 50 ? quality / 50.0 : 51.0 / (101 - quality));
}

static double from_fineness(double fineness) {
  return fineness < 0 ? 50 * exp(fineness) : 101 - 51 / exp(fineness);
}

/* A file grows as a power of the fineness, in other formats roughly too. @fits has the quality 0
 * until a draft has fitted. */
static int guess_quality(Trial fits, Trial too_large, int max_kb) {
  const double top = to_fineness(too_large.quality);
  const double power =
      fits.quality ? log((double)too_large.kb / (double)fits.kb) / (top - to_fineness(fits.quality))
                   : USUAL_POWER;
  const double guess = from_fineness(top - log((double)too_large.kb / max_kb) / power);

  return CLAMP((int)guess, fits.quality + 1, too_large.quality - 1);
}

/* Replaces @draft, which is too large, by the best one that is not. */
static gboolean lower_quality(Delivery *self, GcDraft *draft, GError **error) {
  GcOutputOptions *options = &self->request->output;
  const int asked = options->quality, subsampling = options->subsampling;
  Trial fits = {0}, too_large = {asked ? asked : GC_DEFAULT_QUALITY + 1, count_kb(*draft)};

  if (!(self->first->target->traits & GC_HAS_QUALITY))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It has %.0f kB as %s, which has no quality to lower for --max-kb. Use "
                     "--format jpg, or a smaller size."),
                   (double)too_large.kb, self->first->target->name);
  for (int n = 0; too_large.quality - fits.quality > 1; n++) {
    options->quality = n < MOST_GUESSES ? guess_quality(fits, too_large, options->max_kb)
                                        : (fits.quality + too_large.quality) / 2;
    options->subsampling =
        !subsampling && options->quality < FULL_COLOUR_QUALITY ? 420 : subsampling;

    g_auto(GcDraft) attempt = make_draft(self, error);

    if (attempt < 0)
      return FALSE;

    const Trial trial = {options->quality, count_kb(attempt)};

    if (trial.kb > options->max_kb) {
      too_large = trial;
    } else {
      fits = trial;
      swap_drafts(draft, &attempt);
    }
  }
  options->quality = asked;
  options->subsampling = subsampling;
  if (fits.quality < POOR_QUALITY && options->n_sizes > 1)
    gc_note(self->request->notes, GC_NOTE_LOSS, _("in size %d, fits its limit only at quality %d"),
            self->request->size, fits.quality);
  else if (fits.quality < POOR_QUALITY)
    gc_note(self->request->notes, GC_NOTE_LOSS, _("fits its limit only at quality %d"),
            fits.quality);
  return fits.quality > 0 || gc_fail(error, GC_ERROR_FAILED,
                                     _("Even at quality 1 it has %.0f kB, which is more than "
                                       "--max-kb. Choose a smaller size, or add --strip."),
                                     (double)too_large.kb);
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
