#include "batch/picture/geometry.h"

#include <math.h>

gboolean gc_geometry_transposes(const GcGeometry *geometry) {
  return geometry->orientation >= GC_FIRST_TRANSPOSED;
}

static int upright_side(const GcGeometry *geometry, int axis) {
  return geometry->stored[gc_geometry_transposes(geometry) ? !axis : axis];
}

gboolean gc_geometry_init(GcGeometry *geometry, int width, int height, int orientation,
                          const GcRecipe *recipe, GError **error) {
  *geometry = (GcGeometry){.orientation = orientation, .stored = {width, height}};
  for (int axis = 0; axis < 2; axis++)
    geometry->result[axis] = upright_side(geometry, axis);
  return gc_recipe_result_windows(recipe, &geometry->result[0], &geometry->result[1],
                                  geometry->windows, error);
}

gboolean gc_geometry_crops(const GcGeometry *geometry) {
  return geometry->windows[0].length < upright_side(geometry, 0) - 1e-6 ||
         geometry->windows[1].length < upright_side(geometry, 1) - 1e-6;
}

double gc_geometry_scale(const GcGeometry *geometry, int axis) {
  return geometry->result[axis] / geometry->windows[axis].length;
}

gboolean gc_geometry_scales(const GcGeometry *geometry) {
  return gc_geometry_scale(geometry, 0) != 1 || gc_geometry_scale(geometry, 1) != 1;
}

gboolean gc_geometry_moves(const GcGeometry *geometry) {
  return geometry->orientation != GC_UPRIGHT || gc_geometry_crops(geometry) ||
         gc_geometry_scales(geometry);
}

void gc_geometry_map(const GcGeometry *geometry, gboolean relative, double point[2]) {
  /* Whether each orientation mirrors the upright picture's x and y, after any transposing. */
  static const gboolean mirrors[GC_LAST_ORIENTATION + 1][2] = {
      [2] = {1, 0}, [3] = {1, 1}, [4] = {0, 1}, [6] = {1, 0}, [7] = {1, 1}, [8] = {0, 1}};
  const gboolean transposes = gc_geometry_transposes(geometry);
  const double turned[] = {point[transposes], point[!transposes]};

  for (int axis = 0; axis < 2; axis++) {
    const int side = upright_side(geometry, axis);
    double position = turned[axis] * (relative ? side : 1);

    position = mirrors[geometry->orientation][axis] ? side - position : position;
    position = (position - geometry->windows[axis].start) * gc_geometry_scale(geometry, axis);
    point[axis] = position / (relative ? geometry->result[axis] : 1);
  }
}

gboolean gc_geometry_map_box(const GcGeometry *geometry, gboolean relative, double box[4]) {
  double a[] = {box[0], box[1]}, b[] = {box[0] + box[2], box[1] + box[3]};
  const gboolean is_point = box[2] == 0 || box[3] == 0;

  gc_geometry_map(geometry, relative, a);
  gc_geometry_map(geometry, relative, b);
  for (int axis = 0; axis < 2; axis++) {
    box[axis] = fmax(fmin(a[axis], b[axis]), 0);
    box[axis + 2] = fmin(fmax(a[axis], b[axis]), relative ? 1 : geometry->result[axis]) - box[axis];
  }
  return is_point ? box[2] >= 0 && box[3] >= 0 : box[2] > 0 && box[3] > 0;
}

int gc_geometry_nearest(const GcGeometry *geometry, int axis, int index) {
  const GcWindow window = geometry->windows[axis];
  const double centre = window.start + (index + 0.5) * window.length / geometry->result[axis];

  return CLAMP((int)centre, 0, upright_side(geometry, axis) - 1);
}
