#include "engine/filters/blur/aperture.h"

gboolean gc_aperture_check(const GcStep *step, GError **error) {
  int blades = (int)step->values[GC_LENS_BLADES].number;

  if (blades == 1 || blades == 2)
    return gc_fail(error, GC_ERROR_INPUT, _("blades is %d; allowed: 0 for a disc, or 3 to 16"),
                   blades);
  return TRUE;
}

GcAperture gc_stage_aperture(const GcStage *stage, double share) {
  const double rotation = gc_stage_number(stage, GC_LENS_ROTATION) * G_PI / 180;
  GcAperture a = {.radius = gc_stage_number(stage, GC_LENS_RADIUS) * share + 0.5,
                  .blades = gc_stage_int(stage, GC_LENS_BLADES)};

  a.apothem = a.radius * cos(G_PI / MAX(a.blades, 1)) + 1e-9;
  for (int i = 0; i < a.blades; i++) {
    a.normals[i][0] = sin(rotation + G_PI * (2 * i + 1) / a.blades);
    a.normals[i][1] = -cos(rotation + G_PI * (2 * i + 1) / a.blades);
  }
  return a;
}

GcChord gc_aperture_chord(const GcAperture *a, int x) {
  const double square = a->radius * a->radius - x * x;
  double bottom = square < 0 ? -1 : sqrt(square), top = -bottom;

  for (int i = 0; i < a->blades; i++) {
    const double room = a->apothem - x * a->normals[i][0], slope = a->normals[i][1];

    if (slope > 1e-12)
      bottom = MIN(bottom, room / slope);
    else if (slope < -1e-12)
      top = MAX(top, room / slope);
    else if (room < 0)
      return (GcChord){0, 0};
  }
  return top <= bottom ? (GcChord){(int)ceil(top), (int)floor(bottom) + 1} : (GcChord){0, 0};
}
