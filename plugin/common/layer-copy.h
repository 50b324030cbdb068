/* A way to read a layer as the canvas shows it. GIMP 3 gives a plug-in only the pixels beneath a
 * layer's live filters, but it renders a layer group's pixels as they are read. So a copy of the
 * layer is put alone into a group, in a copy of its image. The copies share GIMP's tiles. */
#pragma once

#include "plugin/common/libgimp.h"

typedef struct {
  GcObject image; /* with the same selection and active components */
  GcObject layer; /* with the same live filters and locks, but without mask, opacity or mode */
  GcObject shown; /* the group: that layer after its live filters, with alpha */
} GcLayerCopy;

/* @layer may be a group itself. */
GcLayerCopy *gc_layer_copy_new(GcObject layer);
void gc_layer_copy_free(GcLayerCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcLayerCopy, gc_layer_copy_free)
