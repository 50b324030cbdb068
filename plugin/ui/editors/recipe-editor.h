/* A list of steps to add to, remove from and reorder, the chosen step's controls, and the text. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

/* Edits @recipe in place. @recipe must outlive the widget. */
GtkWidget *gc_recipe_editor_new(GcRecipe *recipe, GcListener listener);

/* As gc_step_editor_show_chosen(), for the step whose controls are shown. */
void gc_recipe_editor_show_chosen(GtkWidget *editor, const GcRecipe *chosen);

/* Fails while the text or a control shows something that the recipe would not take. */
gboolean gc_recipe_editor_check(GtkWidget *editor, GError **error);
