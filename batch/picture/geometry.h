/* How a task moves a page's pixels: it turns the page upright, keeps a window, and scales the
 * window. Whatever describes positions goes through this one transform. Coordinates are in pixels
 * from the top left corner, so the first pixel's centre is (0.5, 0.5). */
#pragma once

#include "engine/engine.h"

G_BEGIN_DECLS

enum { GC_UPRIGHT = 1, GC_FIRST_TRANSPOSED = 5, GC_LAST_ORIENTATION = 8 };

typedef struct {
  int orientation;     /* EXIF's 1 to 8 */
  int stored[2];       /* the width and the height in the file */
  GcWindow windows[2]; /* of the upright page, in x and y */
  int result[2];
} GcGeometry;

/* @recipe may be NULL. Fails if a step refuses the size. */
gboolean gc_geometry_init(GcGeometry *geometry, int width, int height, int orientation,
                          const GcRecipe *recipe, GError **error);

gboolean gc_geometry_transposes(const GcGeometry *geometry);
gboolean gc_geometry_crops(const GcGeometry *geometry);
gboolean gc_geometry_scales(const GcGeometry *geometry);
gboolean gc_geometry_moves(const GcGeometry *geometry); /* in any way */

/* Pixels of the result for each one of the page, along the result's @axis. */
double gc_geometry_scale(const GcGeometry *geometry, int axis);

/* From the stored page to the result. With @relative, each picture's sides count as 1. */
void gc_geometry_map(const GcGeometry *geometry, gboolean relative, double point[2]);

/* Maps a box's left, top, width and height, and clips it to the result. FALSE if none of
 * the box is left. */
gboolean gc_geometry_map_box(const GcGeometry *geometry, gboolean relative, double box[4]);

/* The upright page's column or row that lies under the centre of the result's @index. */
int gc_geometry_nearest(const GcGeometry *geometry, int axis, int index);

G_END_DECLS
