/* What the windows remember beside their values. No work depends on it, so a failure is silent. */
#pragma once

#include <glib.h>

/* The size that the user last gave the window of procedure @name. FALSE if there is none. */
gboolean gc_recall_size(const char *name, int *width, int *height);
void gc_remember_size(const char *name, int width, int height);

/* The state of that window's controls, as strings that the window defines. Never NULL. */
GStrv gc_recall_words(const char *name);
void gc_remember_words(const char *name, const char *const *words);

/* Whether a dialog's result should stay as a live filter. */
gboolean gc_recall_live(void);
void gc_remember_live(gboolean live);
