/* A step's second pictures that come from the image: {selection}, and {layer:NAME} for a layer or
 * a channel. Each is cut to the drawable that is filtered, and is black where it does not reach. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/libgimp.h"

/* Pictures that have been read, by their paths. */
GHashTable *gc_image_pictures_new(void);

/* A copy of @recipe with those pictures for @item. @known may be NULL. */
GcRecipe *gc_recipe_bind_image(const GcRecipe *recipe, GcObject item, GHashTable *known,
                               GError **error);
