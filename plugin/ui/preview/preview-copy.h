/* A preview that GIMP renders, from a copy of the layer. Only GIMP can run the layer's live
 * filters, or tell what a new one will make of a selection. Call these on the main thread, except
 * where they say otherwise. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

typedef struct GcPreviewCopy GcPreviewCopy;

GcPreviewCopy *gc_preview_copy_new(GcObject layer, GError **error);
void gc_preview_copy_free(GcPreviewCopy *copy);

/* The copy as a canvas would show it, for the background thread. Filter it before the first read.
 */
GcSource *gc_preview_copy_source(GcPreviewCopy *copy);

/* As OK does with "Keep as a live filter": @recipe goes on top of the live filters. */
gboolean gc_preview_copy_append(GcPreviewCopy *copy, const GcRecipe *recipe, GError **error);

/* As OK does otherwise: the renderer's result goes into the pixels beneath them. It runs on the
 * background thread. */
gboolean gc_preview_copy_merge(GcPreviewCopy *copy, GcRenderer *renderer,
                               const GcProgress *progress, GError **error);

G_END_DECLS
