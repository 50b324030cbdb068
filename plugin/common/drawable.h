/* A GIMP drawable as the engine's source and sink. Like all of libgimp, for the main thread only.
 */
#pragma once

#include "engine/base/source.h"
#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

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

/* For the rest of this process, which serves a batch. As on the direct route, an image's profile
 * does not count there: it has sRGB's tone curve and primaries, or those of @space while that is
 * not NULL. */
void gc_drawables_serve_batch(void);
void gc_drawables_set_space(const GcColorSpace *space);

G_END_DECLS
