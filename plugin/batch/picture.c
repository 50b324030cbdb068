#include "plugin/batch/picture.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "plugin/batch/file-procedures.h"
#include "plugin/batch/psd.h"
#include "plugin/batch/tags.h"

#include <glib/gi18n-lib.h>

gboolean gc_fail_in_pdb(GError **error, const char *what) {
  g_autofree char *said = g_strstrip(g_strdelimit(g_strdup(gc_get_pdb_error()), "\n", ' '));
  g_autofree char *cause = gc_printable(said);

  return gc_fail(error, GC_ERROR_FAILED, "%s: %s", what,
                 strstr(cause, "returned no return values") ? _("its plug-in crashed") : cause);
}

void gc_picture_detach_unknown(const GcPicture *picture) {
  g_auto(GStrv) names = gc_image_list_parasites(picture->image);

  for (char **name = names; *name; name++)
    if (g_str_equal(*name, "gimp-metadata") ||
        !(g_str_has_prefix(*name, "gimp-") || g_str_has_prefix(*name, "icc-") ||
          g_str_has_prefix(*name, "image-simulation-")))
      gimp_image_detach_parasite(picture->image, *name);
}

gboolean gc_precision_is_linear(GimpPrecision precision) {
  return precision % GIMP_PRECISION_U8_LINEAR == 0;
}

static gboolean ensure_rgb_or_grey(const GcPicture *picture, GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);

  if (layers->len == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("It holds no picture"));
  if (gimp_image_get_base_type(picture->image) != GIMP_INDEXED)
    return TRUE;
  gc_note(picture->notes, GC_NOTE_CHANGE, _("converted from indexed colours to RGB"));
  if (!gimp_image_convert_rgb(picture->image))
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
  return TRUE;
}

/* XCF and PSD are known by their content too, as the direct route's formats are. */
static const GcFileFormat *find_format(const char *path, const GcFileFormat *named) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  g_autofree char *type =
      file ? g_content_type_guess(NULL, (const guchar *)g_mapped_file_get_contents(file),
                                  g_mapped_file_get_length(file), NULL)
           : NULL;

  if (g_strcmp0(type, "image/x-xcf") == 0)
    return &gc_file_xcf;
  return g_strcmp0(type, "image/vnd.adobe.photoshop") == 0 ? &gc_file_psd : named;
}

gboolean gc_picture_load(GcPicture *picture, const char *path, GError **error) {
  const GcFileFormat *named = gc_file_format_find(gc_file_extension(path));

  picture->format = named == &gc_file_raw ? named : find_format(path, named);
  picture->image = gc_run_loader(path, picture->format);
  if (picture->image == GC_NO_OBJECT && picture->format && picture->format->codec)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It is named as %s, but is no picture that can be read"),
                   picture->format->name);
  if (picture->image == GC_NO_OBJECT)
    return gc_fail_in_pdb(error, _("GIMP cannot open it"));
  if (picture->format == &gc_file_psd && !gc_psd_is_whole(path))
    return gc_fail(error, GC_ERROR_FAILED, _("The file is cut short"));
  gimp_image_undo_disable(picture->image);
  /* GIMP's loaders drop some tags, and GIMP 3 makes some up for every image that it opens. */
  picture->tags = picture->format == &gc_file_xcf ? gimp_image_get_metadata(picture->image)
                                                  : gc_tags_read(path);
  return ensure_rgb_or_grey(picture, error);
}

/* A loader that fails may leave its image behind, so this goes by GIMP's list. */
void gc_picture_clear(GcPicture *picture) {
  g_autoptr(GArray) images = gc_get_images();

  for (guint i = 0; i < images->len; i++)
    gimp_image_delete(g_array_index(images, GcObject, i));
  g_clear_object(&picture->tags);
}
