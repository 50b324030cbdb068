/* The properties of XMP that describe positions. They are given for the picture as it is stored. */
#include "batch/metadata/xmp-edit.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define PANORAMA "http://ns.google.com/photos/1.0/panorama/"
#define DJI "http://www.dji.com/drone-dji/1.0/"

typedef struct {
  GcXmp *xmp;
  const GcGeometry *geometry;
  const GcEdit *edit;
} Context;

/* @names are those of x, y, the width and the height. With @centred, x and y are the box's centre.
 * FALSE if the result does not show the box. */
static gboolean follow_box(const Context *context, const GcXmpNode *holder,
                           const char *const names[4], gboolean relative, gboolean centred) {
  double box[4];

  for (int i = 0; i < 4; i++)
    box[i] = gc_xmp_number(gc_xmp_field(holder, names[i]));
  for (int i = 0; i < 2 && centred; i++)
    box[i] -= box[i + 2] / 2;
  if (!gc_geometry_map_box(context->geometry, relative, box))
    return FALSE;
  for (int i = 0; i < 4; i++)
    gc_xmp_set_number(context->xmp, gc_xmp_field(holder, names[i]),
                      box[i] + (centred && i < 2 ? box[i + 2] / 2 : 0));
  return TRUE;
}

/* Turns a length that is a fraction of @from_side into a fraction of @to_side. */
static void follow_length(const Context *context, GcXmpNode *node, double from_side,
                          double to_side) {
  gc_xmp_set_number(context->xmp, node,
                    gc_xmp_number(node) * from_side * gc_geometry_scale(context->geometry, 0) /
                        to_side);
}

/* The Metadata Working Group's area, which ACDSee has too. */
static gboolean follow_area(const Context *context, const GcXmpNode *area) {
  const GcGeometry *geometry = context->geometry;

  follow_length(context, gc_xmp_field(area, "d"), MIN(geometry->stored[0], geometry->stored[1]),
                MIN(geometry->result[0], geometry->result[1]));
  return follow_box(context, area, (const char *[]){"x", "y", "w", "h"}, TRUE, TRUE);
}

/* Microsoft's "left, top, width, height". */
static gboolean follow_rectangle(const Context *context, GcXmpNode *rectangle) {
  g_auto(GStrv) words = g_strsplit(rectangle->value, ",", -1);
  char texts[4][G_ASCII_DTOSTR_BUF_SIZE];
  double box[4] = {0};

  for (int i = 0; i < 4 && words[i]; i++)
    box[i] = g_ascii_strtod(words[i], NULL);
  if (!gc_geometry_map_box(context->geometry, TRUE, box))
    return FALSE;
  for (int i = 0; i < 4; i++)
    g_ascii_formatd(texts[i], sizeof texts[i], "%.6f", box[i]);

  g_autofree char *value = g_strjoin(", ", texts[0], texts[1], texts[2], texts[3], NULL);

  gc_xmp_set(context->xmp, rectangle, value);
  return TRUE;
}

static void follow_point(const Context *context, GcXmpNode *x, GcXmpNode *y, gboolean relative) {
  double point[] = {gc_xmp_number(x), gc_xmp_number(y)};

  gc_geometry_map(context->geometry, relative, point);
  gc_xmp_set_number(context->xmp, x, point[0]);
  gc_xmp_set_number(context->xmp, y, point[1]);
}

/* IPTC's rectangle, circle or polygon. */
static gboolean follow_boundary(const Context *context, const GcXmpNode *boundary) {
  const GcXmpNode *unit = gc_xmp_field(boundary, "rbUnit");
  const gboolean relative = unit && g_str_equal(unit->value, "relative");
  const GcXmpNode *vertices = gc_xmp_field(boundary, "rbVertices");

  for (guint i = 0; vertices && i < vertices->children->len; i++)
    follow_point(context, gc_xmp_field(vertices->children->pdata[i], "rbX"),
                 gc_xmp_field(vertices->children->pdata[i], "rbY"), relative);
  follow_length(context, gc_xmp_field(boundary, "rbRx"),
                relative ? context->geometry->stored[0] : 1,
                relative ? context->geometry->result[0] : 1);
  return vertices || follow_box(context, boundary, (const char *[]){"rbX", "rbY", "rbW", "rbH"},
                                relative, FALSE);
}

static void follow_regions(const Context *context) {
  for (guint i = 0; i < context->xmp->nodes->len; i++) {
    GcXmpNode *node = context->xmp->nodes->pdata[i];
    gboolean shown = TRUE;

    if (!node->parent)
      continue;
    if (g_str_equal(node->name, "AppliedToDimensions")) {
      gc_xmp_set_number(context->xmp, gc_xmp_field(node, "w"), context->geometry->result[0]);
      gc_xmp_set_number(context->xmp, gc_xmp_field(node, "h"), context->geometry->result[1]);
    } else if (g_str_has_suffix(node->name, "Area") && gc_xmp_field(node, "x")) {
      shown = follow_area(context, node);
    } else if (g_str_equal(node->name, "Rectangle") &&
               g_str_has_prefix(node->schema, "http://ns.microsoft.com/photo/")) {
      shown = follow_rectangle(context, node);
    } else if (g_str_equal(node->name, "RegionBoundary")) {
      shown = follow_boundary(context, node);
    }
    if (!shown)
      gc_xmp_remove(context->xmp, node->parent);
  }
}

/* The picture is a rectangle of a whole sphere, which may be stated at another scale. */
static void follow_panorama(const Context *context) {
  static const char *const names[2][3] = {
      {"CroppedAreaImageWidthPixels", "CroppedAreaLeftPixels", "FullPanoWidthPixels"},
      {"CroppedAreaImageHeightPixels", "CroppedAreaTopPixels", "FullPanoHeightPixels"}};
  const GcGeometry *geometry = context->geometry;
  GcXmp *xmp = context->xmp;

  for (int axis = 0; axis < 2; axis++) {
    GcXmpNode *side = gc_xmp_property(xmp, PANORAMA, names[axis][0]);
    GcXmpNode *start = gc_xmp_property(xmp, PANORAMA, names[axis][1]);
    GcXmpNode *whole = gc_xmp_property(xmp, PANORAMA, names[axis][2]);
    const double scale = gc_geometry_scale(geometry, axis);
    const double own =
        geometry->stored[gc_geometry_transposes(geometry) ? !axis : axis] / gc_xmp_number(side);

    if (!isfinite(own))
      continue;
    gc_xmp_set_number(xmp, side, geometry->result[axis]);
    gc_xmp_set_number(xmp, start,
                      round((gc_xmp_number(start) * own + geometry->windows[axis].start) * scale));
    gc_xmp_set_number(xmp, whole, round(gc_xmp_number(whole) * own * scale));
  }
}

static void follow_camera(const Context *context) {
  static const char *const densities[] = {"FocalPlaneXResolution", "FocalPlaneYResolution"};
  GcXmp *xmp = context->xmp;
  GcXmpNode *lens = gc_xmp_property(xmp, DJI, "DewarpData");

  for (int axis = 0; axis < 2 && gc_geometry_scales(context->geometry); axis++) {
    GcXmpNode *node = gc_xmp_property(xmp, GC_XMP_EXIF, densities[axis]);
    g_autofree char *fraction = g_strdup_printf(
        "%.0f/1000", 1000 * gc_xmp_number(node) * gc_geometry_scale(context->geometry, axis));

    gc_xmp_set(xmp, node, fraction);
  }
  /* EXIF has these two as well, and its copies are updated. */
  gc_xmp_remove(xmp, gc_xmp_property(xmp, GC_XMP_EXIF, "SubjectArea"));
  gc_xmp_remove(xmp, gc_xmp_property(xmp, GC_XMP_EXIF, "SubjectLocation"));
  follow_point(context, gc_xmp_property(xmp, DJI, "CalibratedOpticalCenterX"),
               gc_xmp_property(xmp, DJI, "CalibratedOpticalCenterY"), FALSE);
  follow_length(context, gc_xmp_property(xmp, DJI, "CalibratedFocalLength"), 1, 1);
  gc_xmp_remove(xmp, lens);
  if (lens)
    gc_edit_note_stale(context->edit, _("calibration"));
}

void gc_xmp_follow_geometry(GcXmp *xmp, const GcEdit *edit) {
  static const char *const sides[2][2] = {{"ImageWidth", "PixelXDimension"},
                                          {"ImageLength", "PixelYDimension"}};
  const Context context = {xmp, edit->geometry, edit};

  for (int axis = 0; axis < 2; axis++) {
    gc_xmp_set_number(xmp, gc_xmp_property(xmp, GC_XMP_TIFF, sides[axis][0]),
                      edit->geometry->result[axis]);
    gc_xmp_set_number(xmp, gc_xmp_property(xmp, GC_XMP_EXIF, sides[axis][1]),
                      edit->geometry->result[axis]);
  }
  follow_regions(&context);
  follow_panorama(&context);
  follow_camera(&context);
}
