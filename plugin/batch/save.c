#include "plugin/batch/save.h"

#include "engine/base/error.h"
#include "plugin/batch/file-procedures.h"
#include "plugin/batch/tags.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

gboolean gc_picture_save(const GcPicture *picture, const GcFileFormat *target, const char *path,
                         GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  g_autoptr(GObject) none = G_OBJECT(gimp_metadata_new());
  struct stat saved;

  gimp_image_set_metadata(picture->image,
                          gc_tags_any(picture->tags) ? picture->tags : GIMP_METADATA(none));
  if (!gc_run_saver(picture->image, g_array_index(layers, GcObject, 0), path, target))
    return gc_fail_in_pdb(error, _("GIMP cannot save it"));
  if (stat(path, &saved) != 0 || saved.st_size == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("GIMP saved nothing"));
  return TRUE;
}
