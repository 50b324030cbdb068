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

static inline GcDraft gc_draft_steal(GcDraft *draft) {
  const GcDraft stolen = *draft;

  *draft = -1;
  return stolen;
}

/* An empty draft for @path, and one that is a copy of the file @source. */
GcDraft gc_output_open(const char *path, GError **error);
GcDraft gc_output_copy(const char *source, const char *path, GError **error);

typedef struct {
  const char *path;
  /* Whether an existing file is replaced, and passes on its owner, permissions and extended
   * attributes. Otherwise such a file is a G_FILE_ERROR_EXIST. */
  gboolean replace;
  mode_t input_mode;           /* those who may not read the input get no access to the output */
  const struct timespec *time; /* of modification; NULL for now */
  const char *scratch;
  /* Called when all is on the disk, just before a file is replaced; may be NULL. */
  gboolean (*last_check)(gconstpointer data, GError **error);
  gconstpointer data;
} GcOutputTarget;

/* Syncs the draft and gives it its name. Where links fail, the draft is copied by way of
 * gc_output_partial(), which the batch removes if the server dies. */
gboolean gc_output_commit(GcDraft draft, const GcOutputTarget *target, GError **error);

/* A hidden name beside @path that only the owner of the folder @scratch uses. */
char *gc_output_partial(const char *path, const char *scratch);

G_END_DECLS
