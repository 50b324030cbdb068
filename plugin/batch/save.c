#include "plugin/batch/save.h"

#include "engine/base/error.h"
#include "plugin/batch/file-procedures.h"
#include "plugin/batch/tags.h"
#include "plugin/batch/tga.h"

#include <glib/gi18n-lib.h>

enum { DEFAULT_QUALITY = 90 };

static gboolean has_profile(GcObject image) {
  g_autoptr(GObject) profile = (GObject *)gimp_image_get_color_profile(image);

  return profile != NULL;
}

/* A JPEG keeps its subsampling, and its quality if that is above the default. */
static void follow_jpeg(const GcPicture *picture, GcSaveOptions *options) {
  enum { QUALITY_AT = 1, ACROSS_AT = 4, DOWN_AT = 5 };
  g_autoptr(GBytes) settings = gc_picture_parasite(picture, "jpeg-settings");

  if (!settings || g_bytes_get_size(settings) <= DOWN_AT)
    return;

  const guint8 *own = g_bytes_get_data(settings, NULL);

  options->quality = CLAMP(own[QUALITY_AT], DEFAULT_QUALITY, 100);
  options->halved_across = own[ACROSS_AT] > 1;
  options->halved_down = own[DOWN_AT] > 1;
}

/* The input's compression if that is a common lossless one, and otherwise Deflate. */
static GcTiffCompression tiff_compression(const GcPicture *picture) {
  enum { TIFF_NONE = 1, TIFF_LZW = 5, TIFF_PACKBITS = 32773 };
  int own = picture->format == &gc_file_tiff
                ? gc_tags_number(picture->tags, "Exif.Image.Compression")
                : 0;

  if (own == TIFF_NONE)
    return GC_TIFF_NONE;
  return own == TIFF_LZW ? GC_TIFF_LZW : own == TIFF_PACKBITS ? GC_TIFF_PACKBITS : GC_TIFF_DEFLATE;
}

static GcSaveOptions choose_options(const GcPicture *picture, const GcFileFormat *target,
                                    const GArray *layers, int quality) {
  g_autoptr(GBytes) gamma = gc_picture_parasite(picture, "gamma");
  double bytes = (double)gimp_image_get_width(picture->image) *
                 gimp_image_get_height(picture->image) *
                 gimp_drawable_get_bpp(g_array_index(layers, GcObject, 0)) * layers->len;
  GcSaveOptions options = {
      .format = target,
      .quality = DEFAULT_QUALITY,
      .lossless = quality == 0 && picture->format == target && picture->audit.lossless,
      .animated = layers->len > 1,
      .with_profile = has_profile(picture->image), /* a picture without one should not gain one */
      .with_gamma = gamma != NULL,
      .compression = tiff_compression(picture),
      .big = bytes > 4e9};

  if (picture->format == &gc_file_jpeg && target == &gc_file_jpeg)
    follow_jpeg(picture, &options);
  if (quality)
    options.quality = quality;
  return options;
}

static char *comment_of(const GcPicture *picture) {
  g_autoptr(GBytes) comment = gc_picture_parasite(picture, "gimp-comment");

  return comment ? g_strndup(g_bytes_get_data(comment, NULL), g_bytes_get_size(comment)) : NULL;
}

static gboolean run_saver(const GcPicture *picture, GcObject layer, const char *path,
                          const GcSaveOptions *options, GError **error) {
  g_autoptr(GError) missing = NULL;

  if (gc_run_saver(picture->image, layer, path, options, &missing))
    return TRUE;
  if (!missing)
    return gc_fail_in_pdb(error, _("GIMP cannot save it"));
  g_propagate_error(error, g_steal_pointer(&missing));
  return FALSE;
}

gboolean gc_picture_save(GcPicture *picture, const GcFileFormat *target, const char *path,
                         int quality, GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  g_autofree char *comment = comment_of(picture);
  GcObject layer = g_array_index(layers, GcObject, 0);
  GcSaveOptions options = choose_options(picture, target, layers, quality);
  gboolean holds_tags = (target->traits & GC_HOLDS_METADATA) != 0;
  /* Exiv2 cannot write XCF, and would damage a TIFF of several pages. */
  gboolean gimp_writes_tags =
      target == &gc_file_xcf || (target == &gc_file_tiff && layers->len > 1);

  if (picture->tags)
    gc_tags_adapt(picture->tags, gimp_image_get_width(picture->image),
                  gimp_image_get_height(picture->image));

  g_autoptr(GObject) none = G_OBJECT(gimp_metadata_new());
  gboolean tagged = gc_tags_any(picture->tags);

  if (tagged && !holds_tags)
    gc_note(picture->notes, GC_NOTE_LOSS, _("lost its metadata, as GIMP writes none into %s"),
            target->name);
  options.comment = comment;
  options.with_tags = tagged && gimp_writes_tags;
  gimp_image_set_metadata(picture->image, options.with_tags ? picture->tags : GIMP_METADATA(none));
  if (!(target == &gc_file_tga ? gc_tga_write(layer, path, error)
                               : run_saver(picture, layer, path, &options, error)))
    return FALSE;
  if (!tagged || !holds_tags || gimp_writes_tags || gc_tags_write(picture->tags, path, error))
    return TRUE;
  g_prefix_error(error, _("Its metadata cannot be written (--strip leaves it out): "));
  return FALSE;
}
