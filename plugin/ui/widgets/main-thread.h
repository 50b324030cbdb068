/* Only the main thread may call libgimp. */
#pragma once

#include <glib.h>

/* From another thread: waits until the main loop has run @function, and returns its result. */
gboolean gc_call_on_main_thread(gboolean (*function)(gpointer data, GError **error), gpointer data,
                                GError **error);
