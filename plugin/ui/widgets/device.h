/* Finding out what will do the work, without blocking a window. */
#pragma once

#include "engine/engine.h"

#include "plugin/ui/widgets/toolkit.h"

G_BEGIN_DECLS

/* Takes @engine over, and has @task return its GcStatus from a thread. */
void gc_ui_find_status(GTask *task, GcEngine *engine);

/* A label that says what will do the work. It finds out on a thread, which warms the worker. */
GtkWidget *gc_ui_device_label_new(void);

/* Makes that label say that the GPU has failed since, for @reason. */
void gc_ui_device_label_set_fallback(GtkWidget *label, const char *reason);

G_END_DECLS
