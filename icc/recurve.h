/* Filters in true linear light under a profile whose tone curves the engine cannot follow, such as
 * a table or a curve for each colour. The engine gets floats with sRGB's curve instead. */
#pragma once

#include "engine/engine.h"

G_BEGIN_DECLS

typedef struct GcRecurved GcRecurved;

/* NULL if @stored can be filtered as it is: the engine follows @profile, which may be NULL, or no
 * step of @recipe works in linear light. */
GcRecurved *gc_recurved_new(GcSource *stored, GBytes *profile, const GcRecipe *recipe);
void gc_recurved_free(GcRecurved *recurved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcRecurved, gc_recurved_free)

/* What the engine is to read and to write. With a @recurved of NULL, each returns @stored. */
GcSource *gc_recurved_source(GcRecurved *recurved, GcSource *stored);
GcSink *gc_recurved_sink(GcRecurved *recurved, GcSink *stored);

G_END_DECLS
