/* A button that offers what an image has for a step's second picture. */
#pragma once

#include "plugin/common/procedure.h"
#include "plugin/ui/widgets/toolkit.h"

/* The choice becomes the text of @entry. */
GtkWidget *gc_picture_menu_new(GtkWidget *entry, const GcParam *param);

/* The menus in @window list the image of @drawables, which must outlive it. Without this call they
 * offer a file for each input of a batch. */
void gc_picture_menus_offer(GtkWidget *window, const GcDrawables *drawables);
