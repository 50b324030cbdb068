/* A preview that GIMP renders, from a copy of the layer. Only GIMP can run the layer's live
 * filters, or tell what a new filter will make of a selection. Call these on the main thread,
 * except where they say otherwise. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/libgimp.h"

typedef struct GcPreviewCopy GcPreviewCopy;

/* The copy is made ready for @recipe, which may be NULL. */
GcPreviewCopy *gc_preview_copy_new(GcObject layer, const GcRecipe *recipe, GError **error);
void gc_preview_copy_free(GcPreviewCopy *copy);

/* The copy as GIMP shows it, for the background thread. Append or merge before any read. */
GcSource *gc_preview_copy_source(GcPreviewCopy *copy);

/* As OK does with "Keep as a live filter": @recipe goes on top of the live filters. */
gboolean gc_preview_copy_append(GcPreviewCopy *copy, const GcRecipe *recipe, GError **error);

/* As OK does by default: the result goes into the pixels beneath the live filters. For the
 * background thread. */
gboolean gc_preview_copy_merge(GcPreviewCopy *copy, GcRenderer *renderer,
                               const GcProgress *progress, GError **error);
