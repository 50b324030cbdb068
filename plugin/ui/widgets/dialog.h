/* The frame of each of the plug-in's windows, and its help. For the main thread only. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/toolkit.h"

/* Starts GTK with GIMP's theme. Calling it again does nothing. */
void gc_ui_init(void);

/* A GimpDialog that stays above the image, with a Help button; the caller adds the others.
 * @name is the procedure's, after "plug-in-cuda-". @label is translated and may have a mnemonic.
 * It opens at the size that the user last gave it.
 * Help and F1 show the Pango markup @help in a window of our own, and emit no response. */
GtkWidget *gc_ui_dialog_new(const char *name, const char *label, const char *help);

/* Markup for a filter: its blurb, and each parameter's help, range, default and recipe name. */
char *gc_ui_filter_help(const GcFilter *filter);
