/* What filters' descriptors share. */
#pragma once

#include "engine/base/error.h"
#include "engine/cpu/cpu.h"
#include "engine/parts/points.h"

#include <glib/gi18n-lib.h>

/* In the order of GcBorder. */
extern const GcChoice gc_border_choices[];
/* In the order of GcSpaceChoice. */
extern const GcChoice gc_space_choices[];
/* The shapes of a window. */
extern const GcChoice gc_shape_choices[];

#define GC_BORDER_PARAM                                                                            \
  {                                                                                                \
    .name = "border", .label = N_("Border"), .help = N_("What lies beyond the edge of the layer"), \
    .type = GC_PARAM_CHOICE, .default_text = "extend", .choices = gc_border_choices                \
  }

#define GC_SPACE_PARAM(start)                                                                      \
  {                                                                                                \
    .name = "space", .label = N_("Space"),                                                         \
    .help = N_("Whether to work in linear light, on perceptual values, or on the numbers as they " \
               "are stored, which suits measured data"),                                           \
    .type = GC_PARAM_CHOICE, .default_text = (start), .choices = gc_space_choices                  \
  }

/* Every filter that keeps the size has this. The chain applies it. */
#define GC_OPACITY_PARAM                                                                           \
  {                                                                                                \
    .name = "opacity", .label = N_("Opacity"),                                                     \
    .help = N_("How much of the result is mixed into the picture"), .type = GC_PARAM_NUMBER,       \
    .default_text = "1", .min = 0, .max = 1, .slider_min = 0, .slider_max = 1, .digits = 2         \
  }

#define GC_CHANNELS_PARAM                                                                          \
  {                                                                                                \
    .name = "channels", .label = N_("Channels"),                                                   \
    .help = N_("The colours to change. A grey layer always changes."), .type = GC_PARAM_CHANNELS,  \
    .default_text = "rgb"                                                                          \
  }

#define GC_WINDOW_RADIUS_PARAM                                                                     \
  {                                                                                                \
    .name = "radius", .label = N_("Radius"), .help = N_("How far the window reaches, in pixels"),  \
    .type = GC_PARAM_INT, .unit = GC_UNIT_PIXELS, .default_text = "3", .min = 0, .max = 400,       \
    .slider_min = 0, .slider_max = 100                                                             \
  }

#define GC_WINDOW_SHAPE_PARAM                                                                      \
  {                                                                                                \
    .name = "shape", .label = N_("Shape"), .help = N_("The shape of the window"),                  \
    .type = GC_PARAM_CHOICE, .default_text = "circle", .choices = gc_shape_choices                 \
  }

#define GC_PARAMS(table) .params = (table), .n_params = G_N_ELEMENTS(table)

/* Sets the stage's border, space and kept colours from its "border", "space" and "channels"
 * parameters, where it has them. */
void gc_stage_use_common_params(GcStage *stage);

/* Runs point steps as one. */
void gc_points_run(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                   GcRect rect);

/* The entry point of a filter that is nothing but its descriptor's `point`. */
void gc_point_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                    GcRect rect);

/* The kernel of a step with a GC_PARAM_KERNEL at @index and a GC_PARAM_FILE after it, or NULL. */
const GcKernel *gc_step_kernel(const GcStep *step, int index);

/* Fails if both the kernel at @index and the file after it are set. */
gboolean gc_step_check_one_kernel(const GcStep *step, int index, GError **error);
