/* Computes what the preview shows: the layer as it is, and as OK would leave it. It knows no GIMP
 * or GTK type and may run on any thread. */
#pragma once

#include "engine/engine.h"

/* The components that GIMP lets a filter change: bit 0 for red, up to bit 3 for alpha. */
#define GC_ALL_COMPONENTS 0xfu
#define GC_ALPHA_COMPONENT 0x8u

typedef struct {
  GcRect area; /* of the layer; it starts on a multiple of shrink */
  int shrink;  /* a power of two up to GC_TILE: so many pixels each way make one of the frame's */
} GcViewport;

typedef struct {
  GcViewport view;
  int width, height;
  guint8 *rgba; /* perceptual values, not premultiplied */
} GcFrame;

void gc_frame_free(GcFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcFrame, gc_frame_free)

GcFrame *gc_render_before(GcSource *source, GcViewport view, const GcProgress *progress,
                          GError **error);

/* The view of @before, filtered at full size and then blended in as GIMP's merge will do it. */
GcFrame *gc_render_after(GcRenderer *renderer, GcSource *source, unsigned components,
                         const GcFrame *before, const GcProgress *progress, GError **error);
