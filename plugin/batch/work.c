#include "plugin/batch/work.h"

#include "batch/server/request.h"
#include "engine/base/error.h"
#include "plugin/batch/fit.h"
#include "plugin/batch/layers.h"
#include "plugin/common/drawable.h"
#include "plugin/gegl/formats.h"

#include <glib/gi18n-lib.h>

static gboolean is_floating(GimpPrecision precision) {
  return precision >= GIMP_PRECISION_HALF_LINEAR;
}

/* Linear light in fewer bits would band the shadows. */
static GimpPrecision choose_precision(GimpPrecision own, const GcDelivery *delivery) {
  enum { TO_NON_LINEAR = GIMP_PRECISION_U8_NON_LINEAR - GIMP_PRECISION_U8_LINEAR };
  GimpPrecision own_linear = own - own % GIMP_PRECISION_U8_LINEAR;
  GimpPrecision linear = delivery->depth == GC_DEPTH_8       ? GIMP_PRECISION_U8_LINEAR
                         : delivery->depth == GC_DEPTH_16    ? GIMP_PRECISION_U16_LINEAR
                         : delivery->depth == GC_DEPTH_FLOAT ? GIMP_PRECISION_FLOAT_LINEAR
                                                             : own_linear;

  if (!gc_precision_is_linear(own))
    return linear + (own - own_linear);
  if (delivery->srgb || (linear < own && !is_floating(linear)))
    return linear + TO_NON_LINEAR;
  return linear;
}

static gboolean set_precision(GcObject image, GimpPrecision precision, GError **error) {
  return gimp_image_get_precision(image) == precision ||
         gimp_image_convert_precision(image, precision) ||
         gc_fail_in_pdb(error, _("GIMP cannot convert it"));
}

static gboolean convert_colours(GcObject image, GObject *profile, GError **error) {
  return gimp_image_convert_color_profile(image, GIMP_COLOR_PROFILE(profile),
                                          GIMP_COLOR_RENDERING_INTENT_RELATIVE_COLORIMETRIC,
                                          TRUE) ||
         gc_fail_in_pdb(error, _("GIMP cannot convert it"));
}

static gboolean find_space(GObject *profile, GcColorSpace *space) {
  babl_init();

  const Babl *described = gimp_color_profile_get_space(
      GIMP_COLOR_PROFILE(profile), GIMP_COLOR_RENDERING_INTENT_RELATIVE_COLORIMETRIC, NULL);

  return described && gc_babl_space(babl_format_with_space("RGB double", described), space);
}

static gboolean filter_in(GcPicture *picture, const GcColorSpace *space, const GcRecipe *recipe,
                          GError **error) {
  gc_drawables_set_space(space);

  gboolean done = gc_picture_filter(picture, recipe, error);

  gc_drawables_set_space(NULL);
  return done;
}

/* Linear light is seen through sRGB's curve. A curve that the engine cannot follow gives way to
 * that one too, in floats. */
static gboolean filter_in_own_space(GcPicture *picture, GObject *own, const GcRecipe *recipe,
                                    GError **error) {
  g_autoptr(GObject) curved =
      (GObject *)gimp_color_profile_new_srgb_trc_from_color_profile(GIMP_COLOR_PROFILE(own));
  GcObject image = picture->image;
  gboolean linear = gc_precision_is_linear(gimp_image_get_precision(image));
  GcColorSpace space;
  gboolean followed = !linear && find_space(own, &space);

  if (!followed && !(curved && find_space(curved, &space)))
    return gc_fail_at_profile(error);
  if (followed || linear)
    return filter_in(picture, &space, recipe, error);
  return set_precision(image, GIMP_PRECISION_FLOAT_NON_LINEAR, error) &&
         convert_colours(image, curved, error) && filter_in(picture, &space, recipe, error) &&
         convert_colours(image, own, error);
}

static gboolean filter(GcPicture *picture, const GcRecipe *recipe, const GcDelivery *delivery,
                       GError **error) {
  g_autoptr(GObject) own = (GObject *)gimp_image_get_color_profile(picture->image);
  GimpPrecision precision = gimp_image_get_precision(picture->image);
  g_autoptr(GcRecipe) settled =
      delivery->stack ? gc_picture_settle(picture, recipe, error) : gc_recipe_copy(recipe);

  if (!settled)
    return FALSE;
  if (!own && precision >= GIMP_PRECISION_U16_LINEAR &&
      gimp_image_get_base_type(picture->image) == GIMP_GRAY)
    gc_file_request_warn_of_curve(recipe, gc_precision_is_linear(precision));
  return own && delivery->use_profile ? filter_in_own_space(picture, own, settled, error)
                                      : gc_picture_filter(picture, settled, error);
}

static gboolean note_clipping(GcPicture *picture, GError **error) {
  g_autoptr(GcHistogram) histogram = gc_picture_histogram(picture, GC_HISTOGRAM_MIN_BINS, error);

  for (int c = GC_CHANNEL_RED; histogram && c <= GC_CHANNEL_BLUE; c++)
    if (histogram->channels[c].below > 0 || histogram->channels[c].above > 0)
      gc_note(picture->notes, GC_NOTE_LOSS, _("clipped its values to the range from 0 to 1"));
  return histogram != NULL;
}

gboolean gc_picture_work(GcPicture *picture, const GcRecipe *recipe, const GcDelivery *delivery,
                         GError **error) {
  GcObject image = picture->image;
  GimpPrecision own = gimp_image_get_precision(image), wanted = choose_precision(own, delivery);
  GimpPrecision deep = choose_precision(own, &(GcDelivery){.depth = delivery->depth});

  if (deep > own && !set_precision(image, deep, error))
    return FALSE;
  if (recipe && !filter(picture, recipe, delivery, error))
    return FALSE;
  if (is_floating(own) && !is_floating(wanted) && !note_clipping(picture, error))
    return FALSE;
  if (delivery->srgb && !gc_picture_to_srgb(picture, NULL))
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
  return set_precision(image, wanted, error);
}
