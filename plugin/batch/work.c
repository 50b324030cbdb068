#include "plugin/batch/work.h"

#include "plugin/batch/layers.h"

#include <glib/gi18n-lib.h>

static gboolean is_floating(GimpPrecision precision) {
  return precision >= GIMP_PRECISION_HALF_LINEAR;
}

/* Linear light in fewer bits would band the shadows. */
static GimpPrecision choose_precision(GimpPrecision own, const GcOutputOptions *options) {
  GimpPrecision own_linear = own - own % GIMP_PRECISION_U8_LINEAR;
  GimpPrecision linear = options->depth == GC_DEPTH_8       ? GIMP_PRECISION_U8_LINEAR
                         : options->depth == GC_DEPTH_16    ? GIMP_PRECISION_U16_LINEAR
                         : options->depth == GC_DEPTH_FLOAT ? GIMP_PRECISION_FLOAT_LINEAR
                                                            : own_linear;

  if (!gc_precision_is_linear(own))
    return linear + (own - own_linear);
  if (options->srgb || (linear < own && !is_floating(linear)))
    return linear + GC_TO_NON_LINEAR;
  return linear;
}

static gboolean set_precision(GcObject image, GimpPrecision precision, GError **error) {
  if (gimp_image_get_precision(image) != precision &&
      !gimp_image_convert_precision(image, precision))
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
  return TRUE;
}

/* Converts to the ICC profile that GIMP assumes for an image that has none. */
static gboolean convert_to_srgb(GcObject image, GError **error) {
  const gboolean linear = gc_precision_is_linear(gimp_image_get_precision(image)),
                 grey = gimp_image_get_base_type(image) == GIMP_GRAY;
  g_autoptr(GObject) own = (GObject *)gimp_image_get_color_profile(image);
  g_autoptr(GObject) standard =
      (GObject *)(grey ? (linear ? gimp_color_profile_new_d65_gray_linear()
                                 : gimp_color_profile_new_d65_gray_srgb_trc())
                       : (linear ? gimp_color_profile_new_rgb_srgb_linear()
                                 : gimp_color_profile_new_rgb_srgb()));

  if (!own || gimp_color_profile_is_equal(GIMP_COLOR_PROFILE(own), GIMP_COLOR_PROFILE(standard)))
    return TRUE;
  if (!gimp_image_convert_color_profile(image, GIMP_COLOR_PROFILE(standard),
                                        GIMP_COLOR_RENDERING_INTENT_RELATIVE_COLORIMETRIC, TRUE))
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
  return TRUE;
}

static gboolean note_clipping(GcPicture *picture, GError **error) {
  g_autoptr(GcHistogram) histogram =
      gc_picture_bin(picture, &(GcBinning){.bins = GC_HISTOGRAM_MIN_BINS}, error);

  for (int c = GC_CHANNEL_RED; histogram && c <= GC_CHANNEL_BLUE; c++)
    if (histogram->channels[c].below > 0 || histogram->channels[c].above > 0)
      gc_note(picture->notes, GC_NOTE_LOSS, _("clipped its values to the range from 0 to 1"));
  return histogram != NULL;
}

gboolean gc_picture_process(GcPicture *picture, const GcRecipe *recipe,
                            const GcOutputOptions *options, const GcFileFormat *target,
                            GError **error) {
  GcObject image = picture->image;
  GimpPrecision own = gimp_image_get_precision(image), wanted = choose_precision(own, options);
  GimpPrecision deep = choose_precision(own, &(GcOutputOptions){.depth = options->depth});

  if (target->max_bits == 16 && wanted >= GIMP_PRECISION_U32_LINEAR)
    wanted = GIMP_PRECISION_U16_NON_LINEAR;
  if (deep > own && !set_precision(image, deep, error))
    return FALSE;
  if (recipe && !gc_picture_filter(picture, recipe, options->stack, error))
    return FALSE;
  if (is_floating(own) && !is_floating(wanted) && !note_clipping(picture, error))
    return FALSE;
  if (options->srgb && !convert_to_srgb(image, error))
    return FALSE;
  return set_precision(image, wanted, error);
}
