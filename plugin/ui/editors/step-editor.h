/* The controls for one step, made from its filter's descriptor. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

/* Edits @step in place. @step must outlive the widget. */
GtkWidget *gc_step_editor_new(GcStep *step, GcListener listener);

/* Puts the numbers of @chosen, a step of the same filter, into the boxes that are automatic. */
void gc_step_editor_show_chosen(GtkWidget *editor, const GcStep *chosen);

/* Fails while a control shows something that the step would not take. */
gboolean gc_step_editor_check(GtkWidget *editor, GError **error);
