/* A field for a folder's name, with a button that browses for it. */
#pragma once

#include "plugin/ui/widgets/toolkit.h"

/* Returns a row with @entry and the button. @title is the browser's. */
GtkWidget *gc_folder_row_new(GtkWidget *entry, const char *title);

/* The absolute path that the text names, or NULL. "~" is expanded. A relative path is refused,
 * since the user cannot know the working folder. */
char *gc_folder_entry_get_path(GtkWidget *entry);
