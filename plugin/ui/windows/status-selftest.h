/* The self-test's button, progress bar and log. */
#pragma once

#include "plugin/ui/widgets/toolkit.h"

/* The test runs on a thread, and stops when the widget is destroyed. */
GtkWidget *gc_status_selftest_new(void);
