/* A recipe made ready for an operation's input, in GEGL's coordinates and babl's formats.
 *
 * As a rule it is one renderer. Where the engine cannot follow the image's tone curve, the recipe
 * is cut wherever it changes between linear light and perceptual values, and babl converts. */
#pragma once

#include "engine/engine.h"

#include <gegl.h>

typedef struct GcFlow GcFlow;

/* @generation is from gc_generation_new(), and stands for the input's pixels. */
GcFlow *gc_flow_new(const GcRecipe *recipe, const Babl *format, const GeglRectangle *extent,
                    guint64 generation, GError **error);
void gc_flow_free(GcFlow *flow);

/* For other pixels of the same format and extent. */
void gc_flow_set_generation(GcFlow *flow, guint64 generation);

const Babl *gc_flow_input_format(const GcFlow *flow);
const Babl *gc_flow_output_format(const GcFlow *flow);

/* As gc_renderer_needs() and gc_renderer_reach(). */
GeglRectangle gc_flow_needs(GcFlow *flow, const GeglRectangle *rect);
void gc_flow_reach(GcFlow *flow, int *x, int *y);

/* How far beyond a rectangle the flow reads, once all is measured. */
int gc_flow_margin(const GcFlow *flow);

/* Writes nothing outside the extent. After a failure, some of @rect may have been written. */
gboolean gc_flow_render(GcFlow *flow, GeglBuffer *input, GeglBuffer *output,
                        const GeglRectangle *rect, GError **error);
