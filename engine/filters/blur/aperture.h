/* A lens's aperture, and the parameters that lens-blur and blur-background share. */
#pragma once

#include "engine/filters/common.h"
#include "engine/tables/mask.h"

enum { GC_LENS_RADIUS, GC_LENS_BLADES, GC_LENS_ROTATION, GC_LENS_HIGHLIGHTS };

/* clang-format off */
#define GC_LENS_PARAMS(radius) \
  {.name = "radius", .label = N_("Radius"), .help = N_("The radius of the aperture, in pixels"), \
   .type = GC_PARAM_NUMBER, .unit = GC_UNIT_PIXELS, .default_text = (radius), \
   .min = 0, .max = 250, .slider_min = 0, .slider_max = 100, .digits = 1}, \
  {.name = "blades", .label = N_("Blades"), \
   .help = N_("How many sides the aperture has: 3 or more, or 0 for a disc"), \
   .type = GC_PARAM_INT, .default_text = "0", \
   .min = 0, .max = 16, .slider_min = 0, .slider_max = 16}, \
  {.name = "rotation", .label = N_("Rotation"), \
   .help = N_("Turns the aperture, in degrees clockwise"), \
   .type = GC_PARAM_NUMBER, .unit = GC_UNIT_DEGREES, .default_text = "0", \
   .min = -360, .max = 360, .slider_min = -180, .slider_max = 180, .digits = 1, \
   .only_if = "blades!=0"}, \
  {.name = "highlights", .label = N_("Highlights"), \
   .help = N_("How much bright spots outshine their surroundings"), \
   .type = GC_PARAM_NUMBER, .default_text = "0", \
   .min = 0, .max = 1, .slider_min = 0, .slider_max = 1, .digits = 3}
/* clang-format on */

#define GC_LENS_MAP_PARAM                                                                          \
  {                                                                                                \
    .name = "map", .label = N_("Map"),                                                             \
    .help = N_("A picture of the same size: black for sharp, and white for the full radius"),      \
    .type = GC_PARAM_TABLE, .reader = &gc_map_reader                                               \
  }

gboolean gc_aperture_check(const GcStep *step, GError **error);

#define GC_MAX_BLADES 16

/* A disc, or a polygon whose corners lie on its edge, the first one straight up. */
typedef struct {
  double radius, apothem;
  int blades;
  double normals[GC_MAX_BLADES][2];
} GcAperture;

/* With a @share of the step's radius. */
GcAperture gc_stage_aperture(const GcStage *stage, double share);

/* The pixels of a column that an aperture holds, from `top` to before `bottom`. */
typedef struct {
  int top, bottom;
} GcChord;

GcChord gc_aperture_chord(const GcAperture *aperture, int x);

/* White weighs 2^stops times as much as black. */
static inline float gc_stage_highlight_stops(const GcStage *stage) {
  return (float)(10 * gc_stage_number(stage, GC_LENS_HIGHLIGHTS));
}
