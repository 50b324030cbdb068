/* A recipe that scales a whole image, into a new one. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/libgimp.h"

/* Scales a copy of @image as Image > Scale Image would, with its profile, metadata, layers, masks
 * and paths, but makes each layer's pixels by @recipe. GC_NO_OBJECT on failure. */
GcObject gc_new_image_from_recipe(GcObject image, const GcRecipe *recipe, const char *title,
                                  GError **error);
