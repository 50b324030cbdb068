/* A kernel as a heat map, over its size, sum and origin, so that a misreading is visible. */
#pragma once

#include "engine/base/kernel.h"
#include "plugin/ui/widgets/toolkit.h"

GtkWidget *gc_kernel_picture_new(void);
void gc_kernel_picture_set(GtkWidget *picture, const GcKernel *kernel);
