/* Working past an image's selection, which would otherwise limit what GIMP merges. */
#pragma once

#include "plugin/common/drawable.h"

/* A channel holds the selection meanwhile. */
typedef struct {
  GcObject image, channel;
  GArray *selected_layers;
} GcSavedSelection;

GcSavedSelection gc_selection_set_aside(GcObject image);
void gc_selection_restore(const GcSavedSelection *saved);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcSavedSelection, gc_selection_restore)

/* gimp_image_select_item(), whatever the user's tool options say of feathering. */
void gc_select_item(GcObject image, GimpChannelOps operation, GcObject item);

/* What can be merged of @rect of @item: all of the item, or a rectangle on the canvas. */
GcRect gc_selection_fit(GcObject item, GcRect rect);

/* gc_drawable_merge() for a @drawable whose source's `selection` has been set to such a rectangle.
 * It is one undo step, after which the image's selection is as it was. */
gboolean gc_drawable_merge_past_selection(GcDrawable *drawable, GcObject item, GError **error);
