/* Outputs that appear whole or not at all, scratch folders, and file names in messages. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Makes the folder of @path and checks that it can be written, so that a file fails early. */
gboolean gc_output_prepare(const char *path, GError **error);

/* Copies the file @source to @path, which appears only once all of it is on the disk. An existing
 * file is an error unless @replace is set; then its permissions carry over.
 *
 * The data has no name while it is written, so nothing is left however the process ends. A file
 * system that cannot do that uses gc_output_partial(), which is for whoever outlives it to remove.
 */
gboolean gc_output_write(const char *source, const char *path, gboolean replace,
                         const char *scratch, GError **error);

/* A hidden name beside @path that only the owner of the folder @scratch uses. */
char *gc_output_partial(const char *path, const char *scratch);

/* Whether both exist and are one file or folder. */
gboolean gc_same_file(const char *a, const char *b);

/* A new private folder for temporary files, and its removal with the files in it. */
char *gc_scratch_new(GError **error);
void gc_scratch_remove(const char *scratch);

/* @text as valid UTF-8 on one line, without the control characters that a terminal would obey. */
char *gc_printable(const char *text);

/* Sets an error of the form "@what path: cause" from errno, and returns FALSE. @what has one %s. */
gboolean gc_fail_on_file(GError **error, const char *what, const char *path) G_GNUC_PRINTF(2, 0);

G_END_DECLS
