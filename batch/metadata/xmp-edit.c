#include "batch/metadata/xmp-edit.h"

#include "batch/metadata/embedded.h"
#include "batch/metadata/strip-gps.h"

#include <glib/gi18n-lib.h>

#define GOOGLE "http://ns.google.com/photos/"

int gc_xmp_orientation(GBytes *packet) {
  g_autoptr(GcXmp) xmp = gc_xmp_parse(packet);
  const double number = xmp ? gc_xmp_number(gc_xmp_property(xmp, GC_XMP_TIFF, "Orientation")) : 0;

  return number >= GC_UPRIGHT && number <= GC_LAST_ORIENTATION ? (int)number : 0;
}

static gboolean holds_picture(const GcXmpNode *node) {
  g_autoptr(GBytes) value = g_bytes_new_static(node->value, strlen(node->value));

  for (guint i = 0; i < node->children->len; i++)
    if (holds_picture(node->children->pdata[i]))
      return TRUE;
  return g_str_has_prefix(node->value, "/9j/") || gc_holds_picture(value);
}

static gboolean is_thumbnail(const GcXmpNode *property) {
  return g_str_equal(property->schema, GC_XMP_BASIC) &&
         (g_str_equal(property->name, "Thumbnails") || g_str_equal(property->name, "PageInfo"));
}

/* Google's namespaces for a depth map, a portrait's original and a second eye's view. */
static gboolean is_of_embedded_picture(const GcXmpNode *property) {
  return g_str_has_prefix(property->schema, GOOGLE "1.0/depthmap/") ||
         g_str_has_prefix(property->schema, GOOGLE "1.0/image/") ||
         g_str_has_prefix(property->schema, GOOGLE "1.0/focus/");
}

static gboolean points_to_picture(const GcXmpNode *property) {
  return g_str_has_prefix(property->schema, GOOGLE "1.0/container/") ||
         g_str_has_prefix(property->schema, GOOGLE "dd/1.0/") ||
         strstr(property->schema, "/hdr-gain-map/") || strstr(property->schema, "/HDRGainMap/");
}

static gboolean points_to_video(const GcXmpNode *property) {
  return g_str_has_prefix(property->name, "MotionPhoto") ||
         g_str_has_prefix(property->name, "MicroVideo");
}

/* Embedded pictures can have EXIF of their own, which base64 hides from every check. */
static gboolean keeps_property(const GcXmpNode *property, const GcEdit *edit) {
  const gboolean attached = holds_picture(property);

  if (is_thumbnail(property) || (edit->drops_pictures && points_to_picture(property)) ||
      (edit->drops_video && points_to_video(property)))
    return FALSE;
  if (!attached && !is_of_embedded_picture(property))
    return TRUE;

  const gboolean keeps = edit->keeps_attachments && !edit->strip_gps &&
                         edit->geometry->orientation == GC_UPRIGHT &&
                         !gc_geometry_crops(edit->geometry);

  if (attached && !keeps)
    gc_note(edit->notes, GC_NOTE_LOSS,
            edit->strip_gps ? _("left out its %s, which may hold a GPS position")
                            : _("left out its %s, which may show the old picture"),
            _("further pictures"));
  else if (attached && edit->new_pixels)
    gc_note(edit->notes, GC_NOTE_CHANGE, _("kept its %s unfiltered"), _("further pictures"));
  return keeps;
}

/* Long base64 can hide anything, such as the maker note that Google's phones encrypt. */
static gboolean is_opaque(const char *value) {
  enum { LONGEST_NAME = 256 };
  const size_t length = strlen(value);

  return length > LONGEST_NAME &&
         strspn(value, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/=\r\n") == length;
}

static gboolean holds_gps(const GcXmpNode *node) {
  return gc_name_holds_gps(node->name) || is_opaque(node->value) ||
         g_str_has_prefix(node->schema, "http://developer.sonyericsson.com/cell/");
}

GBytes *gc_xmp_edit(GBytes *packet, const GcEdit *edit) {
  g_autoptr(GcXmp) xmp = gc_xmp_parse(packet);

  if (!xmp)
    return NULL;
  for (guint i = 0; i < xmp->nodes->len; i++) {
    GcXmpNode *node = xmp->nodes->pdata[i];

    if ((!node->parent && !keeps_property(node, edit)) || (edit->strip_gps && holds_gps(node)))
      gc_xmp_remove(xmp, node);
  }
  if (edit->new_pixels)
    gc_xmp_set(xmp, gc_xmp_property(xmp, GC_XMP_TIFF, "Orientation"), "1");
  if (gc_geometry_moves(edit->geometry))
    gc_xmp_follow_geometry(xmp, edit);
  if (edit->to_srgb) {
    gc_xmp_set(xmp, gc_xmp_property(xmp, GC_XMP_EXIF, "ColorSpace"), "1");
    gc_xmp_set(xmp, gc_xmp_property(xmp, GC_XMP_PHOTOSHOP, "ICCProfile"), "sRGB");
  }
  /* Exempi passes over what lies outside its first element, which could hold a GPS position. */
  return xmp->changed || edit->strip_gps ? gc_xmp_serialise(xmp) : g_bytes_ref(packet);
}
