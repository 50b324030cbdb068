#include "plugin/batch/tags.h"

#include <gexiv2/gexiv2.h>

/* gexiv2 0.16 dropped "try" from the names of the functions that take an error. */
#if GEXIV2_CHECK_VERSION(0, 16, 0)
#define TRY(function, tags, ...)                                                                   \
  gexiv2_metadata_##function(GEXIV2_METADATA(tags), __VA_ARGS__, NULL)
#else
#define TRY(function, tags, ...)                                                                   \
  gexiv2_metadata_try_##function(GEXIV2_METADATA(tags), __VA_ARGS__, NULL)
#endif

/* A TIFF file keeps these among its EXIF tags. A star stands for any text. */
static const char *const layout_tags[] = {
    "Exif.Image.*SubfileType",
    "Exif.Image.ImageWidth",
    "Exif.Image.ImageLength",
    "Exif.Image.BitsPerSample",
    "Exif.Image.Compression",
    "Exif.Image.PhotometricInterpretation",
    "Exif.Image.FillOrder",
    "Exif.Image.Strip*",
    "Exif.Image.RowsPerStrip",
    "Exif.Image.Tile*",
    "Exif.Image.SamplesPerPixel",
    "Exif.Image.PlanarConfiguration",
    "Exif.Image.Predictor",
    "Exif.Image.ColorMap",
    "Exif.Image.ExtraSamples",
    "Exif.Image.SampleFormat",
    "Exif.Image.*SampleValue",
    "Exif.Image.0x0118",
    "Exif.Image.0x0119",
    "Exif.Image.JPEG*",
    "Exif.Image.T?Options",
    "Exif.Image.Ink*",
    "Exif.Image.NumberOfInks",
    "Exif.Image.DotRange",
    "Exif.Image.YCbCrSubSampling",
    "Exif.Image.SubIFDs",
    "Exif.Image.DNG*",
    "Exif.Image.InterColorProfile",
    "Exif.Image.XMLPacket",
    "Exif.Image.IPTCNAA",
    "Exif.Image.ImageResources",
    "Exif.Image.0x935c", /* Photoshop's layers, which would still show the old picture */
    "Exif.Image2.*",
    "Exif.Image3.*",
    "Exif.SubImage*",
    "Exif.SubThumb*",
    "Exif.Thumbnail.*",
};

GimpMetadata *gc_tags_read(const char *path) {
  g_autoptr(GFile) file = g_file_new_for_path(path);

  return gimp_metadata_load_from_file(file, NULL);
}

gboolean gc_tags_any(GimpMetadata *tags) {
  return tags && (gexiv2_metadata_has_exif(GEXIV2_METADATA(tags)) ||
                  gexiv2_metadata_has_xmp(GEXIV2_METADATA(tags)) ||
                  gexiv2_metadata_has_iptc(GEXIV2_METADATA(tags)));
}

static void remove_layout(GimpMetadata *tags) {
  g_auto(GStrv) names = gexiv2_metadata_get_exif_tags(GEXIV2_METADATA(tags));

  for (char **name = names; name && *name; name++)
    for (size_t i = 0; i < G_N_ELEMENTS(layout_tags); i++)
      if (g_pattern_match_simple(layout_tags[i], *name))
        TRY(clear_tag, tags, *name);
}

static void update_tag(GimpMetadata *tags, const char *name, int number) {
  g_autofree char *text = g_strdup_printf("%d", number);

  if (TRY(has_tag, tags, name))
    TRY(set_tag_string, tags, name, text);
}

gboolean gc_tags_write_carrier(GimpMetadata *tags, GcObject image, const char *path,
                               GError **error) {
  g_autoptr(GFile) file = g_file_new_for_path(path);

  if (!gc_tags_any(tags))
    return TRUE;

  g_autoptr(GdkPixbuf) pixel = gdk_pixbuf_new(GDK_COLORSPACE_RGB, FALSE, 8, 1, 1);

  gdk_pixbuf_fill(pixel, 0);
  remove_layout(tags);
  update_tag(tags, "Exif.Photo.PixelXDimension", gimp_image_get_width(image));
  update_tag(tags, "Exif.Photo.PixelYDimension", gimp_image_get_height(image));
  return gdk_pixbuf_save(pixel, path, "png", error, NULL) &&
         gimp_metadata_save_to_file(tags, file, error);
}
