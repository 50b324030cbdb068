/* What GEGL and GIMP read from an operation's class: its name, its title and its menu entry. */
#pragma once

#include "engine/engine.h"

#include <gegl-plugin.h>

/* A NULL @filter stands for the recipe. */
void gc_keys_set(GeglOperationClass *class, const GcFilter *filter);
