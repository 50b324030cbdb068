/* Edits a step's GC_PARAM_KERNEL and its GC_PARAM_FILE twin: setting one clears the other. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/listener.h"

#include "plugin/ui/widgets/toolkit.h"

G_BEGIN_DECLS

/* @index is the kernel's. @step must outlive the widget. */
GtkWidget *gc_kernel_editor_new(GcStep *step, int index, GcListener listener);

/* Fails while what the user typed is not a kernel. The step then keeps the last one that was. */
gboolean gc_kernel_editor_check(GtkWidget *editor, GError **error);

G_END_DECLS
