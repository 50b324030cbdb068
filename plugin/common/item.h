/* What both GIMPs' drawables share: the checks before filtering, and the merge after it. */
#pragma once

#include "engine/base/geometry.h"
#include "plugin/common/libgimp.h"

gboolean gc_item_is_in_image(GcObject item);

/* Fails if @item is gone or indexed, or with @for_writing if it is a group or locked. */
gboolean gc_item_check_usable(GcObject item, gboolean for_writing, GError **error);

/* Fails unless @is_unchanged, and the selection's bounds are still @written. */
gboolean gc_item_merge_shadow(GcObject item, gboolean is_unchanged, GcRect written, GError **error);

/* Every layer and group of @image, in an order that a copy of the image shares. */
GArray *gc_image_list_layers(GcObject image);

/* The ICC profile of an image, or of a layer's. NULL for GIMP's own sRGB, a mask or a channel. */
GBytes *gc_image_profile(GcObject image);
GBytes *gc_item_profile(GcObject item);
