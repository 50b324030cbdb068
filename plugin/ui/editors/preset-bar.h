/* The row at the top of a dialog that picks, saves and deletes presets. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/toolkit.h"

/* The callback owns @recipe. */
typedef void (*GcPresetChosen)(GcRecipe *recipe, gpointer data);

/* Offers the presets that are one step of @filter, or all presets if @filter is NULL. */
GtkWidget *gc_preset_bar_new(const GcFilter *filter, GcPresetChosen chosen, gpointer data);

/* Says what the dialog holds now: a recipe to save, or NULL while it is not valid. */
void gc_preset_bar_set_current(GtkWidget *bar, const GcRecipe *recipe);
