#include "plugin/ui/preview/monitor.h"

#define FRAME_FORMAT "R'G'B'A u8"

/* The image's ICC profile, as it applies to perceptual values. */
static GimpColorProfile *frame_profile(GcObject item) {
  g_autoptr(GObject) object = NULL;

  if (gimp_drawable_is_rgb(item))
    object = (GObject *)gimp_image_get_color_profile(gimp_item_get_image(item));
  if (!object)
    return gimp_color_profile_new_rgb_srgb();
  if (gimp_color_profile_is_linear(GIMP_COLOR_PROFILE(object)))
    return gimp_color_profile_new_srgb_trc_from_color_profile(GIMP_COLOR_PROFILE(object));
  return GIMP_COLOR_PROFILE(g_steal_pointer(&object));
}

GimpColorTransform *gc_monitor_transform_new(GtkWidget *widget, GcObject item) {
  g_autoptr(GObject) config = (GObject *)gimp_get_color_configuration();
  g_autoptr(GObject) profile = (GObject *)frame_profile(item);
  const Babl *format = babl_format(FRAME_FORMAT);

  if (!config || !profile)
    return NULL;
#if GC_GIMP3
  return gimp_widget_get_color_transform(widget, GIMP_COLOR_CONFIG(config),
                                         GIMP_COLOR_PROFILE(profile), format, format, NULL,
                                         GIMP_COLOR_RENDERING_INTENT_RELATIVE_COLORIMETRIC, FALSE);
#else
  return gimp_widget_get_color_transform(widget, GIMP_COLOR_CONFIG(config),
                                         GIMP_COLOR_PROFILE(profile), format, format);
#endif
}

GdkPixbuf *gc_frame_to_pixbuf(const GcFrame *frame, GimpColorTransform *transform) {
  const size_t count = (size_t)frame->width * (size_t)frame->height;
  const Babl *format = babl_format(FRAME_FORMAT);
  guint8 *rgba = g_memdup2(frame->rgba, count * 4);

  if (transform)
    gimp_color_transform_process_pixels(transform, format, frame->rgba, format, rgba, count);

  g_autoptr(GBytes) bytes = g_bytes_new_take(rgba, count * 4);

  return gdk_pixbuf_new_from_bytes(bytes, GDK_COLORSPACE_RGB, TRUE, 8, frame->width, frame->height,
                                   frame->width * 4);
}
