/* Outputs that appear whole or not at all. */
#pragma once

#include <glib.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

G_BEGIN_DECLS

/* Makes the folder of @path and checks that it can be written, so that a file fails early. */
gboolean gc_output_prepare(const char *path, GError **error);

/* An open file without a name, so that nothing is left however the process ends. -1 for none. */
typedef int GcDraft;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(GcDraft, close, -1)

/* An empty draft for @path, and one that is a copy of the file @source. */
GcDraft gc_output_open(const char *path, GError **error);
GcDraft gc_output_copy(const char *source, const char *path, GError **error);

typedef struct {
  const char *path;
  /* Whether a file that is there is replaced, and passes on its owner, permissions and extended
   * attributes. Otherwise it is a G_FILE_ERROR_EXIST. */
  gboolean replace;
  mode_t input_mode;           /* those who may not read the input get no access to the output */
  const struct timespec *time; /* of its last change; NULL for now */
  const char *scratch;
  /* Called when all is on the disk, just before a file is replaced; may be NULL. */
  gboolean (*last_check)(gconstpointer data, GError **error);
  gconstpointer data;
} GcPlacement;

/* Names the draft, once all of it is on the disk. A file system that cannot do that gets a copy
 * through gc_output_partial(), which is for whoever outlives the process to remove. */
gboolean gc_output_commit(GcDraft draft, const GcPlacement *placement, GError **error);

/* A hidden name beside @path that only the owner of the folder @scratch uses. */
char *gc_output_partial(const char *path, const char *scratch);

G_END_DECLS
