/* The button in a preview's corner. While it is held down, a thumbnail of the whole layer pops up,
 * and moving over the thumbnail scrolls the preview. */
#pragma once

#include "plugin/ui/preview/canvas.h"

GtkWidget *gc_navigator_new(GcObject item, GcCanvas *canvas);
