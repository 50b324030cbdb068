/* The file choosers of the kernel editor, and of a step's other files. */
#pragma once

#include "engine/base/kernel.h"
#include "plugin/ui/widgets/toolkit.h"

/* Returns the chosen path, or NULL. The chooser starts at @previous, if given. */
char *gc_file_choose(GtkWidget *parent, const char *title, const char *previous);

/* Asks where to save @kernel and does so, or says why not. */
void gc_kernel_file_save(GtkWidget *parent, const GcKernel *kernel);
