#include "batch/direct/stream.h"

#include "batch/direct/costs.h"
#include "batch/direct/filter.h"
#include "batch/direct/load.h"
#include "batch/server/engine.h"

#include <glib/gi18n-lib.h>

typedef struct {
  const GcFilePlan *plan;
  int index;
  GcPage *page; /* as the filters take it, without pixels */
  GcPageSource source;
  GcRenderer *renderer; /* NULL without a recipe */
  GcPage *window;       /* the pixels of `source.memory.area`; may be NULL */
  gboolean is_mapped;   /* the filters read the file itself, so there is no window */
} Stream;

static void stream_clear(Stream *stream) {
  g_clear_pointer(&stream->renderer, gc_renderer_free);
  gc_page_source_clear(&stream->source);
  g_clear_pointer(&stream->window, gc_page_free);
  g_clear_pointer(&stream->page, gc_page_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* The whole tiles or strips that hold @rect. */
static GcRect grow_to_parts(const GcPage *page, GcRect rect) {
  const int w = page->part_width, h = page->part_height;
  const int x = rect.x - rect.x % w, y = rect.y - rect.y % h;
  const GcRect grown = {x, y, gc_div_up(rect.x + rect.w - x, w) * w,
                        gc_div_up(gc_rect_bottom(rect) - y, h) * h};

  return gc_rect_intersect(grown, (GcRect){0, 0, page->width, page->height});
}

/* Moves the window down to hold @needed. Every band needs the same columns. */
static gboolean slide_window(Stream *stream, GcRect needed, GError **error) {
  GcSource *memory = &stream->source.memory;
  const GcRect wanted = grow_to_parts(stream->page, needed);
  const int end = stream->window ? gc_rect_bottom(memory->area) : 0;
  const int n_kept = MAX(end - wanted.y, 0);

  if (stream->is_mapped)
    gc_document_release(stream->plan->source);
  if (stream->is_mapped || gc_rect_bottom(wanted) <= end)
    return TRUE;

  g_autoptr(GcPage) window = gc_load_part(stream->plan, stream->index, wanted, n_kept, error);

  if (!window)
    return FALSE;
  if (n_kept > 0)
    memcpy(window->pixels, gc_page_row(stream->window, wanted.y - memory->area.y),
           (size_t)n_kept * gc_page_row_bytes(window));
  g_clear_pointer(&stream->window, gc_page_free);
  stream->window = g_steal_pointer(&window);
  memory->packed = stream->window->pixels;
  memory->area = wanted;
  return TRUE;
}

/* Puts @rect of the result into @pixels. */
static gboolean render_band(Stream *stream, GcRect rect, guint8 *pixels, GError **error) {
  GcPageSource *source = &stream->source;
  const GcRect needed = stream->renderer ? gc_renderer_needs(stream->renderer, rect) : rect;
  const double n_pixels = (double)stream->page->width * stream->page->height;
  GcMemorySink sink;

  /* One band may have to get past all the rows above it. */
  gc_file_request_stage(_("loading"), (double)stream->plan->source->size + n_pixels / 4, 0);
  if (!slide_window(stream, needed, error))
    return FALSE;
  if (!stream->renderer)
    return source->memory.read(&source->memory, rect, pixels, gc_page_row_bytes(stream->page),
                               error);
  gc_file_request_stage(_("filtering"), 0, n_pixels);
  gc_memory_sink_init(&sink, &source->memory.format, rect, pixels);
  return gc_renderer_render(stream->renderer, rect, gc_recurved_sink(source->recurved, &sink.sink),
                            &gc_server_progress, error);
}

static gboolean stream_init(Stream *stream, const GcFilePlan *plan, int index, GError **error) {
  *stream = (Stream){.plan = plan, .index = index, .page = gc_describe_loaded(plan, index, error)};
  if (!stream->page ||
      !gc_page_source_init(&stream->source, stream->page, plan->recipe, NULL, error))
    return FALSE;

  const GcPage *stored = gc_document_page(plan->source, index);

  stream->is_mapped =
      stored->plain_at && stored->kind == stream->page->kind && stored->bits == stream->page->bits;
  if (stream->is_mapped)
    stream->source.memory.packed = plan->source->data + stored->plain_at;
  if (plan->recipe)
    stream->renderer =
        gc_renderer_new(gc_server_engine(), plan->recipe, stream->source.source, error);
  return !plan->recipe || stream->renderer;
}

static GcPage *new_rows(const Stream *stream, int width, int height, GError **error) {
  g_autoptr(GcPage) rows = gc_page_copy(stream->page);

  rows->width = width;
  rows->height = height;
  return gc_page_allocate(rows, error) ? g_steal_pointer(&rows) : NULL;
}

gboolean gc_stream_page(GcResults *results, int index, GError **error) {
  const GcFilePlan *plan = results->plan;
  const GcPage *planned = plan->pages->pdata[index];
  const int width = planned->geometry.result[0], height = planned->geometry.result[1];
  const int band_height = gc_file_plan_count_streamed_rows(plan, index);
  g_autoptr(GcPage) whole = NULL;
  g_auto(Stream) stream = {0};

  if (!stream_init(&stream, plan, index, error))
    return FALSE;
  if (!gc_file_plan_streams_result(plan) && !(whole = new_rows(&stream, width, height, error)))
    return FALSE;
  for (int top = 0; top < height; top += band_height) {
    const GcRect rect = {0, top, width, MIN(band_height, height - top)};
    g_autoptr(GcPage) rows = whole ? NULL : new_rows(&stream, rect.w, rect.h, error);

    if ((!whole && !rows) ||
        !render_band(&stream, rect, whole ? gc_page_row(whole, top) : rows->pixels, error) ||
        (rows && !gc_results_add_rows(results, rows, top, height, error)))
      return FALSE;
  }
  return !whole || gc_results_add_page(results, whole, error);
}
