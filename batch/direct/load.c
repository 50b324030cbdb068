#include "batch/direct/load.h"

#include "batch/codecs/vips.h"
#include "batch/picture/fit.h"
#include "batch/picture/samples.h"

#include <glib/gi18n-lib.h>

GcPage *gc_describe_page(const GcFilePlan *plan, int index) {
  GcPage *page = gc_page_copy(plan->pages->pdata[index]);
  const gboolean transposes = gc_geometry_transposes(&page->geometry);

  page->index = index;
  page->width = page->geometry.stored[transposes];
  page->height = page->geometry.stored[!transposes];
  return page;
}

static gboolean prepare_for_filters(const GcFilePlan *plan, GcPage *page, GError **error) {
  const GcDepth depth = plan->request->output.depth;

  if (page->narrow_range)
    gc_samples_widen_range(page);
  if (!gc_vips_turn(page, page->geometry.orientation, error))
    return FALSE;
  if (gc_file_plan_keeps_labels(plan, page))
    return TRUE;
  if (!gc_page_fit_filters(page, error))
    return FALSE;

  const GcPage result = gc_page_describe_result(page, depth, gc_file_plan_new_format(plan));

  return gc_page_fit_work(page, depth, &result, error);
}

GcPage *gc_load_page(const GcFilePlan *plan, GcDocument *document, int index, int divisor,
                     GError **error) {
  const GcPage *planned = plan->pages->pdata[index];
  g_autoptr(GcPage) decoded = gc_document_decode_reduced(document, planned->index, divisor, error);

  if (!decoded)
    return NULL;

  g_autoptr(GcPage) page = gc_describe_page(plan, index);

  page->width /= divisor;
  page->height /= divisor;
  page->pixels = g_steal_pointer(&decoded->pixels);
  return prepare_for_filters(plan, page, error) ? g_steal_pointer(&page) : NULL;
}

GcPage *gc_load_part(const GcFilePlan *plan, int index, GcRect rect, int n_blank, GError **error) {
  GcDocument *source = plan->source;
  g_autoptr(GcPage) page = gc_describe_page(plan, index);
  GcPage part = *gc_document_page(source, index);

  page->width = part.width = rect.w;
  page->height = rect.h;
  if (!gc_page_allocate(page, error))
    return NULL;
  memset(page->pixels, 0, (size_t)n_blank * gc_page_row_bytes(page));
  part.height = rect.h - n_blank;
  part.pixels = gc_page_row(page, n_blank);
  if (part.height > 0 &&
      !source->codec->decode_part(source, &part, rect.x, rect.y + n_blank, error))
    return NULL;
  gc_document_release(source);
  return prepare_for_filters(plan, page, error) ? g_steal_pointer(&page) : NULL;
}

/* A blank pixel goes through the same conversions. */
GcPage *gc_describe_loaded(const GcFilePlan *plan, int index, GError **error) {
  GcPage *page = gc_load_part(plan, index, (GcRect){0, 0, 1, 1}, 1, error);

  if (page) {
    g_clear_pointer(&page->pixels, g_free);
    page->width = page->geometry.stored[0];
    page->height = page->geometry.stored[1];
  }
  return page;
}

static gboolean has_same_pages(const GcDocument *a, const GcDocument *b) {
  for (guint i = 0; i < MIN(a->pages->len, b->pages->len); i++) {
    const GcPage *first = a->pages->pdata[i], *second = b->pages->pdata[i];

    if (first->height != second->height || gc_page_row_bytes(first) != gc_page_row_bytes(second))
      return FALSE;
  }
  return a->pages->len == b->pages->len;
}

GcDocument *gc_reopen_source(const GcFilePlan *plan, GError **error) {
  const GcDocument *source = plan->source;
  g_autoptr(GcDocument) again = gc_document_reopen(source, error);

  if (!again || has_same_pages(source, again))
    return g_steal_pointer(&again);
  gc_fail(error, GC_ERROR_FAILED,
          _("It was changed while it was being filtered, and stays as it now is"));
  return NULL;
}
