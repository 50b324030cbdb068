/* A GIMP drawable as the engine's source and sink. Like libgimp, for the main thread only. */
#pragma once

#include "engine/engine.h"
#include "icc/recurve.h"
#include "plugin/common/libgimp.h"

typedef struct GcDrawable GcDrawable;

/* Fails as gc_item_check_usable() does. GIMP kills a plug-in that reads a removed drawable: see
 * gc_drawable_exists(). */
GcDrawable *gc_drawable_open(GcObject item, gboolean for_writing, GError **error);
void gc_drawable_close(GcDrawable *drawable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcDrawable, gc_drawable_close)

/* Whether the drawable is still in its image, with the size and format that it was opened with. */
gboolean gc_drawable_exists(const GcDrawable *drawable);

GcSource *gc_drawable_source(GcDrawable *drawable);

/* Writes shadow tiles. The layer changes only in gc_drawable_merge(). */
GcSink *gc_drawable_sink(GcDrawable *drawable);

/* Blends the shadow in through the selection, as one undo step. */
gboolean gc_drawable_merge(GcDrawable *drawable, GError **error);

/* The drawable's ICC profile if the engine only approximates its tone curves; else NULL. */
GBytes *gc_drawable_inexact_profile(const GcDrawable *drawable);

/* Sets libgimp up for a process that serves a batch. Only GIMP 2.10 needs anything. */
void gc_drawables_init_for_batch(void);

static inline GcRecurved *gc_drawable_recurve(GcDrawable *drawable, const GcRecipe *recipe) {
  return gc_recurved_new(gc_drawable_source(drawable), gc_drawable_inexact_profile(drawable),
                         recipe);
}

/* Writes what @recipe makes of @from to the sink of @to, within the bounds of that one's selection.
 * They are mostly the same drawable. */
static inline gboolean gc_drawable_filter(GcDrawable *from, GcDrawable *to, GcEngine *engine,
                                          const GcRecipe *recipe, const GcProgress *progress,
                                          GError **error) {
  g_autoptr(GcRecurved) recurved = gc_drawable_recurve(from, recipe);
  GcSource *source = gc_recurved_source(recurved, gc_drawable_source(from));

  return gc_engine_apply(engine, recipe, source, gc_drawable_source(to)->selection,
                         gc_recurved_sink(recurved, gc_drawable_sink(to)), progress, error);
}
