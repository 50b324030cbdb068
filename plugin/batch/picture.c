#include "plugin/batch/picture.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "plugin/batch/file-procedures.h"
#include "plugin/batch/tags.h"
#include "plugin/batch/truncation.h"
#include "plugin/batch/xpm.h"

#include <glib/gi18n-lib.h>

gboolean gc_fail_in_pdb(GError **error, const char *what) {
  g_autofree char *said = g_strstrip(g_strdelimit(g_strdup(gc_get_pdb_error()), "\n", ' '));
  g_autofree char *cause = gc_printable(said);

  return gc_fail(error, GC_ERROR_FAILED, "%s: %s", what,
                 strstr(cause, "returned no return values") ? _("its plug-in crashed") : cause);
}

GBytes *gc_picture_parasite(const GcPicture *picture, const char *name) {
  GimpParasite *parasite = gimp_image_get_parasite(picture->image, name);
  GBytes *value = parasite ? g_bytes_new(parasite->data, parasite->size) : NULL;

  gimp_parasite_free(parasite);
  return value;
}

static gboolean load_image(GcPicture *picture, const char *path, GError **error) {
  if (picture->format == &gc_file_xpm) {
    picture->image = gc_xpm_load(path, error);
    return picture->image != GC_NO_OBJECT;
  }
  picture->image = gc_run_loader(path, picture->format);
  return picture->image != GC_NO_OBJECT || gc_fail_in_pdb(error, _("GIMP cannot open it"));
}

/* A GIF's frames hold only what changes, and a filter needs the whole picture. */
static gboolean complete_frames(GcPicture *picture, GcObject layer, GError **error) {
  picture->image = gc_run_unoptimize(picture->image, layer);
  if (picture->image == GC_NO_OBJECT)
    return gc_fail_in_pdb(error, _("GIMP cannot complete its frames"));
  gimp_image_undo_disable(picture->image);
  return TRUE;
}

static void note_colour_model(GcPicture *picture) {
  enum { TIFF_SEPARATED = 5, JPEG_COMPONENTS_AT = 2 };
  g_autoptr(GBytes) jpeg = gc_picture_parasite(picture, "jpeg-settings");
  gsize size = 0;
  const guint8 *settings = jpeg ? g_bytes_get_data(jpeg, &size) : NULL;

  if (picture->format == &gc_file_jpeg
          ? size > JPEG_COMPONENTS_AT && settings[JPEG_COMPONENTS_AT] == 4
          : gc_tags_number(picture->tags, "Exif.Image.PhotometricInterpretation") == TIFF_SEPARATED)
    gc_note(picture->notes, GC_NOTE_LOSS, _("converted from CMYK to RGB"));
}

/* Undoes what GIMP's loaders add to a file's own picture, and makes it fit to filter. */
static gboolean tidy(GcPicture *picture, GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);

  if (layers->len == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("It holds no picture"));

  GcObject top = g_array_index(layers, GcObject, 0);

  if (picture->format == &gc_file_tiff && layers->len == 2 &&
      gc_tags_number(picture->tags, "Exif.Thumbnail.NewSubfileType") == 1)
    gimp_image_remove_layer(picture->image, top);
  if (picture->format == &gc_file_webp && picture->audit.opaque)
    gimp_layer_flatten(top);
  if (gimp_image_get_base_type(picture->image) == GIMP_INDEXED) {
    if (!gimp_image_convert_rgb(picture->image))
      return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
    gc_note(picture->notes, GC_NOTE_CHANGE, _("converted from indexed colours to RGB"));
  }
  note_colour_model(picture);
  return picture->format != &gc_file_gif || layers->len == 1 ||
         complete_frames(picture, top, error);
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
  if (picture->format != &gc_file_raw && picture->format != &gc_file_xcf &&
      !gc_audit_input(path, &picture->audit, error))
    return FALSE;
  if (picture->audit.format)
    picture->format = picture->audit.format;
  else if (gc_is_cut_short(path))
    return gc_fail(error, GC_ERROR_FAILED, _("The file is cut short"));

  gboolean tagged = picture->audit.format
                        ? (picture->format->traits & GC_HOLDS_METADATA) != 0
                        : picture->format == &gc_file_psd || named == &gc_file_raw;

  if (tagged)
    picture->tags = gc_tags_read(path);
  if (!load_image(picture, path, error))
    return FALSE;
  gimp_image_undo_disable(picture->image);

  if (!picture->tags) {
    if (tagged && picture->audit.format)
      gc_note(picture->notes, GC_NOTE_LOSS, _("its metadata, if it has any, cannot be read"));
    /* GIMP 3 makes some up for every image that it opens. */
    picture->tags = GC_GIMP3 && picture->format != &gc_file_xcf
                        ? gc_tags_read(path)
                        : gimp_image_get_metadata(picture->image);
  }
  return tidy(picture, error);
}

/* A loader that fails may leave its image behind, so this goes by GIMP's list. */
void gc_picture_clear(GcPicture *picture) {
  g_autoptr(GArray) images = gc_get_images();

  for (guint i = 0; i < images->len; i++)
    gimp_image_delete(g_array_index(images, GcObject, i));
  g_clear_object(&picture->tags);
}
