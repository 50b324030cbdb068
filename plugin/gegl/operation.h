/* The GEGL operation `cuda:FILTER`, and `cuda:recipe`. */
#pragma once

#include "engine/engine.h"

#include <glib-object.h>

/* A NULL @filter stands for the recipe. Does nothing if another copy of the module came first. */
void gc_operation_register(GTypeModule *module, const GcFilter *filter);
