/* Prints the pixels of a picture that a step names, for readers/picture.h. */
#pragma once

#include <glib.h>

/* Returns the exit status. */
int gc_picture_file_print(const char *path, gint64 max_pixels, gboolean in_srgb);

/* The same for a watermark's text. */
int gc_lettering_print(const char *text);
