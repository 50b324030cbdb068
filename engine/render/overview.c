#include "engine/render/overview.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

#include <glib/gi18n-lib.h>

/* Of the progress. The study takes the rest. */
#define RENDERING_SHARE 0.1
/* A band is at least a tile of the result, which in an overview may stand for most of the picture.
 * So a job gets only as many rows as stand for this many pixels. */
#define STRIP_PIXELS 32e6

/* The stages before @index, and a resize, which is idle if the overview keeps the size. */
static GcChain *chain_before(const GcChain *chain, int index, GError **error) {
  const GcOverview *overview = &chain->stages[index].overview;
  g_autofree char *text =
      g_strdup_printf("resize width=%d height=%d fit=exact enlarge=true method=mitchell "
                      "space=perceptual",
                      overview->width, overview->height);
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text, error);

  if (!recipe)
    return NULL;
  for (int i = 0; i < index; i++)
    g_ptr_array_insert(recipe, i, gc_step_copy(chain->recipe->pdata[i]));

  GcChain *before = gc_chain_new(recipe, &chain->format, chain->width, chain->height);

  gc_chain_copy_counters(before, chain, index);
  return before;
}

static int count_strip_rows(const GcStage *stage, GcRect part) {
  const GcOverview *overview = &stage->overview;
  const double shrinkage =
      (double)stage->width * stage->height / ((double)overview->width * overview->height);

  return (int)CLAMP(STRIP_PIXELS / (shrinkage * part.w), 1, part.h);
}

static gboolean render_part(GcDispatcher *dispatcher, GcChain *before, GcRect part, int strip_rows,
                            GcPass pass, GcSink *sink, GError **error) {
  pass.sink = sink;
  pass.span /= gc_div_up(part.h, strip_rows);
  for (int y = part.y; y < gc_rect_bottom(part); y += strip_rows) {
    const GcJob job = {.chain = before,
                       .end = before->n_stages,
                       .area = gc_rect_intersect(part, (GcRect){part.x, y, part.w, strip_rows}),
                       .generation = pass.source->generation};

    pass.job = &job;
    if (!gc_dispatcher_run(dispatcher, &pass, error))
      return FALSE;
    pass.start += pass.span;
  }
  return TRUE;
}

static GBytes *render_parts(GcDispatcher *dispatcher, const GcChain *chain, int index, GcPass pass,
                            GError **error) {
  const GcStage *stage = &chain->stages[index];
  const size_t bytes = gc_stage_overview_offset(stage, stage->overview.n_parts);
  g_autoptr(GcChain) before = chain_before(chain, index, error);
  g_autofree char *pixels = before ? gc_try_malloc_large(bytes) : NULL;
  char *next = pixels;

  if (before && !pixels)
    gc_fail(error, GC_ERROR_MEMORY, _("out of memory"));
  pass.span *= RENDERING_SHARE / stage->overview.n_parts;
  for (int i = 0; pixels && i < stage->overview.n_parts; i++) {
    const GcRect part = stage->overview.parts[i];
    GcMemorySink sink;

    gc_memory_sink_init(&sink, &before->result, part, next);
    next += (size_t)part.w * (size_t)part.h * sink.pixel_bytes;
    if (!render_part(dispatcher, before, part, count_strip_rows(stage, part), pass, &sink.sink,
                     error))
      return NULL;
    pass.start += pass.span;
  }
  return pixels ? g_bytes_new_take(g_steal_pointer(&pixels), bytes) : NULL;
}

/* The study is a measuring job of one band, and takes no notice of that band's one pixel. */
GBytes *gc_overview_study(GcDispatcher *dispatcher, GcChain *chain, int index, GcPass pass,
                          GError **error) {
  GcOverview *overview = &chain->stages[index].overview;
  const GcJob job = {
      .chain = chain, .end = index, .area = {0, 0, 1, 1}, .generation = pass.source->generation};

  if (!(overview->pixels = render_parts(dispatcher, chain, index, pass, error)))
    return NULL;
  pass.job = &job;
  pass.start += pass.span * RENDERING_SHARE;
  pass.span *= 1 - RENDERING_SHARE;

  const gboolean studied = gc_dispatcher_run(dispatcher, &pass, error);

  g_clear_pointer(&overview->pixels, g_bytes_unref);
  return studied ? pass.counters : NULL;
}
