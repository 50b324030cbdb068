#include "plugin/batch/tags.h"

#include "batch/plan/delivery.h"

#include <gexiv2/gexiv2.h>
#include <stdlib.h>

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

/* Cameras with a gazetteer write the names of the place into their maker notes. */
#define PLACE_TAGS                                                                                 \
  "^Exif\\.(GPSInfo\\.|Image\\.GPSTag$|Nikon3\\.(0x0039|LocationInfo)$)|"                          \
  "^Exif\\.Panasonic\\.(Location|Country|State|City2?|Landmark)$|"                                 \
  "^Iptc\\.Application2\\.(Location(Code|Name)|City|SubLocation|ProvinceState|Country\\w+)$|"      \
  "^Xmp\\..*[.:]" GC_PLACE_PROPERTY "(?![\\w.-])"

GimpMetadata *gc_tags_read(const char *path) {
  g_autoptr(GFile) file = g_file_new_for_path(path);

  return gimp_metadata_load_from_file(file, NULL);
}

gboolean gc_tags_any(GimpMetadata *tags) {
  return tags && (gexiv2_metadata_has_exif(GEXIV2_METADATA(tags)) ||
                  gexiv2_metadata_has_xmp(GEXIV2_METADATA(tags)) ||
                  gexiv2_metadata_has_iptc(GEXIV2_METADATA(tags)));
}

int gc_tags_number(GimpMetadata *tags, const char *name) {
  g_autofree char *text = tags ? TRY(get_tag_string, tags, name) : NULL;

  return text ? (int)strtol(text, NULL, 10) : 0;
}

static void remove_layout(GimpMetadata *tags) {
  g_auto(GStrv) names = gexiv2_metadata_get_exif_tags(GEXIV2_METADATA(tags));

  for (char **name = names; name && *name; name++)
    for (size_t i = 0; i < G_N_ELEMENTS(layout_tags); i++)
      if (g_pattern_match_simple(layout_tags[i], *name))
        TRY(clear_tag, tags, *name);
}

static void correct(GimpMetadata *tags, const char *name, int number) {
  g_autofree char *text = g_strdup_printf("%d", number);

  if (TRY(has_tag, tags, name) && gc_tags_number(tags, name) != number)
    TRY(set_tag_string, tags, name, text);
}

void gc_tags_adapt(GimpMetadata *tags, int width, int height) {
  enum { UPRIGHT = 1 };

  remove_layout(tags);
  correct(tags, "Exif.Image.Orientation", UPRIGHT);
  correct(tags, "Xmp.tiff.Orientation", UPRIGHT);
  correct(tags, "Exif.Photo.PixelXDimension", width);
  correct(tags, "Exif.Photo.PixelYDimension", height);
  correct(tags, "Xmp.exif.PixelXDimension", width);
  correct(tags, "Xmp.exif.PixelYDimension", height);
  correct(tags, "Xmp.tiff.ImageWidth", width);
  correct(tags, "Xmp.tiff.ImageLength", height);
}

void gc_tags_say_srgb(GimpMetadata *tags) {
  enum { SRGB = 1 };
  g_autofree char *index = TRY(get_tag_string, tags, "Exif.Iop.InteroperabilityIndex");

  correct(tags, "Exif.Photo.ColorSpace", SRGB);
  correct(tags, "Xmp.exif.ColorSpace", SRGB);
  if (g_strcmp0(index, "R03") == 0)
    TRY(set_tag_string, tags, "Exif.Iop.InteroperabilityIndex", "R98");
  if (TRY(has_tag, tags, "Xmp.photoshop.ICCProfile"))
    TRY(set_tag_string, tags, "Xmp.photoshop.ICCProfile", "sRGB");
}

/* The lists have the fields of XMP's arrays and structures, such as "A[1]/b", but not "A" itself.
 * That has no value, and only a tag with one can be cleared. */
static void clear_with_parents(GimpMetadata *tags, const char *name, const GRegex *pattern) {
  for (size_t length = strlen(name); length > 0; length--) {
    g_autofree char *part = strchr("[/", name[length]) ? g_strndup(name, length) : NULL;

    if (!part || !g_regex_match(pattern, part, 0, NULL))
      continue;
    if (name[length])
      TRY(set_tag_string, tags, part, "gone");
    TRY(clear_tag, tags, part);
  }
}

void gc_tags_remove_place(GimpMetadata *tags) {
  char **(*const lists[])(GExiv2Metadata *) = {
      gexiv2_metadata_get_exif_tags, gexiv2_metadata_get_iptc_tags, gexiv2_metadata_get_xmp_tags};
  g_autoptr(GRegex) place = g_regex_new(PLACE_TAGS, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    g_auto(GStrv) names = lists[i](GEXIV2_METADATA(tags));

    for (char **name = names; name && *name; name++)
      clear_with_parents(tags, *name, place);
  }
}

gboolean gc_tags_write(GimpMetadata *tags, const char *path, GError **error) {
  g_autoptr(GFile) file = g_file_new_for_path(path);

  return gimp_metadata_save_to_file(tags, file, error);
}
