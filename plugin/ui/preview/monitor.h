/* Shows frames in the colours that the canvas has. */
#pragma once

#include "plugin/common/item.h"
#include "plugin/ui/preview/preview-render.h"
#include "plugin/ui/widgets/toolkit.h"

/* From the profile of @item's image to that of @widget's monitor. NULL if none is needed. */
GimpColorTransform *gc_monitor_transform_new(GtkWidget *widget, GcObject item);

/* A copy of @frame, through @transform if given. */
GdkPixbuf *gc_frame_to_pixbuf(const GcFrame *frame, GimpColorTransform *transform);
