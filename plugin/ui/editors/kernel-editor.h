/* Edits a step's GC_PARAM_KERNEL and GC_PARAM_FILE. Setting either clears the other. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

/* @index is the kernel parameter's. @step must outlive the widget. */
GtkWidget *gc_kernel_editor_new(GcStep *step, int index, GcListener listener);

/* Fails while the typed text is not a kernel. The step then keeps the last valid kernel. */
gboolean gc_kernel_editor_check(GtkWidget *editor, GError **error);
