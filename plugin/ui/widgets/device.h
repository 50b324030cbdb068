/* Finds out which device will run the filters, without blocking a window. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/toolkit.h"

/* Takes @engine over, and has @task return its GcStatus from a thread. */
void gc_ui_find_status(GTask *task, GcEngine *engine);

/* A label that names the device. The query runs on a thread, and starts the worker. */
GtkWidget *gc_ui_device_label_new(void);

/* Makes the device label say that the GPU has failed, for @reason. */
void gc_ui_device_label_set_fallback(GtkWidget *label, const char *reason);
