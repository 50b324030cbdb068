#include "plugin/batch/xpm.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "plugin/common/drawable.h"

#include "plugin/common/libgimp.h"
#include <glib/gi18n-lib.h>

GcObject gc_xpm_load(const char *path, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GdkPixbuf) pixbuf = gdk_pixbuf_new_from_file(path, &cause);

  if (!pixbuf) {
    g_autofree char *message = gc_printable(cause->message);

    gc_fail(error, GC_ERROR_FAILED, "%s: %s", _("GIMP cannot open it"), message);
    return GC_NO_OBJECT;
  }

  GcRect all = {0, 0, gdk_pixbuf_get_width(pixbuf), gdk_pixbuf_get_height(pixbuf)};
  GcObject image = gimp_image_new(all.w, all.h, GIMP_RGB);
  GcObject layer =
      gimp_layer_new(image, "Background", all.w, all.h,
                     gdk_pixbuf_get_has_alpha(pixbuf) ? GIMP_RGBA_IMAGE : GIMP_RGB_IMAGE, 100,
                     GIMP_LAYER_MODE_NORMAL);

  gimp_image_insert_layer(image, layer, GC_NO_OBJECT, 0);

  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, TRUE, error);

  if (!drawable)
    return GC_NO_OBJECT;

  GcSink *sink = gc_drawable_sink(drawable);

  sink->write(sink, all, gdk_pixbuf_read_pixels(pixbuf), (size_t)gdk_pixbuf_get_rowstride(pixbuf),
              NULL);
  return gc_drawable_merge(drawable, error) ? image : GC_NO_OBJECT;
}
