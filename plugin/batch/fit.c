#include "plugin/batch/fit.h"

#include "plugin/batch/tags.h"

#include <glib/gi18n-lib.h>

static int precision_bits(GimpPrecision precision) {
  return precision <= GIMP_PRECISION_U8_NON_LINEAR    ? 8
         : precision <= GIMP_PRECISION_U16_NON_LINEAR ? 16
                                                      : 32;
}

static gboolean fit_depth(GcPicture *picture, const GcFileFormat *target) {
  int most = target->traits & GC_HOLDS_FLOAT ? 32 : target->traits & GC_HOLDS_16_BITS ? 16 : 8;
  GimpPrecision precision = gimp_image_get_precision(picture->image);

  if (precision == GIMP_PRECISION_U8_LINEAR && !(target->traits & GC_HOLDS_PROFILE))
    return gimp_image_convert_precision(picture->image, GIMP_PRECISION_U8_NON_LINEAR);
  if (precision_bits(precision) <= most)
    return TRUE;
  gc_note(picture->notes, GC_NOTE_LOSS, _("reduced to %d bits for %s"), most, target->name);
  return gimp_image_convert_precision(picture->image, most == 8 ? GIMP_PRECISION_U8_NON_LINEAR
                                                                : GIMP_PRECISION_U16_NON_LINEAR);
}

gboolean gc_precision_is_linear(GimpPrecision precision) {
  return precision % GIMP_PRECISION_U8_LINEAR == 0;
}

/* The one that GIMP assumes for such an image without a profile. */
static GimpColorProfile *standard_profile(GcObject image) {
  gboolean linear = gc_precision_is_linear(gimp_image_get_precision(image));

  if (gimp_image_get_base_type(image) == GIMP_GRAY)
    return linear ? gimp_color_profile_new_d65_gray_linear()
                  : gimp_color_profile_new_d65_gray_srgb_trc();
  return linear ? gimp_color_profile_new_rgb_srgb_linear() : gimp_color_profile_new_rgb_srgb();
}

gboolean gc_picture_to_srgb(GcPicture *picture, const GcFileFormat *forced_by) {
  GcObject image = picture->image;
  g_autoptr(GObject) own = (GObject *)gimp_image_get_color_profile(image);

  if (!own)
    return TRUE;

  g_autoptr(GObject) standard = (GObject *)standard_profile(image);

  if (gimp_color_profile_is_equal(GIMP_COLOR_PROFILE(own), GIMP_COLOR_PROFILE(standard)))
    return TRUE;
  if (forced_by)
    gc_note(picture->notes, GC_NOTE_LOSS, _("converted to sRGB, as GIMP writes no profile into %s"),
            forced_by->name);
  if (picture->tags)
    gc_tags_say_srgb(picture->tags);
  return gimp_image_convert_color_profile(image, GIMP_COLOR_PROFILE(standard),
                                          GIMP_COLOR_RENDERING_INTENT_RELATIVE_COLORIMETRIC, TRUE);
}

/* A file without a profile is taken for sRGB, so the colours move there. */
static gboolean fit_profile(GcPicture *picture, const GcFileFormat *target) {
  return target->traits & GC_HOLDS_PROFILE || gc_picture_to_srgb(picture, target);
}

static gboolean fit_alpha(GcPicture *picture, const GcFileFormat *target) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  GcObject layer = g_array_index(layers, GcObject, 0);

  if (target->traits & GC_HOLDS_ALPHA || !gimp_drawable_has_alpha(layer))
    return TRUE;
  gc_note(picture->notes, GC_NOTE_CHANGE, _("laid on white, as %s has no transparency"),
          target->name);
  return gc_context_set_white_background() && gimp_layer_flatten(layer);
}

static gboolean fit_type(GcPicture *picture, const GcFileFormat *target) {
  GcObject image = picture->image;
  gboolean grey = gimp_image_get_base_type(image) == GIMP_GRAY;
  gboolean two = (target->traits & GC_NEEDS_TWO_COLOURS) != 0;

  if (two || target->traits & GC_NEEDS_PALETTE) {
    gc_note(picture->notes, GC_NOTE_CHANGE, _("reduced to %d colours for %s"), two ? 2 : 256,
            target->name);
    /* Transparency takes an entry of the palette. */
    g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
    int colours = gimp_drawable_has_alpha(g_array_index(layers, GcObject, 0)) ? 255 : 256;

    return gimp_image_convert_indexed(
        image, GIMP_CONVERT_DITHER_NONE,
        two ? GIMP_CONVERT_PALETTE_MONO : GIMP_CONVERT_PALETTE_GENERATE, colours, FALSE, FALSE, "");
  }
  if (!grey && target->traits & GC_NEEDS_GREY) {
    gc_note(picture->notes, GC_NOTE_CHANGE, _("converted to grey for %s"), target->name);
    return gimp_image_convert_grayscale(image);
  }
  return !grey || target->traits & GC_HOLDS_GREY || gimp_image_convert_rgb(image);
}

gboolean gc_picture_fit(GcPicture *picture, const GcFileFormat *target, GError **error) {
  return (fit_profile(picture, target) && fit_alpha(picture, target) &&
          fit_depth(picture, target) && fit_type(picture, target)) ||
         gc_fail_in_pdb(error, _("GIMP cannot convert it"));
}
