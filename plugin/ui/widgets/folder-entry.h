/* A field for a folder's name, with a button that browses for it. */
#pragma once

#include "plugin/ui/widgets/toolkit.h"

G_BEGIN_DECLS

/* Returns a row with @entry and the button. @title is the browser's. */
GtkWidget *gc_folder_row_new(GtkWidget *entry, const char *title);

/* The absolute path that the text names. NULL if it names none: it may start with "~", but is not
 * relative, as the user cannot know to what. */
char *gc_folder_entry_get_path(GtkWidget *entry);

G_END_DECLS
