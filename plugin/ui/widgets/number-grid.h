/* A grid of entries for the weights of a small kernel or a colour matrix. */
#pragma once

#include "engine/base/kernel.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

/* The headings are NULL, or have a text for every column and row that the grid will show. */
GtkWidget *gc_number_grid_new(const char *const *column_headings, const char *const *row_headings,
                              GcListener listener);

/* Shows a copy of @kernel, without calling the listener. */
void gc_number_grid_set(GtkWidget *grid, const GcKernel *kernel);

/* What the cells say. Fails, naming its row and column, if one of them is not a number. */
const GcKernel *gc_number_grid_get(GtkWidget *grid, GError **error);
